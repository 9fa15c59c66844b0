"""The novelty head, which calls a row `unknown`."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtri

from enose.model.graph import DOUBLE, INT64, Graph, Tensors
from enose.model.grid import Grid, Section, shorts
from enose.model.options import UNKNOWN_SHARE
from enose.model.scatter import class_variance
from enose.model.training_set import Values
from enose_shared.embedding import FAR, MIDDLE
from enose_shared.heads.novelty import Head

_RAREST = 1e-4  # a share of 0 would ask for an endless limit


@dataclass(frozen=True)
class Novelty:
    """The score is the distance to the nearest vector, times a ratio of distances to `centres`."""

    centres: Values | None = None  # of each class, embedded
    limit: float = np.inf

    @classmethod
    def fit(
        cls, held_out: Values, share: float | None, n_classes: int, groups_per_class: float
    ) -> Self:
        """The limit that at most `share` of a new group's known smells should pass.

        `held_out` are the scores of rows that a model like this one did not see. Few groups show
        little of the drift, so the limit is at least what the allowance for it predicts: the
        distance between two rows of a class, of which each further group leaves less to assume.
        """
        share = UNKNOWN_SHARE if share is None else max(share, _RAREST)
        predicted = np.sqrt(2 * chdtri(class_variance(n_classes), share) / groups_per_class)
        scores = held_out[np.isfinite(held_out)]
        measured = np.quantile(scores, 1 - share, method="higher") if len(scores) else 0.0
        return cls(limit=float(max(predicted, measured)))

    def radius(self, origin: Values) -> float:
        """How far from its middle the grid must reach, in embedded units."""
        # A point that is drawn in stays unknown: it lies 3.4 radii off, at a ratio of 0.39 or more.
        radius = self.limit / 1.3 if np.isfinite(self.limit) else 0.0
        if self.centres is None:
            return radius
        return max(radius, float(np.sqrt(((self.centres - origin) ** 2).sum(axis=1).max())))

    def section(self, grid: Grid) -> Section:
        square_limit = int(min((self.limit * grid.steps_per_unit) ** 2, FAR))
        section = {"stage": "novelty", "square_limit": square_limit}
        if self.centres is None:
            return section | {"spread": 0, "ratio_permille": 0, "centres": shorts([])}
        spread = self.centres.shape[1]  # a class spreads by one embedded unit along each axis
        square_gap = 2 * self.centres.var(axis=0, ddof=1).sum()  # the mean over pairs of centres
        return section | {
            "spread": round(min(max(spread * grid.steps_per_unit**2, 1), FAR)),
            "ratio_permille": round(min(1000 * (square_gap + 2 * spread) / (2 * spread), FAR)),
            "centres": shorts(grid.place(self.centres)),
        }


def add_to_graph(graph: Graph, head: Head, tensors: Tensors) -> None:
    def scaled(number: str, numerator: int | str, denominator: int | str) -> str:
        """In integers, since the product is too large for a double."""
        product = graph.Mul(graph.Cast(number, to=INT64), numerator)
        return graph.Min(graph.Cast(graph.Div(product, denominator), to=DOUBLE), float(FAR))

    square, spread = tensors.square_distance, float(head.spread)
    if head.ratio_permille:
        centres = np.array(head.centres, float).reshape(head.classes, -1) - MIDDLE
        squares = graph.square_distances(tensors.point, centres, (centres**2).sum(axis=1))
        shares = graph.whole_part(squares, head.classes - 1.0)
        own, own_share = (
            graph.GatherElements(of, tensors.nearest, axis=1) for of in (squares, shares)
        )
        others = graph.Add(graph.Sub(graph.ReduceSum(shares, [1]), own_share), spread)
        ratio = scaled(graph.Add(own, spread), head.ratio_permille, graph.Cast(others, to=INT64))
        ratio = graph.Cast(ratio, to=INT64)
        square = scaled(scaled(square, ratio, 1000), ratio, 1000)
    limit = float(head.square_limit)
    tensors.unknown = graph.Greater(square, limit)
    of_unknown = graph.Sub(1000.0, graph.whole_part(500 * limit, graph.Max(square, 1.0)))
    tensors.confidence_permille = graph.Where(
        tensors.unknown, of_unknown, tensors.confidence_permille
    )
