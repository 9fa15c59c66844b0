"""The confidence of a class, read off a calibration curve at the margin of its vote."""

from enose_shared.model_file import require

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose_shared.heads import Verdict
    from enose_shared.portable import Ints, Shorts, ShortTable


class Head:
    steps: int
    curve: "ShortTable"  # in thousandths, at each of the even steps of the margin from 0 to 1


def prepare(head: Head, features: int) -> None:
    require(len(head.curve) - 1 == head.steps > 0, "curve")


def judge(head: Head, scaled: "Ints", point: "Shorts", verdict: "Verdict") -> None:
    permille = confidence_at(head, verdict.margin_permille)
    verdict.confidence_permille = permille
    verdict.nearest_confidence_permille = permille


def confidence_at(head: Head, margin_permille: int) -> int:
    position = margin_permille * head.steps
    knot = min(position // 1000, head.steps - 1)
    along = position - 1000 * knot
    return (head.curve[knot] * (1000 - along) + head.curve[knot + 1] * along + 500) // 1000
