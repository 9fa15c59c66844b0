"""The limits by which a model judges its sensors, learnt from its recordings."""

from collections.abc import Iterable

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from enose.datasets.faults import level_limits, stuck_limits
from enose.datasets.recording import Dataset
from enose.features.clean_air import find_clean_air
from enose.features.extraction import columns_of, extract_levels
from enose.features.plan import OPEN_RANGE, SensorLimits, SniffPlan
from enose_shared import climate
from enose_shared.board_fit import place_of

BASELINE_SLACK = 0.2  # of a level, beyond those of training


def with_limits(plan: SniffPlan, dataset: Dataset) -> SniffPlan:
    """The plan with the limits of these recordings, which are sound.

    A stream's baseline is followed if one of the labels is clean air. Limits that the plan has
    already stand in for what the recordings lack.
    """
    gas = [channel for channel in plan.channels if channel not in climate.CHANNELS]
    channels = [channel for channel in gas if place_of(channel, dataset.channels) is not None]
    levels = extract_levels(dataset, without_limits(plan), channels)
    known = np.where(np.isfinite(levels.values), levels.values, np.nan)
    stuck = stuck_limits(dataset.recordings)[columns_of(dataset.channels, channels)]
    labels = sorted({*levels.labels.tolist(), *plan.level_labels}) if plan.mode == "window" else []
    if plan.clean_class is not None:
        clean: str | None = plan.level_labels[plan.clean_class]
    else:
        clean = find_clean_air(levels, plan.units) if labels else None
    limits = []
    for column, channel in enumerate(channels):
        blank = SensorLimits(channel, 0, OPEN_RANGE, OPEN_RANGE)
        old = next((each for each in plan.limits if each.channel == channel), blank)
        earlier = dict(zip(plan.level_labels, old.class_levels, strict=False))
        found = _class_levels(known[:, column], levels.labels, earlier) if labels else {}
        # A gain cannot mend a channel that reaches 0.
        followed = not plan.log_offset(channel) and found.keys() == set(labels)
        # A few new recordings show neither all the smells nor how long a sound sensor can rest.
        seen = np.r_[known[:, column], list(found.values())]
        lowest, highest = level_limits(seen[:, None]).clip(*OPEN_RANGE)[0].tolist()
        limits.append(
            SensorLimits(
                channel,
                stuck_samples=max(int(stuck[column]), old.stuck_samples),
                credible=(lowest, highest),
                usual=_usual(known[:, column], found, clean),
                class_levels=tuple(found[label] if followed else 0.0 for label in labels),
                spread=_spread(known[:, column], levels.labels, found, old.spread)
                if followed
                else None,
            )
        )
    clean_class = labels.index(clean) if clean else None
    return replace(plan, limits=tuple(limits), level_labels=tuple(labels), clean_class=clean_class)


def far_apart(old: SniffPlan, new: SniffPlan, sensors: Iterable[str]) -> list[str]:
    """Those of the sensors for which no level is credible in both plans."""
    before, now = ({each.channel: each.credible for each in plan.limits} for plan in (old, new))
    ranges = {name: (before[name], now[name]) for name in sensors if name in before and name in now}
    return [name for name, (a, b) in ranges.items() if max(a[0], b[0]) > min(a[1], b[1])]


def without_limits(plan: SniffPlan) -> SniffPlan:
    return replace(plan, limits=(), level_labels=(), clean_class=None)


def without_baselines(plan: SniffPlan) -> SniffPlan:
    """For sensors whose levels are no longer known. Faults are still found."""
    limits = tuple(replace(each, usual=OPEN_RANGE, class_levels=()) for each in plan.limits)
    return replace(without_limits(plan), limits=limits)


def _usual(
    levels: NDArray[np.float64], class_levels: dict[str, float], clean: str | None
) -> tuple[float, float]:
    """Beyond the smells, a level is that of a stronger smell. So that side has no limit."""
    if np.isnan(levels).all():
        return OPEN_RANGE
    ends = [*np.nanquantile(levels, [0.01, 0.99]).tolist(), *class_levels.values()]
    low, high = min(ends), max(ends)
    usual = [low - BASELINE_SLACK * abs(low), high + BASELINE_SLACK * abs(high)]
    if clean in class_levels:
        side = int(np.mean(list(class_levels.values())) > class_levels[clean])
        usual[side] = OPEN_RANGE[side]
    return usual[0], usual[1]


def _spread(
    levels: NDArray[np.float64],
    labels: NDArray[np.str_],
    class_levels: dict[str, float],
    earlier: float | None,
) -> float | None:
    """How far nearly all windows are from their class's level, in logs. It is never 0."""
    positive = levels > 0
    if not class_levels or not positive.any():
        return earlier
    of_class = np.array([class_levels[label] for label in labels[positive].tolist()])
    farthest = np.quantile(np.abs(np.log(levels[positive] / of_class)), 0.99)
    return max(float(farthest), earlier or 1e-6)


def _class_levels(
    levels: NDArray[np.float64], labels: NDArray[np.str_], earlier: dict[str, float]
) -> dict[str, float]:
    """Each class's median level. One that is only among the `earlier` moves as the others did."""
    positive = levels > 0
    found = {
        label: float(np.median(levels[positive & (labels == label)]))
        for label in np.unique(labels[positive]).tolist()
    }
    moves = [level / earlier[label] for label, level in found.items() if earlier.get(label)]
    moved = float(np.median(moves)) if moves else 1.0
    return {label: level * moved for label, level in earlier.items() if level} | found
