"""What the values of a column say about it: a counter, a clock, a flag, several sensors."""

import numpy as np
from numpy.typing import NDArray

MIN_ROWS_OF_A_CLOCK = 4
MIN_ROWS_TO_JUDGE = 20


def is_counter(values: NDArray[np.float64]) -> bool:
    """Whether the values go up by one from row to row, but for a few restarts and gaps."""
    steps = np.diff(values)
    return len(steps) >= 2 and bool(np.mean(steps == 1) >= 0.8)


def is_clock(values: NDArray[np.float64]) -> bool:
    """Whether the values rise at a steady pace, but for a few restarts and gaps."""
    values = values[~np.isnan(values)]
    steps = np.diff(values)
    moves = steps[steps != 0]
    if len(values) > 1 and values.min() > 1e9 and np.ptp(values) < 0.02 * values.min():
        return bool(len(moves) and np.mean(moves > 0) >= 0.9)  # Unix time, at any pace
    if len(moves) < MIN_ROWS_OF_A_CLOCK - 1:
        return False
    step = np.median(moves)
    # A clock with whole seconds repeats itself, but as steadily as it rises.
    holds = np.diff(np.flatnonzero(steps))
    if len(moves) < len(steps) and (
        np.mean(np.abs(holds - np.median(holds)) <= 1) < 0.9 or len(moves) < len(steps) / 100
    ):
        return False
    if len(moves) < 0.9 * len(steps) and not (step == 1 and (values[0] <= 1 or len(moves) > 5)):
        return False
    return bool(step > 0 and np.mean(np.abs(moves - step) <= 0.25 * step) >= 0.8)


def takes_turns(values: NDArray[np.float64], turns: NDArray[np.intp], margin: float = 2) -> bool:
    """Whether the values are nearer to the last one of their own turn than to the one before."""
    order = np.argsort(turns, kind="stable")
    own = np.abs(np.diff(values[order]))[np.diff(turns[order]) == 0]
    own, others = (steps[~np.isnan(steps)] for steps in (own, np.abs(np.diff(values))))
    return bool(len(own) > 1 and len(others) and margin * own.mean() < others.mean())


def holds_several_sensors(values: NDArray[np.float64], turns: NDArray[np.intp]) -> bool:
    """Whether the values jump between far levels by turns."""
    jumps = np.nanmean(np.abs(np.diff(values))) > 0.1 * np.nanmean(np.abs(values))
    flickers = np.isin(values, range(10)).all()  # around zero, a sensor's last bit is a far jump
    return bool(jumps and not flickers and takes_turns(values, turns, margin=4))


def is_switch(values: NDArray[np.float64]) -> bool:
    """Whether there are two or three whole values, too far apart to be a sensor's flicker."""
    if len(np.unique(values[:1000])) > 3:
        return False
    levels = np.unique(values[~np.isnan(values)])
    whole = 2 <= len(levels) <= 3 and not (levels % 1).any()
    return bool(whole and np.diff(levels).min() > np.abs(levels).max() / 4)


def restates(values: NDArray[np.float64], other: NDArray[np.float64]) -> bool:
    """Whether the values follow from the other's, as volts do from counts."""
    order = np.argsort(other)
    steps, moves = np.diff(values[order]), np.diff(other[order])
    return not steps[moves == 0].any() and bool((steps >= 0).all() or (steps <= 0).all())


def missing_marker(values: NDArray[np.float64]) -> float | None:
    """A number such as -200 or 9999 that stands far from all the readings of its column."""
    for marker in (np.fmin.reduce(values), np.fmax.reduce(values)):
        if marker % 1 == 0 and (marker < 0 or marker in (9999, 99999, 999999)):
            rest = values[(values != marker) & ~np.isnan(values)]
            apart = np.abs(rest - marker).min() if len(rest) else 0
            if apart >= 10 and (marker < 0 <= rest.min() or apart > 3 * np.ptp(rest) > 0):
                return float(marker)
    return None
