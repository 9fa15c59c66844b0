"""The limits by which `enose_shared.health` judges a channel, learnt from recordings."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from enose.datasets.recording import Recording
from enose_shared import health

MIN_STUCK_SAMPLES = 10
# Times the longest that a channel rests in sound recordings.
LONGEST_REST_MARGIN = 2
# Times the range of levels. Drift stays inside it, and another unit or circuit does not.
LEVEL_MARGIN = 4

_EXPLANATIONS = {
    health.NO_READING: "gives no reading: it is disconnected, or at zero or full scale",
    health.STUCK: "does not change: it is dead, disconnected or saturated",
    health.OUT_OF_RANGE: "reads far from anything in training: check its unit and its wiring",
}


def fault_text(code: int, channel: str) -> str:
    """A sentence for one of the codes of `enose_shared.health`."""
    return f"Sensor {channel} {_EXPLANATIONS[code]}."


def stuck_limits(recordings: Sequence[Recording], verdict_samples: int) -> NDArray[np.int64]:
    """For each channel, the samples without a change after which a model takes it for stuck.

    `recordings` are the sound ones that it is trained on, and `verdict_samples` is how many
    samples a verdict takes: a window's, or a sniff's until its features are final.
    """
    longest = np.max([[_rests(c).max() for c in each.values.T] for each in recordings], axis=0)
    return np.maximum(LONGEST_REST_MARGIN * longest, max(MIN_STUCK_SAMPLES, verdict_samples // 2))


def level_limits(levels: NDArray[np.float64]) -> NDArray[np.float64]:
    """The lowest and highest credible level of each channel (channels x 2).

    `levels` is sniffs x channels: the baselines of training, or the means of its windows.
    """
    low, high = np.fmin.reduce(levels), np.fmax.reduce(levels)
    reach = (LEVEL_MARGIN - 1) * np.maximum(np.abs(low), np.abs(high))
    limits = np.column_stack([np.where(low > 0, low / LEVEL_MARGIN, low - reach), high + reach])
    return np.where((reach > 0)[:, None], limits, [-np.inf, np.inf])


def _rests(readings: NDArray[np.float64]) -> NDArray[np.intp]:
    """The lengths of the stretches in which a channel does not change, as a `Watch` counts them."""
    known = np.flatnonzero(~np.isnan(readings))
    changes = known[np.diff(readings[known], prepend=np.nan) != 0]
    return np.diff(changes, prepend=0, append=len(readings))
