"""Fitting the embedding and the classifier to the selected features, within a board's budget."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from enose.errors import EnoseError
from enose.model.axes import Axes
from enose.model.deployment.budget import Budget, max_vectors
from enose.model.embedding import Embedding, fit_scaling
from enose.model.heads.amount import Amount
from enose.model.heads.knn import Knn
from enose.model.heads.novelty import Novelty
from enose.model.heads.svm import Svm
from enose.model.pipeline import Pipeline
from enose.model.scatter import ClassScatter, drift_variance
from enose.model.training_set import TrainingSet, Values


@dataclass(frozen=True)
class Hyperparameters:
    classifier: str  # "knn" or "svm"
    drift: float  # the variance allowed for on each standardised feature
    most_vectors: int
    seed: int
    by_shape: bool = False  # the classes differ in more than their means

    @classmethod
    def of(
        cls, rows: TrainingSet, classifier: str, budget: Budget, seed: int, by_shape: bool = False
    ) -> Self:
        """For a model of all the columns of `rows`."""
        axes = Axes.of(len(rows.features), len(rows.labels), by_shape)
        room = max_vectors(classifier, rows.features, axes, rows.labels, budget, rows.has_amounts)
        if room < len(rows.labels):
            or_knn = ', or `classifier="knn"`' if classifier == "svm" else ""
            raise EnoseError(
                f"A model of {len(rows.features)} features and {len(rows.labels)} classes does not "
                f"fit the board's {budget.ram_bytes / 1000:g} kB. "
                f"Give fewer classes or a smaller `max_features`{or_knn}."
            )
        return cls(classifier, drift_variance(rows), room, seed, by_shape)


def fit_stages(rows: TrainingSet, hyperparameters: Hyperparameters) -> Pipeline:
    """Fit the embedding and the classifier to all the columns of `rows`."""
    scaling = fit_scaling(rows)
    scaled = scaling.apply(rows.X)
    scatter = ClassScatter.of(scaled, rows.y, hyperparameters.drift)
    return fit_heads(rows, scaled, scaling, scatter, hyperparameters)


def fit_heads(
    rows: TrainingSet,
    scaled: Values,
    scaling: Embedding,
    scatter: ClassScatter,
    hyperparameters: Hyperparameters,
) -> Pipeline:
    """Project as `scatter` says, and fit the heads. `scaled` are the rows after `scaling`."""
    axes = Axes.of(len(rows.features), len(rows.labels), hyperparameters.by_shape)
    # Beyond the classifier's axes, novelty is measured from 0. So the classes are centred there.
    middle = scatter.means.mean(axis=0)
    projection, scaled = scatter.projection(rows.features, axes.total), scaled - middle
    centre = scaling.centre + middle * scaling.scale
    embedding, points = replace(scaling, centre=centre, projection=projection), scaled @ projection
    head = Knn if hyperparameters.classifier == "knn" else Svm
    rng = np.random.default_rng(hyperparameters.seed)
    classifier = head.fit(points[:, : axes.classifier], rows.y, hyperparameters.most_vectors, rng)
    amount = Amount.fit(rows, scaled, projection[:, : axes.amount]) if rows.has_amounts else None
    novelty = Novelty(residual_axes=axes.total - axes.classifier)
    return Pipeline(rows.labels, rows.features, embedding, classifier, None, novelty, amount)
