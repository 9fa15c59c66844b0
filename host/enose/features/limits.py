"""The limits by which a model judges its sensors, learnt from its recordings."""

import re
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from enose.datasets.faults import level_limits, stuck_limits
from enose.datasets.recording import Dataset
from enose.features.extraction import columns_of, extract_levels
from enose.features.plan import OPEN_RANGE, SensorLimits, SniffPlan
from enose_shared import climate

BASELINE_SLACK = 0.2  # of a level, beyond those of training
_CLEAN_AIR = re.compile(
    r"((clean|fresh|room|ambient|plain|normal|zero)[\W_]*)?air"
    r"|clean|ambient|background|baseline|blank|empty|none|nothing|no[\W_]*(smell|odou?r|gas)",
    re.IGNORECASE,
)


def with_limits(plan: SniffPlan, dataset: Dataset) -> SniffPlan:
    """The plan with the limits of these recordings, which are sound.

    A stream's baseline is followed if one of the labels is a name for clean air.
    """
    present = {channel.casefold() for channel in dataset.channels}
    channels = [c for c in plan.channels if c.casefold() in present and c not in climate.CHANNELS]
    levels = extract_levels(dataset, without_limits(plan), channels)
    known = np.where(np.isfinite(levels.values), levels.values, np.nan)
    credible = level_limits(known).clip(*OPEN_RANGE)
    stuck = stuck_limits(dataset.recordings, 0)[columns_of(dataset.channels, channels)]
    # A few sniffs to recalibrate with may not show how long a sound sensor can rest.
    earlier = {each.channel: each.stuck_samples for each in plan.limits}
    labels = np.unique(levels.labels).tolist() if plan.mode == "window" else []
    limits = tuple(
        SensorLimits(
            channel,
            max(int(stuck[column]), earlier.get(channel, 0)),
            (float(credible[column, 0]), float(credible[column, 1])),
            _usual(known[:, column]),
            _class_levels(known[:, column], levels.labels, labels, plan.log_offset(channel)),
        )
        for column, channel in enumerate(channels)
    )
    clean = [number for number, label in enumerate(labels) if _CLEAN_AIR.fullmatch(label)]
    return replace(plan, limits=limits, clean_class=clean[0] if clean else None)


def without_limits(plan: SniffPlan) -> SniffPlan:
    return replace(plan, limits=(), clean_class=None)


def without_baselines(plan: SniffPlan) -> SniffPlan:
    """For sensors whose levels are no longer known. Faults are still found."""
    limits = tuple(replace(each, usual=OPEN_RANGE, class_levels=()) for each in plan.limits)
    return replace(plan, limits=limits, clean_class=None)


def _usual(levels: NDArray[np.float64]) -> tuple[float, float]:
    if np.isnan(levels).all():
        return OPEN_RANGE
    low, high = np.nanquantile(levels, [0.01, 0.99]).tolist()
    return low - BASELINE_SLACK * abs(low), high + BASELINE_SLACK * abs(high)


def _class_levels(
    levels: NDArray[np.float64], of_rows: NDArray[np.str_], labels: Sequence[str], offset: float
) -> tuple[float, ...]:
    """Each class's median. They are all 0 if a gain cannot mend the channel: it reaches 0."""
    by_class = [levels[(of_rows == label) & (levels > 0)] for label in labels]
    if offset or not all(map(len, by_class)):
        return (0.0,) * len(labels)
    return tuple(float(np.median(each)) for each in by_class)
