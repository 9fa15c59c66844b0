"""How many axes the embedding has, and how many of them each head reads."""

from typing import NamedTuple, Self

SHAPE_AXES = 4  # after LDA's: enough to follow concentration
_EXTRA_AXES = 16  # after LDA's, in all


class Axes(NamedTuple):
    """Each head reads the first so many. Novelty reads them all."""

    classifier: int
    amount: int
    total: int

    @classmethod
    def of(cls, n_features: int, n_classes: int, by_shape: bool = False) -> Self:
        """The classifier reads those of LDA, or more if classes are told apart `by_shape`."""
        voting = SHAPE_AXES if by_shape or n_classes == 1 else 0
        extras = voting, SHAPE_AXES, _EXTRA_AXES
        return cls(*(min(n_features, n_classes - 1 + extra) for extra in extras))
