"""The shape of a sniff that features are measured over, on the host and on the board."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import msgspec
import numpy as np
from msgspec.structs import replace

from enose.datasets.recording import Dataset, Recording
from enose.errors import EnoseError
from enose.features.families import added_files
from enose_shared import climate
from enose_shared.phases import BASELINE, EXPOSURE, RECOVERY, STREAM

DEFAULT_WINDOW_S = 4.0
DEFAULT_WINDOW_SAMPLES = 8
OPEN_RANGE = (-3e38, 3e38)  # JSON has no infinity


class SensorLimits(msgspec.Struct, frozen=True):
    """What a channel's readings were like in training. `enose.features.limits` learns them."""

    channel: str
    stuck_samples: int
    credible: tuple[float, float]  # the lowest and highest level that is no fault
    usual: tuple[float, float]  # and those between which its baseline has not moved
    class_levels: tuple[float, ...] = ()  # of a stream; 0 if its baseline is not followed
    spread: float | None = None  # how far a window's level was from its class's, in logs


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
    log_offsets: tuple[float, ...] = ()  # added to each channel's readings before a log is taken
    feature_files: tuple[tuple[str, str], ...] = ()  # the user's families: name and digest
    limits: tuple[SensorLimits, ...] = ()
    level_labels: tuple[str, ...] = ()  # of the limits' class levels
    clean_class: int | None = None  # which of those is clean air

    def log_offset(self, channel: str) -> float:
        return self.log_offsets[self.channels.index(channel)] if self.log_offsets else 0.0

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
            "No recording has an exposure phase. Import them with `baseline_s` and `exposure_s`."
        )
    climate_channels, offsets = _climate_channels(dataset), _log_offsets(recordings)
    plan = SniffPlan(
        "cycle",
        dataset.channels + climate_channels,
        rate_hz=float(f"{1 / period_s:.6g}"),
        units=dataset.units,
        text_format=dataset.text_format,
        log_offsets=offsets + (0.0,) * len(climate_channels) if any(offsets) else (),
        feature_files=added_files(),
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


def _climate_channels(dataset: Dataset) -> tuple[str, ...]:
    """Those that every recording has. The lack of one could give a label away."""
    climates = [recording.climate for recording in dataset.recordings]
    return tuple(
        name
        for column, name in enumerate(climate.CHANNELS)
        if name not in dataset.channels
        and all(each is not None and np.isfinite(each[:, column]).any() for each in climates)
    )


def _log_offsets(recordings: Sequence[Recording]) -> tuple[float, ...]:
    """0 for a channel that is always above 0. Others are lifted clear of it."""
    touching = [each.values for each in recordings if not each.values.min(initial=1) > 0]
    offsets = [0.0] * recordings[0].values.shape[1]
    if touching:
        lowest = np.fmin.reduce([np.fmin.reduce(values) for values in touching])
        for channel in np.flatnonzero(np.isfinite(lowest) & (lowest <= 0)):
            readings = np.concatenate([each.values[:, channel] for each in recordings])
            positive = readings[np.isfinite(readings) & (readings > 0)]
            smallest = positive.min() if len(positive) else 1.0
            offsets[channel] = float(np.float32(smallest - 2 * lowest[channel]))
    return tuple(offsets)


def _period_s(recordings: Sequence[Recording]) -> float:
    """The mean step between samples, holes left out. A median would keep a clock's rounding."""
    some = recordings[:: max(1, len(recordings) // 32)]
    steps_s = np.concatenate([each.time_s[1:] - each.time_s[:-1] for each in some])
    steps_s.sort()  # so that each range of steps is a slice

    def between(low_s: float, high_s: float) -> np.ndarray:
        return steps_s[steps_s.searchsorted(low_s, "right") : steps_s.searchsorted(high_s)]

    if not len(forward_s := between(0, np.inf)):
        return 1.0
    typical_s = (forward_s[(len(forward_s) - 1) // 2] + forward_s[len(forward_s) // 2]) / 2
    usual_s = between(0.5 * typical_s, 1.5 * typical_s)
    if len(usual_s) <= 0.9 * len(forward_s):
        usual_s = between(0, 5 * typical_s)
    return max(float(usual_s.mean()), 1e-6)


def _phase_lengths_s(recording: Recording, period_s: float) -> list[float]:
    """How long each phase lasts the first time that it comes."""
    lengths_s = [0.0] * (STREAM + 1)
    if len(recording.phase):
        phases, time_s = recording.phase, recording.time_s
        starts = [0, *((phases[1:] != phases[:-1]).nonzero()[0] + 1).tolist()]
        edges_s = [*time_s[starts].tolist(), float(time_s[-1]) + period_s]
        for start, (start_s, end_s) in zip(starts, pairwise(edges_s), strict=True):
            lengths_s[phases[start]] = lengths_s[phases[start]] or end_s - start_s
    return lengths_s


def _common_length_s(lengths_s: np.ndarray) -> float:
    """A length that nearly all reach. One under half the median is a mishap, and has no say."""
    return _low_quantile_s(lengths_s[lengths_s >= np.median(lengths_s) / 2], spare=0)


def _low_quantile_s(lengths_s: np.ndarray, spare: int) -> float:
    """The shortest, once a twentieth of them (or `spare`, if more) are set aside."""
    return round(float(np.sort(lengths_s)[max(spare, len(lengths_s) // 20)]), 3)
