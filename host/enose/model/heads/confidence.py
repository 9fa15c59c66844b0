"""The confidence head: how often a class was right at each margin of its vote."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression

from enose.model.deployment.grid import Grid, Section, shorts
from enose.model.onnx.graph import Graph, Tensors
from enose.model.training_set import Values
from enose_shared.heads.confidence import Head, confidence_at

_STEPS = 10


@dataclass(frozen=True)
class Confidence:
    curve: tuple[float, ...]  # at evenly spaced margins from 0 to 1, joined by straight lines

    @classmethod
    def fit(cls, margins: Values, right: NDArray[np.bool_]) -> Self | None:
        """From held-out verdicts, if there are any. It never falls, nor is sure on few rows."""
        if not len(margins):
            return None
        steps, numbers = np.unique(np.rint(margins * _STEPS), return_inverse=True)
        counts = np.bincount(numbers) + 1
        shares = isotonic_regression((np.bincount(numbers, right) + 0.5) / counts, weights=counts).x
        return cls(tuple(np.interp(np.arange(_STEPS + 1), steps, shares).tolist()))

    def section(self, grid: Grid) -> Section:
        curve = shorts(1000 * np.array(self.curve))
        return {"stage": "confidence", "steps": len(curve) - 1, "curve": curve}


def add_to_graph(graph: Graph, head: Head, tensors: Tensors) -> None:
    curve = np.array([confidence_at(head, margin) for margin in range(1001)], float)
    permille = graph.looked_up(curve, tensors.margin_permille)
    tensors.confidence_permille = tensors.nearest_confidence_permille = permille
