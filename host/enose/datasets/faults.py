"""Dead sensors in recordings: finding them, and keeping them out of a model.

The rule is `enose_shared.health`. The limits by which it judges a channel are learnt here.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from enose.datasets.conforming import at_rate, usual_rate_hz
from enose.datasets.recording import Dataset, Recording
from enose.datasets.wording import Notes, counted, listed
from enose.errors import EnoseError
from enose_shared import health
from enose_shared.phases import BASELINE, RECOVERY, STREAM

MIN_STUCK_SAMPLES = 10
# Times the longest that a channel rests: in nearly all recordings, and in any sound one.
USUAL_REST_MARGIN = 3
LONGEST_REST_MARGIN = 2
# Times the range of levels. Drift stays inside it, and another unit or circuit does not.
LEVEL_MARGIN = 4
# Times the range of most sniffs, for one that lies wholly outside it. Years of drift stay inside.
SNIFF_LEVEL_MARGIN = 20
MAX_SHARE_LEFT_OUT = 1 / 3  # of a label's recordings. Past it, the faulty channel goes instead.

_EXPLANATIONS = {
    health.NO_READING: "gives no reading: it is disconnected, or at zero or full scale",
    health.STUCK: "does not change: it is dead, disconnected or saturated",
    health.OUT_OF_RANGE: "reads far from its usual level: check its unit and its wiring",
}


def fault_text(code: int, channel: str) -> str:
    """A sentence for one of the codes of `enose_shared.health`."""
    return f"Sensor {channel} {_EXPLANATIONS[code]}."


def stuck_limits(recordings: Sequence[Recording]) -> NDArray[np.int64]:
    """For each channel, the samples without a change that none of these sound recordings nears."""
    curves = (np.ascontiguousarray(each.values.T) for each in recordings)
    longest = np.max([[_rests(curve).max() for curve in own] for own in curves], axis=0)
    return np.maximum(LONGEST_REST_MARGIN * longest, MIN_STUCK_SAMPLES)


def stuck_limit_for_verdict(limit: int, verdict_samples: int, is_sniff: bool) -> int:
    """One of `stuck_limits`, for a model whose window or sniff takes `verdict_samples`.

    A sensor may rest for half of that. A stream goes on until any limit is reached, but a sniff
    ends, so there the margin gives way.
    """
    longest_rest = limit // LONGEST_REST_MARGIN
    if is_sniff and longest_rest < verdict_samples:
        limit = min(limit, (longest_rest + verdict_samples + 1) // 2)
    return max(limit, verdict_samples // 2)


def level_limits(levels: NDArray[np.float64]) -> NDArray[np.float64]:
    """The lowest and highest credible level of each channel (channels x 2).

    `levels` is sniffs x channels: the baselines of training, or the means of its windows.
    """
    low, high = np.fmin.reduce(levels), np.fmax.reduce(levels)
    reach = (LEVEL_MARGIN - 1) * np.maximum(np.abs(low), np.abs(high))
    limits = np.column_stack([np.where(low > 0, low / LEVEL_MARGIN, low - reach), high + reach])
    return np.where((reach > 0)[:, None], limits, [-np.inf, np.inf])


def find_faults(
    recordings: Sequence[Recording], channels: Sequence[str], others: Sequence[Recording] = ()
) -> list[dict[str, int]]:
    """For each recording, the code of each faulty channel.

    The recordings themselves, and `others` of the same sensors, show what is usual.
    """
    faults: list[dict[str, int]] = [{} for _ in recordings]
    for column, channel in enumerate(channels if recordings else ()):
        codes = _channel_faults([*recordings, *others], column)
        for found, code in zip(faults, codes, strict=False):
            found.update({channel: code} if code else {})
    return faults


def _channel_faults(recordings: Sequence[Recording], column: int) -> list[int]:
    curves = [_curve(each.values[:, column], each.phase) for each in recordings]
    rests = [curve.harmless_rest for curve in curves if curve.harmless_rest]
    usual_rest = np.quantile(rests, 0.95, method="lower") if rests else 0
    # A sensor that shows no noise in clean air also shows none for a smell that it ignores.
    quiet = [curve.first for curve in curves if curve.is_quiet]
    is_quiet = 2 * len(quiet) > len(rests)
    # Unlike a stream, each sniff starts in clean air, so all have a level in common.
    ranges = [(curve.low, curve.high) for curve in curves if curve.low == curve.low]
    low, high = np.quantile(ranges or [(0, 0)], 0.5, axis=0, method="higher")
    has_usual_level = low > 0 and recordings[0].phase[0] != STREAM
    lowest, highest = low / SNIFF_LEVEL_MARGIN, high * SNIFF_LEVEL_MARGIN

    codes = []
    for curve in curves:
        watch = health.Watch()
        watch.reading, watch.still_samples = curve.first, curve.doubtful_rest
        if is_quiet and curve.low == curve.high and np.isclose(curve.first, quiet, 0.1, 0).any():
            watch.still_samples = 0
        limit = max(MIN_STUCK_SAMPLES, USUAL_REST_MARGIN * usual_rest, curve.samples // 2)
        code = health.stillness_fault(watch, int(limit))
        if not code and has_usual_level:
            code = health.level_fault(min(max(lowest, curve.low), curve.high), lowest, highest)
        codes.append(code)
    return codes


class _Curve(NamedTuple):
    """What tells whether one channel of one recording is sound."""

    samples: int
    first: float  # these three are NaN if there is no reading
    low: float
    high: float
    harmless_rest: int  # the longest that it left again, which shows that it was alive
    doubtful_rest: int  # the longest at 0, or else the last
    is_quiet: bool  # it responds, after a baseline with no change


def _curve(readings: NDArray[np.float64], phase: NDArray[np.uint8]) -> _Curve:
    readings = np.ascontiguousarray(readings)
    low, high = np.fmin.reduce(readings), np.fmax.reduce(readings)
    if len(readings) < MIN_STUCK_SAMPLES:
        return _Curve(len(readings), low, low, high, 0, 0, is_quiet=False)
    if len(rests := _rests(readings)) < 3:
        return _Curve(len(readings), low, low, high, 0, rests[-1], is_quiet=False)
    first, last = readings[rests[0]], readings[-rests[-1]]
    has_recovered = phase[-rests[-1]] == RECOVERY and abs(last - first) < (high - low) / 4
    ended, at_zero = rests[1:-1], readings[np.cumsum(rests[:-2])] == 0
    harmless = ended[~at_zero].max(initial=0)
    doubtful = ended[at_zero].max(initial=0 if has_recovered else rests[-1])
    is_quiet = phase[0] == BASELINE != phase[rests[:2].sum()]
    return _Curve(len(readings), first, low, high, harmless, doubtful, is_quiet)


def without_faults(dataset: Dataset, needed: Collection[str] | None = None) -> Dataset:
    """What a model may learn from: no faulty readings, and one rate. Says what it leaves out.

    A channel that is faulty in a few recordings costs those, and one that is faulty in many goes
    itself. If the `needed` channels are given, only their faults count, and no channel goes.
    """
    notes = Notes()
    if needed is None:
        dataset = _without_often_faulty_channels(dataset, notes)
    counting = {*(dataset.channels if needed is None else needed)}
    sound = tuple(each for each in dataset.recordings if counting.isdisjoint(each.faults))
    for each in dataset.recordings:
        if faulty := [name for name in each.faults if name in counting]:
            notes.add(f"Left out recordings with a fault of {listed(faulty, 3)}", each.name)
    if lost := {each.label for each in dataset.recordings} - {each.label for each in sound}:
        first = next(each for each in dataset.recordings if each.label in lost)
        causes = [fault_text(code, name) for name, code in first.faults.items() if name in counting]
        raise EnoseError(
            f"No recording of {listed(sorted(lost))} has sound readings. In {first.name}: "
            f"{causes[0]} Mend that and record again. `enose recordings` lists the faults, and "
            "its --include overrules them."
        )
    dataset = _at_one_rate(replace(dataset, recordings=sound), notes)
    notes.tell()
    return dataset


def _at_one_rate(dataset: Dataset, notes: Notes) -> Dataset:
    """That of the slowest label, or the rate alone could tell the labels apart."""
    by_label = defaultdict(list)
    for each in dataset.recordings:
        by_label[each.label].append(each)
    rate_hz = min(filter(None, map(usual_rate_hz, by_label.values())), default=None)
    return at_rate(dataset, rate_hz, "the slowest label", notes)


def _without_often_faulty_channels(dataset: Dataset, notes: Notes) -> Dataset:
    """Leaving out only the faulty readings would let their absence give the label away."""
    # Where all sensors fail at once, it is the recording that is at fault.
    recordings = [each for each in dataset.recordings if len(each.faults) < len(dataset.channels)]
    sizes = Counter(each.label for each in recordings)
    faulty = Counter((name, each.label) for each in recordings for name in each.faults)
    often = {name for (name, label), n in faulty.items() if n > MAX_SHARE_LEFT_OUT * sizes[label]}
    if not (kept := tuple(name for name in dataset.channels if name not in often)):
        return dataset
    for name in filter(often.__contains__, dataset.channels):
        codes = [each.faults[name] for each in recordings if name in each.faults]
        where = counted(len(codes), "recording")
        notes.add(f"{fault_text(codes[0], name)} It is left out, for that fault in {where}.")
    return dataset.only(kept)


def _rests(readings: NDArray[np.float64]) -> NDArray[np.intp]:
    """The samples before the first reading, then those from each change to the next."""
    if (is_known := readings == readings).all():
        first, changes = [0], np.flatnonzero(readings[1:] != readings[:-1]) + 1
    else:
        known = np.flatnonzero(is_known)
        first, changes = known[:1].tolist(), known[1:][np.diff(readings[known]) != 0]
    edges = np.concatenate([[0, *first], changes, [len(readings)]])
    return edges[1:] - edges[:-1]
