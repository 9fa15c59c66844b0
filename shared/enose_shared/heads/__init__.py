"""The heads of a model. Each reads the embedded row and adds its part to the verdict.

A head's module is named as its section of the model file, and has three things:

    Head                                 a record with the section's fields, and any work space
    prepare(head, features)              checks what `judge` takes on trust, and makes work space
    judge(head, scaled, point, verdict)  runs on the board, under numba, and as C

Every head is given the model's `classes` and `dimensions` too. Its section may give fewer
`dimensions`, and it then reads only the point's first coordinates.

Inner loops are viper, which checks no bounds and loads from arrays unsigned, so no array holds a
negative number. Nothing reaches 2**30, where a board's small integers end. A viper function returns
an integer, because viper refuses the annotation `-> None`.
"""


class Verdict:
    nearest: int = -1  # the class, or -1 if a feature was not finite
    unknown: bool = True
    confidence_permille: int = 0  # of the label shown; 0 if the model claims none
    nearest_confidence_permille: int = 0
    margin_permille: int = 0  # how clearly the nearest class won
    square_distance: int = 0  # to the nearest vector, and then the novelty score
    has_amount: bool = False
    amount: float = 0.0
    amount_low: float = 0.0  # the ends of its 90% interval
    amount_high: float = 0.0
    amount_in_range: bool = False  # of the amounts in training


def withhold(verdict: Verdict) -> None:
    """Make it `unknown`, for a reason that the heads cannot see. It keeps its nearest class."""
    verdict.unknown = True
    verdict.confidence_permille = 0
    verdict.has_amount = False
