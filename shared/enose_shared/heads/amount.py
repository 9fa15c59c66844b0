"""How much there is of the nearest class: a line through the features, bent by a few RBF units."""

from math import exp, sqrt

from enose_shared.embedding import FAR
from enose_shared.model_file import require
from enose_shared.portable import const, micropython, ptr16, ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeAlias

    from enose_shared.heads import Verdict
    from enose_shared.portable import FloatTable, Ints, Shorts, ShortTable

# A class's scale: that of the regression, and of its range and interval.
NO_AMOUNT = const(0)
LINEAR = const(1)
LOG = const(2)

LARGEST_FEATURE = const(32767)
LARGEST_LOG = 88.0  # of a single float
_MIDDLE = const(32768)
_BIAS = const(1 << 29)


class Head:
    classes: int
    dimensions: int
    features: int
    units: int  # RBF units of each class
    sum_shift: int  # of each product, so that their sum fits
    near_square: int = FAR  # beyond this squared novelty score, the interval grows
    log_reach: float = 0.0  # the width of all the classes' ranges together, on the scale LOG
    log_offset: float = 0.0  # added to an amount before its log is taken, so that 0 has one
    shifts: "ShortTable"  # of each scaled feature, to the right
    weights: "ShortTable"  # classes x features, + 32768
    centres: "ShortTable"  # classes x units x dimensions
    coefficients: "FloatTable"  # classes x units
    scales: "ShortTable"  # of each class, as are all that follow
    gains: "FloatTable"  # of the weighted sum
    intercepts: "FloatTable"
    gammas: "FloatTable"
    lowest: "FloatTable"  # in training
    highest: "FloatTable"
    half_widths: "FloatTable"  # of the interval, at its narrowest


if TYPE_CHECKING:
    object: TypeAlias = Head  # the only name that viper takes for a record


def prepare(head: Head, features: int) -> None:
    classes = head.classes
    require(len(head.shifts) == head.features == features, "shifts")
    require(len(head.weights) == classes * features, "weights")
    require(len(head.coefficients) == classes * head.units, "coefficients")
    require(len(head.centres) == classes * head.units * head.dimensions, "centres")
    require(head.near_square > 0, "interval")
    ranges = head.lowest, head.highest, head.half_widths
    for table in (head.scales, head.gains, head.intercepts, head.gammas) + ranges:
        require(len(table) == classes, "classes")


def judge(head: Head, scaled: "Ints", point: "Shorts", verdict: "Verdict") -> None:
    label = verdict.nearest
    if verdict.unknown or head.scales[label] == NO_AMOUNT:
        return
    estimate = head.intercepts[label] + head.gains[label] * weighted_sum(scaled, label, head)
    for unit in range(label * head.units, (label + 1) * head.units):
        square = square_distance(point, unit, head)
        estimate += head.coefficients[unit] * exp(-head.gammas[label] * square)
    lowest = head.lowest[label]
    highest = head.highest[label]
    verdict.has_amount = True
    # Nothing is below a range that starts with blanks.
    not_below = lowest <= estimate or _amount_at(head, label, lowest) == 0.0
    verdict.amount_in_range = not_below and estimate <= highest
    # Farther out than the range is wide, the line has nothing to go by.
    reach = highest - lowest
    if head.scales[label] == LOG:
        reach = max(reach, head.log_reach)
    estimate = max(lowest - reach, min(estimate, highest + reach))
    growth = sqrt(max(verdict.square_distance / head.near_square, 1.0))
    half_width = head.half_widths[label] * growth
    verdict.amount = _amount_at(head, label, estimate)
    verdict.amount_low = _amount_at(head, label, estimate - half_width)
    verdict.amount_high = _amount_at(head, label, estimate + half_width)


def _amount_at(head: Head, label: int, estimate: float) -> float:
    """An amount is negative only if one was in training."""
    if head.scales[label] == LOG:
        return max(exp(min(estimate, LARGEST_LOG)) - head.log_offset, 0.0)
    return estimate if head.lowest[label] < 0.0 else max(estimate, 0.0)


@micropython.viper
def weighted_sum(scaled: ptr32, label: int, head: object) -> int:
    shifts = ptr16(head.shifts)
    weights = ptr16(head.weights)
    features = int(head.features)
    sum_shift = int(head.sum_shift)
    total = 0
    for feature in range(features):
        value = (scaled[feature] - _BIAS) >> shifts[feature]
        if value > LARGEST_FEATURE:
            value = LARGEST_FEATURE
        elif value < 0 - LARGEST_FEATURE:
            value = 0 - LARGEST_FEATURE
        total += (value * (weights[label * features + feature] - _MIDDLE)) >> sum_shift
    return total


@micropython.viper
def square_distance(point: ptr16, unit: int, head: object) -> int:
    centres = ptr16(head.centres)
    dimensions = int(head.dimensions)
    square = 0
    for axis in range(dimensions):
        gap = centres[unit * dimensions + axis] - point[axis]
        square += gap * gap
    return square
