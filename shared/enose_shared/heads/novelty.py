"""Whether a row is too far from training to be given a label."""

from enose_shared.embedding import FAR, MIDDLE
from enose_shared.heads.election import permille_of
from enose_shared.model_file import new_array, require
from enose_shared.portable import micropython, ptr16, ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeAlias

    from enose_shared.heads import Verdict
    from enose_shared.portable import Int64, Ints, Shorts, ShortTable


class Head:
    classes: int
    dimensions: int
    residual_axes: int = 0  # the point's last, which the classifier does not read
    square_limit: int  # of the novelty score
    spread: int  # the squared distance of a typical row from its class's centre
    ratio_permille: int  # what gives that row a distance ratio of 1; 0 for no ratio at all
    centres: "ShortTable"  # of each class, if there is a ratio
    squares: "Ints"  # work space: the squared distance to each centre


if TYPE_CHECKING:
    object: TypeAlias = Head  # the only name that viper takes for a record


def prepare(head: Head, features: int) -> None:
    require(head.square_limit >= 0 and head.ratio_permille >= 0, "limit")
    require(0 <= head.residual_axes < head.dimensions, "residual")
    if head.ratio_permille:
        require(len(head.centres) == head.classes * head.dimensions, "centres")
        require(head.spread > 0 and head.classes > 1, "spread")
    head.squares = new_array("i", head.classes)


def judge(head: Head, scaled: "Ints", point: "Shorts", verdict: "Verdict") -> None:
    """The score is the distance to the nearest vector, which is at 0 on the residual axes.

    Files of version 2 multiply it by a ratio of the distances to the classes' centres.
    """
    if head.residual_axes:
        verdict.square_distance += square_residual(point, head)
    if head.ratio_permille:
        _weigh_by_ratio(head, point, verdict)
    if verdict.square_distance > head.square_limit:
        within = permille_of(head.square_limit, verdict.square_distance)
        verdict.unknown = True
        verdict.confidence_permille = 1000 - (within >> 1)


def _weigh_by_ratio(head: Head, point: "Shorts", verdict: "Verdict") -> None:
    others = measure_centres(point, verdict.nearest, head)
    own: Int64 = head.squares[verdict.nearest] + head.spread
    permille = min(head.ratio_permille * own // (others + head.spread), FAR)
    once = min(verdict.square_distance * permille // 1000, FAR)
    verdict.square_distance = min(once * permille // 1000, FAR)


@micropython.viper
def square_residual(point: ptr16, head: object) -> int:
    dimensions = int(head.dimensions)
    square = 0
    for axis in range(dimensions - int(head.residual_axes), dimensions):
        gap = point[axis] - int(MIDDLE)
        square += gap * gap
    return square


@micropython.viper
def measure_centres(point: ptr16, winner: int, head: object) -> int:
    """Work out the squared distance to each class's centre. Returns the losers' mean."""
    centres = ptr16(head.centres)
    squares = ptr32(head.squares)
    dimensions = int(head.dimensions)
    classes = int(head.classes)
    mean = 0
    row = 0
    for label in range(classes):
        distance = 0
        for axis in range(dimensions):
            gap = centres[row + axis] - point[axis]
            distance += gap * gap
        squares[label] = distance
        if label != winner:
            mean += distance // (classes - 1)
        row += dimensions
    return mean
