"""Fitting the embedding and the classifier to the selected features, within a board's budget."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from enose.errors import EnoseError
from enose.model.budget import Budget, max_vectors
from enose.model.embedding import Embedding, fit_scaling
from enose.model.heads.amount import Amount
from enose.model.heads.knn import Knn
from enose.model.heads.svm import Svm
from enose.model.pipeline import Pipeline
from enose.model.scatter import ClassScatter, count_axes, drift_variance
from enose.model.training_set import TrainingSet, Values


@dataclass(frozen=True)
class Hyperparameters:
    classifier: str  # "knn" or "svm"
    drift: float  # the variance allowed for on each standardised feature
    most_vectors: int
    seed: int

    @classmethod
    def of(cls, rows: TrainingSet, classifier: str, budget: Budget, seed: int) -> Self:
        """For a model of all the columns of `rows`."""
        axes = count_axes(len(rows.features), len(rows.labels))
        room = max_vectors(classifier, rows.features, axes, rows.labels, budget, rows.has_amounts)
        if room < len(rows.labels):
            or_knn = ', or `classifier="knn"`' if classifier == "svm" else ""
            raise EnoseError(
                f"A model of {len(rows.features)} features and {len(rows.labels)} classes does not "
                f"fit the board's {budget.ram_bytes / 1000:g} kB. "
                f"Give fewer classes or a smaller `max_features`{or_knn}."
            )
        return cls(classifier, drift_variance(rows), room, seed)


def fit_stages(rows: TrainingSet, hyperparameters: Hyperparameters) -> Pipeline:
    """Fit the embedding and the classifier to all the columns of `rows`."""
    scaling = fit_scaling(rows)
    scaled = scaling.apply(rows.X)
    projection = ClassScatter.of(scaled, rows.y, hyperparameters.drift).projection(rows.features)
    embedding = replace(scaling, projection=projection)
    return fit_heads(rows, scaled, embedding, hyperparameters)


def fit_heads(
    rows: TrainingSet, scaled: Values, embedding: Embedding, hyperparameters: Hyperparameters
) -> Pipeline:
    """Fit the classifier, and the amounts if there are any. `scaled` are the rows standardised."""
    points = scaled @ np.asarray(embedding.projection)
    head = Knn if hyperparameters.classifier == "knn" else Svm
    rng = np.random.default_rng(hyperparameters.seed)
    classifier = head.fit(points, rows.y, hyperparameters.most_vectors, rng)
    amount = Amount.fit(rows, scaled, points) if rows.has_amounts else None
    return Pipeline(rows.labels, rows.features, embedding, classifier, amount=amount)
