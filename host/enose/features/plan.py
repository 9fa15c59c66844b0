"""The shape of a sniff that features are measured over, on the host and on the board."""

from collections.abc import Sequence
from typing import Literal

import msgspec
import numpy as np
from msgspec.structs import replace

from enose.datasets.recording import Dataset, Recording
from enose.errors import EnoseError
from enose_shared.phases import BASELINE, EXPOSURE, RECOVERY, STREAM

DEFAULT_WINDOW_S = 4.0
DEFAULT_WINDOW_SAMPLES = 8


class SniffPlan(msgspec.Struct, frozen=True):
    """A cycle of three phases, or a window on a stream. Lengths that do not apply are 0."""

    mode: Literal["cycle", "window"]
    channels: tuple[str, ...]
    rate_hz: float
    baseline_s: float = 0.0
    exposure_s: float = 0.0
    recovery_s: float = 0.0
    window_s: float = 0.0
    units: tuple[str, ...] = ()  # of the gas channels, or none if the data names none
    text_format: str = ""  # the format file that the recordings were read with

    @property
    def times_us(self) -> tuple[int, ...]:
        """The period and then the mode's lengths, as the shared steps take them."""
        phases_s = (self.baseline_s, self.exposure_s, self.recovery_s)
        lengths_s = phases_s if self.mode == "cycle" else (self.window_s,)
        return tuple(round(time_s * 1e6) for time_s in (1 / self.rate_hz, *lengths_s))


def plan_for(dataset: Dataset, window_s: float | None = None) -> SniffPlan:
    """The plan that nearly all the recordings fill. Streams, or a `window_s`, give windows."""
    recordings = dataset.recordings
    if not recordings:
        raise EnoseError("The dataset has no usable recording. Add some with capture or import.")
    period_s = _period_s(recordings)
    lengths_s = np.array([_phase_lengths_s(recording, period_s) for recording in recordings])
    if not lengths_s[:, [EXPOSURE, STREAM]].any():
        raise EnoseError(
            "No recording has an exposure phase. Import them again with --baseline and --exposure."
        )
    plan = SniffPlan(
        "cycle",
        dataset.channels,
        rate_hz=float(f"{1 / period_s:.6g}"),
        units=dataset.units,
        text_format=dataset.text_format,
    )
    cycles = lengths_s[lengths_s[:, EXPOSURE] > 0]
    if window_s is None and len(cycles) >= np.count_nonzero(lengths_s[:, STREAM]):
        baseline_s = round(float(np.median(cycles[:, BASELINE])), 3)
        exposure_s = _common_length_s(cycles[:, EXPOSURE])
        # Recovery is planned only if hardly any recording would be lost for the lack of it.
        recovery_s = _low_quantile_s(cycles[:, RECOVERY], spare=1 if len(cycles) >= 10 else 0)
        if recovery_s < 2 * period_s:
            recovery_s = 0.0
        return replace(plan, baseline_s=baseline_s, exposure_s=exposure_s, recovery_s=recovery_s)

    streams_s = lengths_s[:, EXPOSURE] + lengths_s[:, STREAM]
    if window_s is None:
        common_s = _common_length_s(streams_s[streams_s > 0])
        window_s = round(max(DEFAULT_WINDOW_S, DEFAULT_WINDOW_SAMPLES * period_s), 3)
        if common_s < 2 * window_s:
            window_s = common_s
    elif not 0.999 * period_s <= window_s <= 1.001 * streams_s.max():
        raise EnoseError(
            f"A window of {window_s:g} s does not suit these recordings. "
            f"Give a `window_s` from {period_s:.3g} to {streams_s.max():.3g} s."
        )
    return replace(plan, mode="window", window_s=window_s)


def _period_s(recordings: Sequence[Recording]) -> float:
    """The mean step between samples, holes left out. A median would keep a clock's rounding."""
    some = recordings[:: max(1, len(recordings) // 32)]
    steps_s = np.concatenate([np.diff(recording.time_s) for recording in some])
    steps_s = steps_s[steps_s > 0]
    if not len(steps_s):
        return 1.0
    typical_s = np.median(steps_s)
    near = np.abs(steps_s - typical_s) < 0.5 * typical_s
    usual = near if near.mean() > 0.9 else steps_s < 5 * typical_s
    return max(float(steps_s[usual].mean()), 1e-6)


def _phase_lengths_s(recording: Recording, period_s: float) -> list[float]:
    """How long each phase lasts the first time that it comes."""
    lengths_s = [0.0] * (STREAM + 1)
    if len(recording.phase):
        starts = np.flatnonzero(np.r_[True, recording.phase[1:] != recording.phase[:-1]])
        edges_s = np.r_[recording.time_s[starts], recording.time_s[-1] + period_s]
        for phase, length_s in zip(recording.phase[starts], np.diff(edges_s), strict=True):
            lengths_s[phase] = lengths_s[phase] or float(length_s)
    return lengths_s


def _common_length_s(lengths_s: np.ndarray) -> float:
    """A length that nearly all reach. One under half the median is a mishap, and has no say."""
    return _low_quantile_s(lengths_s[lengths_s >= np.median(lengths_s) / 2], spare=0)


def _low_quantile_s(lengths_s: np.ndarray, spare: int) -> float:
    """The shortest, once a twentieth of them (or `spare`, if more) are set aside."""
    return round(float(np.sort(lengths_s)[max(spare, len(lengths_s) // 20)]), 3)
