"""The class by one-against-one support vector machines with an RBF kernel."""

from enose_shared.heads.election import elect, permille_of
from enose_shared.model_file import new_array, require
from enose_shared.portable import const, micropython, ptr16, ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeAlias

    from enose_shared.heads import Verdict
    from enose_shared.portable import Index, Ints, IntTable, Shorts, ShortTable

# The kernel is a product of one factor for each base-64 digit of a squared distance.
DIGITS = const(5)
BASE = const(64)

_FAR = const(0x3FFFFFFF)
_BIAS = const(1 << 29)  # added to every intercept, coefficient and decision value
_LOW_BITS = const((1 << 14) - 1)


class Head:
    classes: "Index"
    dimensions: "Index"
    count: "Index"  # of vectors
    decision_unit: int  # what a decision value of 1 is stored as
    vectors: "ShortTable"  # for each its coordinates and class
    factors: "IntTable"  # DIGITS x BASE, where 1 is 2**28
    intercepts: "IntTable"  # for each pair of classes: (0, 1), (0, 2) ... (1, 2) ...
    coefficients: "IntTable"  # of each vector against each other class
    votes: "Ints"  # work space: for each class its votes,
    closest: "Ints"  # and its nearest vector's squared distance
    decisions: "Ints"  # for each pair


if TYPE_CHECKING:
    object: TypeAlias = Head  # the only name that viper takes for a record


def prepare(head: Head, features: int) -> None:
    stride = head.dimensions + 1
    pairs = head.classes * (head.classes - 1) // 2
    require(head.count > 0 and len(head.vectors) == head.count * stride, "vectors")
    require(len(head.factors) == DIGITS * BASE and head.decision_unit > 0, "kernel")
    require(len(head.intercepts) == pairs > 0, "intercepts")
    require(len(head.coefficients) == head.count * (head.classes - 1), "coefficients")
    for slot in range(head.dimensions, len(head.vectors), stride):
        require(head.vectors[slot] < head.classes, "classes")
    head.votes, head.closest = new_array("i", head.classes), new_array("i", head.classes)
    head.decisions = new_array("i", pairs)


def judge(head: Head, scaled: "Ints", point: "Shorts", verdict: "Verdict") -> None:
    verdict.square_distance = sum_decisions(point, 0, head)
    count_votes(head.classes, head.votes, head.decisions)
    winner = elect(head.classes, head.votes, head.closest)
    narrowest = narrowest_win(winner, head.classes, head.decisions)
    verdict.nearest = winner
    verdict.margin_permille = permille_of(max(narrowest, 0), head.decision_unit)


@micropython.viper
def sum_decisions(point: ptr16, axis: int, head: object) -> int:
    """Work out the decision value of each pair of classes. Returns the least squared distance.

    Products have 56 bits, so they are made from halves of 14. `axis` is only a counter: viper
    keeps the first two parameters in registers.
    """
    vectors = ptr16(head.vectors)
    factors = ptr32(head.factors)
    intercepts = ptr32(head.intercepts)
    coefficients = ptr32(head.coefficients)
    closest = ptr32(head.closest)
    decisions = ptr32(head.decisions)
    dimensions = int(head.dimensions)
    classes = int(head.classes)
    others = classes - 1
    pairs = (classes * others) >> 1
    for pair in range(pairs):
        decisions[pair] = intercepts[pair]
    for slot in range(classes):
        closest[slot] = _FAR
    row: Index = 0
    nearest = _FAR
    first_coefficient: Index = 0
    for _ in range(int(head.count)):
        distance = 0
        axis = 0
        while axis < dimensions:  # viper takes longer over a range
            gap = vectors[row + axis] - point[axis]
            distance += gap * gap
            axis += 1
        label: Index = vectors[row + dimensions]
        if distance < closest[label]:
            closest[label] = distance
            if distance < nearest:
                nearest = distance

        kernel = factors[distance & 63]
        table: Index = 0
        while distance > 63:  # a leading 0 has the factor 1
            distance >>= 6
            table += 64
            factor = factors[table + (distance & 63)]
            high = kernel >> 14
            low = kernel & _LOW_BITS
            its_low = factor & _LOW_BITS
            factor >>= 14
            middle = high * its_low + low * factor + ((low * its_low) >> 14)
            kernel = high * factor + (middle >> 14)

        high = kernel >> 14
        low = kernel & _LOW_BITS
        pair = label - 1  # of class 0 and this one
        other: Index = 0
        while other < others:
            if other == label:
                pair += 1  # from here on, this class is the first of the pair
            factor = coefficients[first_coefficient + other] - _BIAS
            its_low = factor & _LOW_BITS
            factor >>= 14
            middle = high * its_low + low * factor + ((low * its_low) >> 14) + (1 << 13)
            decisions[pair] += high * factor + (middle >> 14)
            other += 1
            pair += others - other if other <= label else 1
        row += dimensions + 1
        first_coefficient += others
    return nearest


@micropython.viper
def count_votes(classes: int, votes: ptr32, decisions: ptr32) -> int:
    """One vote for the winner of each pair. A decision value of exactly 0 is no one's."""
    for label in range(classes):
        votes[label] = 0
    pair = 0
    for first in range(classes):
        for second in range(first + 1, classes):
            if decisions[pair] > _BIAS:
                votes[first] += 1
            elif decisions[pair] < _BIAS:
                votes[second] += 1
            pair += 1
    return pair


@micropython.viper
def narrowest_win(winner: int, classes: int, decisions: ptr32) -> int:
    """The least of a class's decision values against the others."""
    narrowest = _FAR
    pair = 0
    for first in range(classes):
        for second in range(first + 1, classes):
            if first == winner and decisions[pair] - _BIAS < narrowest:
                narrowest = decisions[pair] - _BIAS
            elif second == winner and _BIAS - decisions[pair] < narrowest:
                narrowest = _BIAS - decisions[pair]
            pair += 1
    return narrowest
