"""A fitted classifier in floating point: what training hands over to be deployed."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Embedding:
    """From the selected features to the space that the classifier measures distance in."""

    log_knee: NDArray[np.float64]  # where above 0, x becomes sign(x) * log(1 + |x| / knee)
    centre: NDArray[np.float64]
    scale: NDArray[np.float64]
    projection: NDArray[np.float64] | None = None  # features x dimensions

    def apply(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        logged = self.log_knee > 0
        knee = np.where(logged, self.log_knee, 1.0)
        warped = np.where(logged, np.sign(values) * np.log1p(np.abs(values) / knee), values)
        standard = (warped - self.centre) / self.scale
        return standard if self.projection is None else standard @ self.projection


@dataclass(frozen=True)
class Knn:
    """One vote for each of the k nearest prototypes."""

    prototypes: NDArray[np.float64]  # embedded
    classes: NDArray[np.int64]
    k: int


@dataclass(frozen=True)
class Svm:
    """One-against-one RBF machines, laid out as in libsvm whatever the number of classes.

    The machine for classes i < j votes for i where its decision value is above 0.
    """

    vectors: NDArray[np.float64]  # embedded, ordered by class
    vectors_per_class: NDArray[np.int64]
    coefficients: NDArray[np.float64]  # (classes - 1) x vectors
    intercepts: NDArray[np.float64]  # one for each pair: (0, 1), (0, 2) ... (1, 2) ...
    gamma: float


@dataclass(frozen=True)
class Fitted:
    features: tuple[str, ...]
    labels: tuple[str, ...]  # class i has labels[i]
    embedding: Embedding
    classifier: Knn | Svm
    # Of each class, embedded. They stretch a row's distance to the nearest vector.
    centres: NDArray[np.float64] | None = None
    # A row is `unknown` when that distance is over this.
    unknown_distance: float = np.inf
    # The confidence at evenly spaced margins from 0 to 1, to be joined by straight lines.
    confidence_curve: tuple[float, ...] = (0.5, 1.0)
