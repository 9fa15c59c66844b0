"""The confidence of a class, read off a calibration curve at the margin of its vote."""

from enose_shared.model_file import require
from enose_shared.portable import micropython, ptr16

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeAlias

    from enose_shared.heads import Verdict
    from enose_shared.portable import Ints, Shorts, ShortTable


class Head:
    steps: int
    curve: "ShortTable"  # in thousandths, at each of the even steps of the margin from 0 to 1


if TYPE_CHECKING:
    object: TypeAlias = Head  # the only name that viper takes for a record


def prepare(head: Head, features: int) -> None:
    require(len(head.curve) - 1 == head.steps > 0, "curve")


def judge(head: Head, scaled: "Ints", point: "Shorts", verdict: "Verdict") -> None:
    permille = confidence_at(head, verdict.margin_permille)
    verdict.confidence_permille = permille
    verdict.nearest_confidence_permille = permille


@micropython.viper
def confidence_at(head: object, margin_permille: int) -> int:
    curve = ptr16(head.curve)
    steps = int(head.steps)
    position = margin_permille * steps
    knot = position // 1000 if margin_permille < 1000 else steps - 1
    along = position - 1000 * knot
    return (curve[knot] * (1000 - along) + curve[knot + 1] * along + 500) // 1000
