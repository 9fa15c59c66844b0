"""Dead sensors in recordings: finding them, and keeping them out of a model.

The rule is `enose_shared.health`. The limits by which it judges a channel are learnt here.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from enose.datasets.conforming import at_rate, usual_rate_hz
from enose.datasets.recording import Dataset, Recording
from enose.datasets.wording import Notes, counted, listed
from enose.errors import EnoseError
from enose_shared import health
from enose_shared.phases import RECOVERY, STREAM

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


def _channel_faults(recordings: Sequence[Recording], column: int) -> Iterator[int]:
    curves = [np.ascontiguousarray(each.values[:, column]) for each in recordings]
    phases = [each.phase for each in recordings]
    ended, lasting = np.array(list(map(_longest_rests, curves, phases))).T
    ranges = np.array([(np.fmin.reduce(curve), np.fmax.reduce(curve)) for curve in curves])
    usual_rest = np.quantile(ended[ended > 0], 0.95, method="lower") if ended.any() else 0
    lowest, highest = _sniff_limits(ranges) if phases[0][0] != STREAM else (0, 0)
    for curve, still_samples, (low, high) in zip(curves, lasting, ranges, strict=True):
        watch = health.Watch()
        watch.reading, watch.still_samples = high, still_samples
        limit = max(MIN_STUCK_SAMPLES, USUAL_REST_MARGIN * usual_rest, len(curve) // 2)
        code = health.stillness_fault(watch, int(limit))
        if not code and lowest > 0:
            code = health.level_fault(np.clip(lowest, low, high), lowest, highest)
        yield code


def _longest_rests(readings: NDArray[np.float64], phase: NDArray[np.uint8]) -> tuple[int, int]:
    """The longest rest that proved harmless, and the longest that did not.

    A sensor that leaves a count or a rail shows that it was alive, and so does one that comes to
    rest back at its baseline. One that leaves 0 was off.
    """
    rests = _rests(readings)
    if len(rests) < 3:
        return 0, rests[-1]
    first, last = readings[rests[0]], readings[-rests[-1]]
    span = np.fmax.reduce(readings) - np.fmin.reduce(readings)
    has_recovered = phase[-rests[-1]] == RECOVERY and abs(last - first) < span / 4
    ended, at_zero = rests[1:-1], readings[np.cumsum(rests[:-2])] == 0
    return ended[~at_zero].max(initial=0), ended[at_zero].max(
        initial=0 if has_recovered else rests[-1]
    )


def _sniff_limits(ranges: NDArray[np.float64]) -> tuple[float, float]:
    """The levels that a sniff must reach into. Unlike a stream, each one starts in clean air."""
    known = ranges[~np.isnan(ranges[:, 0])]
    low, high = np.quantile(known, 0.5, axis=0, method="higher") if len(known) else (0, 0)
    return low / SNIFF_LEVEL_MARGIN, high * SNIFF_LEVEL_MARGIN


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
    known = np.flatnonzero(readings == readings)
    values = readings[known]
    edges = np.concatenate([[0], known[:1], known[1:][values[1:] != values[:-1]], [len(readings)]])
    return edges[1:] - edges[:-1]
