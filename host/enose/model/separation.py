"""A fitness for features that survive drift: how far apart they keep the classes."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtri

from enose.model.embedding import UNSEEN_DRIFT, class_means, class_scatter
from enose.model.training_set import Indices, Values
from enose.selection.base import Problem
from enose.selection.fitness import Scores
from enose.selection.selectors import ARGWOSelector

_LEAST_GAIN = 0.002  # of the score, for a feature to be worth computing


class SeparationFitness:
    """The mean over pairs of classes of 1 / (1 + d^2 / 4), d being their Mahalanobis distance.

    That bounds a pair's error under any distribution with these means and this scatter. The
    scatter takes in the differences between groups, and `drift` more on every feature. Unlike an
    error count it keeps falling once the training data is sorted, and so rewards a safety margin.
    """

    def __init__(self, values: Values, classes: Indices, drift: float) -> None:
        self.n_features = values.shape[1]
        means, self._within = class_scatter(values, classes, drift)
        self._means = np.ascontiguousarray(means.T)
        self._pairs = np.triu_indices(len(means), 1)
        # A feature must gain more than the luckiest of this many useless ones would.
        freedom = len(means) - 1
        luck = chdtri(freedom, 1 / (self.n_features + 1)) / freedom / len(values)
        # Where nearly every feature tells the classes apart, there is little luck to guard against.
        luck *= float(np.median(np.diag(self._within) - drift))
        self.feature_cost = max(luck, _LEAST_GAIN)

    def scores(
        self,
        masks: ArrayLike,
        bound: ArrayLike = math.inf,
        best: int | None = None,
        *,
        best_of_batch: bool = False,
        deadline_s: float = math.inf,
    ) -> Scores:
        """As `Fitness.scores`. A mask costs microseconds, so none is stopped early."""
        masks = np.atleast_2d(np.asarray(masks, np.bool_))
        sizes = np.count_nonzero(masks, axis=1)
        scores = np.full(len(masks), np.inf)
        for size in np.unique(sizes[sizes > 0]):
            kept = np.nonzero(masks[sizes == size])[1].reshape(-1, size)
            bounds = self._error_bounds(kept)
            scores[sizes == size] = -np.expm1((1 + self.feature_cost) ** size * np.log1p(-bounds))
        wanted = (scores <= np.asarray(bound)) | (
            best_of_batch & (scores == scores.min(initial=np.inf))
        )
        return np.where(wanted, scores, np.inf)

    def _error_bounds(self, kept: Indices) -> Scores:
        means = self._means[kept]
        within = self._within[kept[:, :, None], kept[:, None, :]]
        products = means.transpose(0, 2, 1) @ np.linalg.solve(within, means)
        first, second = self._pairs
        squares = products[:, first, first] + products[:, second, second]
        squares -= 2 * products[:, first, second]
        return np.mean(1 / (1 + np.maximum(squares, 1e-9) / 4), axis=1)


@dataclass(kw_only=True, repr=False, eq=False)
class SeparationSelector(ARGWOSelector):
    """ARGWO and its polish under `SeparationFitness`."""

    drift: float = UNSEEN_DRIFT

    def _fitness(self, problem: Problem) -> SeparationFitness:
        return SeparationFitness(problem.values, problem.classes, self.drift)


def most_telling(scaled: Values, classes: Indices, count: int) -> Indices:
    """The `count` standardised columns whose class means differ most, in their order."""
    return np.sort(np.argsort(-class_means(scaled, classes).var(axis=0), kind="stable")[:count])
