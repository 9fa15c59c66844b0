"""Files of version 2 weigh the novelty score by the distances to the classes' centres."""

from enose_shared.embedding import FAR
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
    spread: int  # the squared distance of a typical row from its class's centre
    ratio_permille: int  # what gives that row a ratio of 1
    centres: "ShortTable"  # of each class
    squares: "Ints"  # work space: the squared distance to each centre


if TYPE_CHECKING:
    object: TypeAlias = Head  # the only name that viper takes for a record


def prepare(head: Head, features: int) -> None:
    require(len(head.centres) == head.classes * head.dimensions, "centres")
    require(head.spread > 0 and head.ratio_permille > 0 and head.classes > 1, "spread")
    head.squares = new_array("i", head.classes)


def judge(head: Head, scaled: "Ints", point: "Shorts", verdict: "Verdict") -> None:
    others = measure_centres(point, verdict.nearest, head)
    own: Int64 = head.squares[verdict.nearest] + head.spread
    permille = min(head.ratio_permille * own // (others + head.spread), FAR)
    once = min(verdict.square_distance * permille // 1000, FAR)
    verdict.square_distance = min(once * permille // 1000, FAR)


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
