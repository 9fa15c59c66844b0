"""Whether a row is too far from training to be given a label."""

from array import array

from enose_shared.embedding import MIDDLE
from enose_shared.heads.election import permille_of
from enose_shared.model_file import require
from enose_shared.portable import micropython, ptr16

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeAlias

    from enose_shared.heads import Verdict
    from enose_shared.portable import Ints, IntTable, Shorts


class Head:
    classes: int
    dimensions: int
    residual_axes: int = 0  # the point's last, which the classifier does not read
    limits: "IntTable"  # of the squared score, for each nearest class


if TYPE_CHECKING:
    object: TypeAlias = Head  # the only name that viper takes for a record


def prepare(head: Head, features: int) -> None:
    limits = getattr(head, "limits", None) or [getattr(head, "square_limit", -1)]
    if len(limits) == 1:  # older files have one for all classes
        head.limits = array("i", [limits[0]] * head.classes)
    require(len(head.limits) == head.classes and min(head.limits) >= 0, "limit")
    require(0 <= head.residual_axes < head.dimensions, "dimensions")


def judge(head: Head, scaled: "Ints", point: "Shorts", verdict: "Verdict") -> None:
    """The score is the distance to the nearest vector, which is at 0 on the residual axes."""
    if head.residual_axes:
        verdict.square_distance += square_residual(point, head)
    limit = head.limits[verdict.nearest]
    if verdict.square_distance > limit:
        within = permille_of(limit, verdict.square_distance)
        verdict.unknown = True
        verdict.confidence_permille = 1000 - (within >> 1)


@micropython.viper
def square_residual(point: ptr16, head: object) -> int:
    dimensions = int(head.dimensions)
    square = 0
    for axis in range(dimensions - int(head.residual_axes), dimensions):
        gap = point[axis] - int(MIDDLE)
        square += gap * gap
    return square
