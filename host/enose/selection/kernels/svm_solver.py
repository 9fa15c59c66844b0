"""A two-class RBF support vector machine, trained on the leaves under a mask.

It solves libsvm's problem by libsvm's method: sequential minimal optimisation with second-order
working sets, to the same tolerance. A row of the kernel matrix is computed once and serves every
split and class pair.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from enose.features.compiled import step
from enose.selection.kernels.lanes import (
    WIDTH,
    aligned_zeros,
    at_most,
    first_lane,
    load,
    maximum,
    minimum,
    multiply_add,
    power_of_two,
    smallest,
    spread,
    store,
    where,
)
from enose.selection.kernels.leaves import Leaves
from enose.selection.kernels.race import Race

Indices = NDArray[np.int64]

_TOLERANCE = 1e-3
_LEAST_CURVATURE = 1e-6  # between rows that coincide
_MAX_STEPS_PER_LEAF = 100_000  # ends a solve that single precision can't finish
_CACHE_BYTES = 128 << 20
_LEAST_EXPONENT = -40.0  # as good as zero, and clear of slow subnormal numbers
_ROUNDER = 1.5 * 2**23  # adding it leaves single precision no room for a fraction


class Machine(NamedTuple):
    """What the threads share. Queries have slots in the leaves too, as lanes that don't train."""

    C: float
    gamma: float  # 0 for one over the number of features kept
    query_slots: Indices
    split_starts: Indices  # each split's first query, and the end


class Solver(NamedTuple):
    """One thread's state. A row's coefficient is its alpha, signed by its side."""

    columns: Indices
    cache: NDArray[np.float32]  # lines x slots: rows of the kernel matrix
    line_of_slot: Indices  # -1 where not cached
    slot_of_line: Indices
    next_line: Indices  # one number
    pair_leaves: Indices
    positive: Indices  # a set of lanes for each leaf
    can_rise: Indices
    can_fall: Indices
    coefficients: NDArray[np.float64]  # of each slot
    residuals: NDArray[np.float32]  # of each slot: the decision without its offset, less the side
    decisions: NDArray[np.float32]
    present: NDArray[np.bool_]  # the classes that the split trains on
    votes: NDArray[np.int32]  # a split's queries x classes


def new_solver(index: Leaves, machine: Machine) -> Solver:
    n_leaves, n_features, _ = index.values.shape
    n_slots, n_classes = n_leaves * WIDTH, len(index.first_leaves)
    n_lines = min(n_slots, max(WIDTH, _CACHE_BYTES // (4 * n_slots)))
    pair_leaves, positive, can_rise, can_fall = np.zeros((4, n_leaves), np.int64)
    residuals, decisions = aligned_zeros(2, n_leaves).reshape(2, n_slots)
    return Solver(
        np.empty(n_features + 1, np.int64),
        aligned_zeros(n_lines, n_leaves).reshape(n_lines, n_slots),
        np.empty(n_slots, np.int64),
        np.zeros(n_lines, np.int64),
        np.zeros(1, np.int64),
        pair_leaves,
        positive,
        can_rise,
        can_fall,
        np.zeros(n_slots),
        residuals,
        decisions,
        np.zeros(n_classes, np.bool_),
        np.zeros((np.diff(machine.split_starts).max(), n_classes), np.int32),
    )


@step
def _exp(x: Any) -> Any:
    """e to the x for x up to 0, within 1e-7. The C library's would take most of the time."""
    x = maximum(x, _LEAST_EXPONENT)
    doublings = x * (1 / math.log(2)) + _ROUNDER - _ROUNDER
    rest = multiply_add(doublings, -math.log(2), x)
    series = spread(1.0)
    for order in range(7, 0, -1):
        series = multiply_add(series, rest * (1 / order), 1.0)
    return series * power_of_two(doublings)


@step
def _kernel_line(
    index: Leaves, solver: Solver, columns: Indices, gamma: float, slot: int, keep_slot: int
) -> int:
    """The cache line with one slot's kernel row. A new row replaces the oldest but one to keep."""
    if solver.line_of_slot[slot] < 0:
        line = solver.next_line[0]
        if line == solver.line_of_slot[keep_slot]:
            line = (line + 1) % len(solver.cache)
        solver.next_line[0] = (line + 1) % len(solver.cache)
        if solver.line_of_slot[solver.slot_of_line[line]] == line:
            solver.line_of_slot[solver.slot_of_line[line]] = -1
        solver.line_of_slot[slot], solver.slot_of_line[line] = line, slot
        row = solver.cache[line]
        for leaf in range(len(index.values)):
            total = spread(0.0)
            for column in columns:
                own = index.values[slot // WIDTH, column, slot % WIDTH]
                gap = load(index.values, leaf * index.values.shape[1] + column) - own
                total = multiply_add(gap, gap, total)
            store(row, leaf, _exp(total * -gamma))
    return solver.line_of_slot[slot]


@step
def start_pair(index: Leaves, solver: Solver, split: int, first: int, second: int) -> int:
    """Set every coefficient to zero, list the leaves of the two classes, and count them."""
    count = 0
    for leaf in range(index.first_leaves[first], index.last_leaves[second] + 1):
        if index.last_leaves[first] < leaf < index.first_leaves[second]:
            continue
        positive = negative = 0
        for lane in range(WIDTH):
            positive |= (index.classes[leaf * WIDTH + lane] == first) << lane
            negative |= (index.classes[leaf * WIDTH + lane] == second) << lane
            solver.coefficients[leaf * WIDTH + lane] = 0.0
        solver.positive[leaf] = positive
        solver.can_rise[leaf] = positive & index.members[split, leaf]
        solver.can_fall[leaf] = negative & index.members[split, leaf]
        store(solver.residuals, leaf, where(positive, -1.0, 1.0))
        solver.pair_leaves[count] = leaf
        count += 1
    return count


@step
def _lowest_to_rise(solver: Solver, pair: Indices) -> int:
    """The slot with the least residual among those whose coefficient can rise."""
    lowest, lowest_leaf = spread(np.inf), spread(0.0)
    for leaf in pair:
        residuals = where(solver.can_rise[leaf], load(solver.residuals, leaf), np.inf)
        lowest_leaf = where(at_most(lowest, residuals), lowest_leaf, leaf)
        lowest = minimum(lowest, residuals)
    return _slot_of_least(lowest, lowest_leaf)


@step
def _slot_of_least(values: Any, leaf_numbers: Any) -> int:
    lane = first_lane(at_most(values, smallest(values)))
    return int(smallest(where(1 << lane, leaf_numbers, np.inf))) * WIDTH + lane


@step
def _best_to_fall(
    solver: Solver, pair: Indices, row: NDArray[np.float32], lowest: float
) -> tuple[int, float]:
    """The partner that lowers the objective most, and how far the pair is from optimal."""
    best, best_leaf, widest = spread(0.0), spread(0.0), spread(0.0)
    for leaf in pair:
        gaps = where(solver.can_fall[leaf], load(solver.residuals, leaf) - lowest, 0.0)
        gaps = maximum(gaps, 0.0)
        changes = gaps * gaps / minimum(load(row, leaf) - 1.0, -_LEAST_CURVATURE)
        best_leaf = where(at_most(best, changes), best_leaf, leaf)
        best = minimum(best, changes)
        widest = maximum(widest, gaps)
    return _slot_of_least(best, best_leaf), -smallest(0.0 - widest)


@step
def _floor(solver: Solver, slot: int, C: float) -> float:
    """A coefficient lies between its floor and C above it."""
    return 0.0 if solver.positive[slot // WIDTH] >> (slot % WIDTH) & 1 else -C


@step
def _move(solver: Solver, slot: int, amount: float, C: float) -> None:
    floor = _floor(solver, slot, C)
    value = solver.coefficients[slot] + amount
    leaf, bit = slot // WIDTH, 1 << (slot % WIDTH)
    rounding = 1e-12 * C
    solver.coefficients[slot] = value
    solver.can_rise[leaf] = solver.can_rise[leaf] & ~bit | bit * (value < floor + C - rounding)
    solver.can_fall[leaf] = solver.can_fall[leaf] & ~bit | bit * (value > floor + rounding)


@step
def solve(
    race: Race,
    index: Leaves,
    solver: Solver,
    columns: Indices,
    pair: Indices,
    C: float,
    gamma: float,
) -> None:
    for _ in range(_MAX_STEPS_PER_LEAF * len(pair)):
        up = _lowest_to_rise(solver, pair)
        if race.stop[0] or not solver.can_rise[up // WIDTH] >> (up % WIDTH) & 1:
            return
        up_row = solver.cache[_kernel_line(index, solver, columns, gamma, up, up)]
        down, violation = _best_to_fall(solver, pair, up_row, solver.residuals[up])
        if violation < _TOLERANCE:
            return
        down_row = solver.cache[_kernel_line(index, solver, columns, gamma, down, up)]
        curvature = 2 * max(1.0 - up_row[down], _LEAST_CURVATURE)
        amount = min(
            (solver.residuals[down] - solver.residuals[up]) / curvature,
            _floor(solver, up, C) + C - solver.coefficients[up],
            solver.coefficients[down] - _floor(solver, down, C),
        )
        _move(solver, up, amount, C)
        _move(solver, down, -amount, C)
        for leaf in pair:
            change = load(up_row, leaf) - load(down_row, leaf)
            residuals = multiply_add(change, amount, load(solver.residuals, leaf))
            store(solver.residuals, leaf, residuals)


@step
def _offset(solver: Solver, pair: Indices) -> float:
    """The mean residual of the free support vectors, or else the middle of what is allowed."""
    total, count, upper, lower = 0.0, 0, np.inf, -np.inf
    for leaf in pair:
        for lane in range(WIDTH):
            residual = solver.residuals[leaf * WIDTH + lane]
            rises, falls = solver.can_rise[leaf] >> lane & 1, solver.can_fall[leaf] >> lane & 1
            total += residual * (rises & falls)
            count += rises & falls
            upper = min(upper, residual if rises else np.inf)
            lower = max(lower, residual if falls else -np.inf)
    return total / count if count else (upper + lower) / 2


@step
def decide(
    race: Race, index: Leaves, solver: Solver, columns: Indices, pair: Indices, gamma: float
) -> None:
    """The decision value of every slot."""
    offset = _offset(solver, pair)
    for leaf in range(len(index.values)):
        store(solver.decisions, leaf, -offset)
    for pair_leaf in pair:
        for slot in range(pair_leaf * WIDTH, (pair_leaf + 1) * WIDTH):
            coefficient = solver.coefficients[slot]
            if coefficient != 0 and not race.stop[0]:
                row = solver.cache[_kernel_line(index, solver, columns, gamma, slot, slot)]
                for leaf in range(len(index.values)):
                    total = multiply_add(load(row, leaf), coefficient, load(solver.decisions, leaf))
                    store(solver.decisions, leaf, total)
