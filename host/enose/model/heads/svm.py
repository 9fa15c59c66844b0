"""The SVM head."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.svm import SVC

from enose.model.deployment.grid import Grid, Section, ints, shorts
from enose.model.heads.election import Election
from enose.model.onnx.graph import DOUBLE, INT64, Graph, Tensors
from enose.model.training_set import MOST_SLOW_ROWS, Indices, Values, far_apart
from enose.selection.splits import even_sample
from enose_shared.embedding import BIAS, FAR
from enose_shared.heads.svm import BASE, DIGITS, Head

C = 10.0
_WIDTH = 3.0  # of the kernel, against the data's. A narrow one stands drift badly
_MOST_LANDMARKS = 200
_RIDGE = 1e-5  # keeps the coefficients within what the board's integers can hold
_KERNEL_ONE = 1 << 28


@dataclass(frozen=True)
class Svm:
    """One-against-one RBF machines, laid out as in libsvm whatever the number of classes.

    The machine for classes i < j votes for i where its decision value is above 0.
    """

    vectors: Values  # embedded, in order of class
    classes: Indices
    coefficients: Values  # (classes - 1) x vectors
    intercepts: Values  # one for each pair: (0, 1), (0, 2) ... (1, 2) ...
    gamma: float

    @classmethod
    def of(cls, machine: SVC) -> Self:
        counts = machine.n_support_
        sign = -1.0 if len(counts) == 2 else 1.0  # scikit-learn flips libsvm's for two classes
        classes = np.repeat(np.arange(len(counts)), counts)
        weights = sign * machine.dual_coef_, sign * machine.intercept_
        return cls(machine.support_vectors_, classes, *weights, machine.gamma)

    @classmethod
    def fit(cls, points: Values, y: Indices, most_vectors: int, rng: np.random.Generator) -> Self:
        """Up to a quarter of the vectors are landmarks."""
        landmarks = min((most_vectors - y.max() - 1) // 4, _MOST_LANDMARKS)
        most_vectors -= landmarks
        gamma = 1 / (_WIDTH**2 * (float(points.var(axis=0).sum()) or 1.0))
        rows = even_sample(y, MOST_SLOW_ROWS, rng)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            svm = cls.of(SVC(C=C, gamma=gamma, class_weight="balanced").fit(points[rows], y[rows]))
        if len(svm.vectors) > most_vectors:
            svm = svm._reduced_to(even_sample(svm.classes, most_vectors, rng))
        return svm._with_landmarks(points, y, landmarks)

    def _with_landmarks(self, points: Values, y: Indices, count: int) -> Self:
        """Add up to `count` vectors of no weight where rows are far from every vector.

        Novelty goes by the nearest vector, and support vectors alone leave a class's middle bare.
        """
        added = far_apart(points, count, self.vectors)
        classes = np.r_[self.classes, y[added]]
        order = np.argsort(classes, kind="stable")
        return replace(
            self,
            vectors=np.r_[self.vectors, points[added]][order],
            classes=classes[order],
            coefficients=np.pad(self.coefficients, ((0, 0), (0, len(added))))[:, order],
        )

    def section(self, grid: Grid) -> Section:
        places, coefficients = grid.place(self.vectors), self.coefficients
        digits = np.outer(float(BASE) ** np.arange(DIGITS), np.arange(BASE))
        # As fine as can be while no pair's sum can overflow: it has the vectors of two classes.
        heaviest = max(np.bincount(self.classes, np.abs(row)).max() for row in coefficients)
        unit = _KERNEL_ONE / (2 * heaviest + np.abs(self.intercepts).max() or 1.0)
        return {
            "stage": "svm",
            "dimensions": places.shape[1],
            "count": len(places),
            "decision_unit": int(np.clip(round(unit), 1, FAR)),
            "vectors": shorts(np.column_stack([places, self.classes])),
            "factors": ints(_KERNEL_ONE * np.exp(-self.gamma * digits / grid.steps_per_unit**2)),
            "intercepts": ints(BIAS + unit * self.intercepts),
            "coefficients": ints(BIAS + unit * coefficients.T),
        }

    def _kernel(self, rows: Values, columns: Values) -> Values:
        return np.exp(-self.gamma * cdist(rows, columns, "sqeuclidean"))

    def _machines(self) -> Iterator[tuple[Indices, Indices]]:
        """For each pair of classes its vectors, and the row that holds each one's coefficient."""
        for first, second in combinations(range(len(self.coefficients) + 1), 2):
            members = np.flatnonzero((self.classes == first) | (self.classes == second))
            yield members, np.where(self.classes[members] == first, second - 1, first)

    def _reduced_to(self, kept: Indices) -> Self:
        """Nearly the same decision values from some of the vectors, by least squares.

        Support vectors crowd along the boundary, so most can be written in terms of neighbours.
        """
        coefficients = np.zeros((len(self.coefficients), len(kept)))
        intercepts = self.intercepts.copy()
        for pair, (members, rows) in enumerate(self._machines()):
            is_kept = np.isin(members, kept)
            kernel = self._kernel(self.vectors[members], self.vectors[members])
            decisions = kernel @ self.coefficients[rows, members]
            basis = kernel[:, is_kept] - kernel[:, is_kept].mean(axis=0)
            normal = basis.T @ basis + _RIDGE * np.eye(basis.shape[1])
            weights = np.linalg.solve(normal, basis.T @ decisions)
            coefficients[rows[is_kept], np.searchsorted(kept, members[is_kept])] = weights
            intercepts[pair] += np.mean(decisions - kernel[:, is_kept] @ weights)
        vectors, classes = self.vectors[kept], self.classes[kept]
        return type(self)(vectors, classes, coefficients, intercepts, self.gamma)


def add_to_graph(graph: Graph, head: Head, tensors: Tensors) -> None:
    classes, election = head.classes, Election(graph, head, head.vectors, tensors)
    whole = graph.Cast(election.distances, to=INT64)
    kernel: Any = _KERNEL_ONE
    for digit, factors in enumerate(np.array(head.factors, np.int64).reshape(DIGITS, -1)):
        value = graph.Mod(graph.Div(whole, BASE**digit), BASE)
        kernel = graph.Div(graph.Mul(kernel, graph.Gather(factors, value)), _KERNEL_ONE)

    # Div rounds toward 0 where the board rounds down, so each term is lifted by BIAS first.
    weights = np.array(head.coefficients, np.int64).reshape(-1, classes - 1) - BIAS
    weights = np.pad(weights, ((0, classes), (0, 0)))[election.order]
    products = graph.Mul(graph.Unsqueeze(kernel, [2]), weights)
    terms = graph.Div(graph.Add(products, _KERNEL_ONE * BIAS + _KERNEL_ONE // 2), _KERNEL_ONE)
    terms = graph.Sub(graph.Cast(terms, to=DOUBLE), float(BIAS))
    sums = graph.Flatten(election.sum_by_class(terms))

    # leads[i, j] is class i's decision value against j. Against itself it is too large to matter.
    first, second = np.triu_indices(classes, 1)
    slots = np.zeros((classes, classes), np.int64)
    slots[first, second] = first * (classes - 1) + second - 1
    slots[second, first] = second * (classes - 1) + first
    signs, offsets = np.zeros((classes, classes)), np.eye(classes) * FAR
    signs[first, second], signs[second, first] = 1, -1
    intercepts = np.array(head.intercepts, np.int64) - BIAS
    offsets[first, second], offsets[second, first] = intercepts, -intercepts
    both = graph.Add(graph.Gather(sums, slots, axis=1), graph.Gather(sums, slots.T, axis=1))
    leads = graph.Add(graph.Mul(both, signs), offsets)
    wins = graph.Cast(graph.Greater(leads, 0.0), to=DOUBLE)
    tensors.nearest = election.winner(graph.ReduceSum(wins, [2], keepdims=0))
    least_leads = graph.ReduceMin(leads, axes=[2], keepdims=0)
    unit = float(head.decision_unit)
    narrowest = graph.Clip(graph.GatherElements(least_leads, tensors.nearest, axis=1), 0.0, unit)
    tensors.margin_permille = graph.whole_part(graph.Mul(narrowest, 1000.0), unit)
