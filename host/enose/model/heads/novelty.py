"""The novelty head, which calls a row `unknown`."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import chdtri

from enose.model.graph import Graph, Tensors
from enose.model.grid import Grid, Section, shorts
from enose.model.options import UNKNOWN_SHARE
from enose.model.training_set import Values
from enose_shared.embedding import FAR, POINT_RADIUS, VECTOR_RADIUS
from enose_shared.heads.novelty import Head

_RAREST = 1e-4  # a share of 0 would ask for an endless limit


@dataclass(frozen=True)
class Novelty:
    """The score is the distance to the classifier's nearest vector, in embedded units.

    On the residual axes, which the classifier does not read, every vector is at 0.
    """

    limit: float = np.inf
    residual_axes: int = 0

    def with_limit(
        self, held_out: Values, share: float | None, variance: float, groups_per_class: float
    ) -> Self:
        """The limit that at most `share` of a new group's known smells should pass.

        `held_out` are the scores of rows that a model like this one did not see. Few groups show
        little of the drift, so what its allowance predicts is added: the distance between two rows
        of a class with this `variance`, of which each further group leaves less to assume.
        """
        share = UNKNOWN_SHARE if share is None else max(share, _RAREST)
        predicted = np.sqrt(2 * chdtri(variance, share)) / groups_per_class
        scores = held_out[np.isfinite(held_out)]
        measured = np.quantile(scores, 1 - share, method="higher") if len(scores) else 0.0
        return replace(self, limit=float(np.hypot(predicted, measured)))

    @property
    def radius(self) -> float:
        """How far the grid must reach, so that a point drawn in to its edge is still unknown."""
        edge = (POINT_RADIUS - VECTOR_RADIUS) // VECTOR_RADIUS
        return self.limit / edge if np.isfinite(self.limit) else 0.0

    def section(self, grid: Grid) -> Section:
        square_limit = int(min((self.limit * grid.steps_per_unit) ** 2, FAR))
        no_ratio = {"spread": 0, "ratio_permille": 0, "centres": shorts([])}
        return {
            "stage": "novelty",
            "square_limit": square_limit,
            "residual_axes": self.residual_axes,
        } | no_ratio


def add_to_graph(graph: Graph, head: Head, tensors: Tensors) -> None:
    """Only files of version 2 have a distance ratio, and their folders hold their own graph."""
    square, limit = tensors.square_distance, float(head.square_limit)
    if head.residual_axes:
        residual = graph.Slice(tensors.point, [-head.residual_axes], [head.dimensions], [1])
        square = graph.Add(square, graph.ReduceSumSquare(residual, axes=[1]))
    tensors.square_distance, tensors.unknown = square, graph.Greater(square, limit)
    of_unknown = graph.Sub(1000.0, graph.whole_part(500 * limit, graph.Max(square, 1.0)))
    tensors.confidence_permille = graph.Where(
        tensors.unknown, of_unknown, tensors.confidence_permille
    )
