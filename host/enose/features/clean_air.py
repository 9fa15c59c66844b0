"""Which label of a stream is clean air, so that its baseline can be followed."""

import logging
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from enose.datasets.table import FeatureTable
from enose.datasets.units import factor
from enose_shared.following import NEAR

_NAME = re.compile(
    r"((clean|fresh|room|ambient|plain|normal|zero)[\W_]*)?air"
    r"|clean|room|ambient|background|baseline|blank|empty|none|nothing|no[\W_]*(smell|odou?r|gas)",
    re.IGNORECASE,
)
_LARGEST_WANDER = 0.1  # of the step to the nearest smell. Grades of a slow change have 0.25
_CLEARLY_STEADIER = 0.5

log = logging.getLogger(__name__)


def find_clean_air(levels: FeatureTable, units: Sequence[str]) -> str | None:
    """The label that says that it is clean air, or else the one whose levels show it.

    Parameters
    ----------
    levels : each gas channel's mean in each window.
    units : those of the channels, where they are known.

    Returns
    -------
    The label, or None if there is no telling.
    """
    labels = np.unique(levels.labels).tolist()
    found = next(filter(_NAME.fullmatch, labels), None) or _by_levels(levels, labels, units)
    log.info("clean air is %s", found or "none of the labels, so the baseline is not followed")
    return found


def _by_levels(levels: FeatureTable, labels: list[str], units: Sequence[str]) -> str | None:
    """Clean air rests, and every smell is a step from it to the same side.

    Seen from the other side, so may the strongest smell be. The unit tells the two apart, and
    without one it is the steadiness: no smell is as strong each time.
    """
    is_sound = (levels.values > 0).mean(axis=0) > 0.5
    levels = levels.rows(np.flatnonzero((levels.values[:, is_sound] > 0).all(axis=1)))
    if len(labels) < 2 or not is_sound.any() or set(labels) != set(levels.labels):
        return None
    logs = np.log(levels.values[:, is_sound])
    centres = np.array([np.median(logs[levels.labels == label], axis=0) for label in labels])
    groups = levels.labels if levels.groups is None else levels.groups
    spreads = {}
    for number, label in enumerate(labels):
        own, steps = levels.labels == label, np.delete(centres, number, 0) - centres[number]
        wander = _spread(logs[own], np.asarray(levels.recordings)[own])
        least_step = max(NEAR, wander / _LARGEST_WANDER)
        if any(_all_rise(side * steps, least_step) for side in _sides(units)):
            spreads[label] = _spread(logs[own], groups[own])
    if not spreads:
        return None
    steadiest, *others = sorted(spreads, key=spreads.__getitem__)
    is_clear = all(spreads[steadiest] < _CLEARLY_STEADIER * spreads[other] for other in others)
    return steadiest if is_clear else None


def _all_rise(steps: NDArray[np.float64], least: float) -> bool:
    """Whether each row, a smell, clearly raises some sensor and clearly lowers none."""
    return bool(steps.max(axis=1).min() > least and steps.min() > -NEAR / 2)


def _sides(units: Sequence[str]) -> set[int]:
    """Where a smell may move a reading: it lowers a resistance, and raises a load's voltage."""
    sides = {
        -1 if factor(unit, "ohm") else 1 if factor(unit, "V") or unit == "counts" else 0
        for unit in units
    }
    return sides if sides in ({-1}, {1}) else {-1, 1}


def _spread(logs: NDArray[np.float64], parts: NDArray) -> float:
    """The usual distance of a row from the middle of its part, on the sensor where it is most."""
    offsets = [
        logs[parts == part] - np.median(logs[parts == part], axis=0) for part in np.unique(parts)
    ]
    return float(np.median(np.abs(np.concatenate(offsets)), axis=0).max())
