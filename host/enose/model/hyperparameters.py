"""A projection and a classifier with its settings, and fitting them to a board's budget."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from enose.errors import EnoseError
from enose.model.budget import Budget, max_vectors
from enose.model.embedding import (
    LEAST_DRIFT,
    Embedding,
    Projection,
    class_means,
    drift_variance,
    fit_scaling,
    with_projection,
)
from enose.model.heads.knn import Knn
from enose.model.heads.novelty import Novelty
from enose.model.heads.svm import Svm
from enose.model.pipeline import Pipeline
from enose.model.training_set import TrainingSet, Values

_MOST_LANDMARKS = 200
_MOST_VOTERS = 15  # each one costs the board time


@dataclass(frozen=True)
class Hyperparameters:
    projection: Projection
    classifier: Literal["knn", "svm"]
    k: int = 5
    width: float = 1.0

    def drift(self, rows: TrainingSet) -> float:
        return drift_variance(rows) if self.projection == "lda" else LEAST_DRIFT


# The steadiest under drift come first.
CANDIDATES = (
    Hyperparameters("lda", "knn"),
    Hyperparameters("lda", "svm", width=3.0),
    Hyperparameters("whiten", "svm"),
    Hyperparameters("whiten", "svm", width=0.5),
    Hyperparameters("whiten", "knn", k=1),
    Hyperparameters("none", "knn"),
)


def candidates_for(rows: TrainingSet, classifier: str) -> list[Hyperparameters]:
    """A class's repeats within a group lie together, so the steadiest vote reaches beyond them."""
    steadiest, *others = CANDIDATES
    if rows.groups_per_class > 1:
        voters = int(1.5 * np.median(np.bincount(rows.cells)))
        steadiest = replace(steadiest, k=min(max(voters | 1, steadiest.k), _MOST_VOTERS))
    return [
        hyperparameters
        for hyperparameters in (steadiest, *others)
        if classifier in ("auto", hyperparameters.classifier)
    ]


def room_for_vectors(rows: TrainingSet, hyperparameters: Hyperparameters, budget: Budget) -> int:
    dimensions = len(rows.features)
    if hyperparameters.projection == "lda":
        dimensions = min(dimensions, len(rows.labels) - 1)
    return max_vectors(
        hyperparameters.classifier,
        rows.features,
        dimensions,
        rows.labels,
        budget,
        projected=hyperparameters.projection != "none",
    )


def fit_stages(
    rows: TrainingSet,
    hyperparameters: Hyperparameters,
    budget: Budget,
    seed: int,
    landmarks: bool = False,
) -> Pipeline:
    """Fit the embedding and the classifier to all the columns of `rows`."""
    scaling = fit_scaling(rows)
    embedding = with_projection(
        scaling,
        scaling.apply(rows.X),
        rows.y,
        hyperparameters.projection,
        hyperparameters.drift(rows),
    )
    points = embedding.apply(rows.X)
    return fit_classifier(rows, points, embedding, hyperparameters, budget, seed, landmarks)


def fit_classifier(
    rows: TrainingSet,
    points: Values,
    embedding: Embedding,
    hyperparameters: Hyperparameters,
    budget: Budget,
    seed: int,
    landmarks: bool,
) -> Pipeline:
    """Fit the classifier to `points`, which are the rows once embedded."""
    room = room_for_vectors(rows, hyperparameters, budget)
    if room < len(rows.labels):
        or_knn = ', or `classifier="knn"`' if hyperparameters.classifier == "svm" else ""
        raise EnoseError(
            f"A model of {len(rows.features)} features and {len(rows.labels)} classes does not fit "
            f"the board's {budget.ram_bytes / 1000:g} kB. "
            f"Give a smaller `max_features`{or_knn}."
        )
    rng = np.random.default_rng(seed)
    classifier: Knn | Svm
    if hyperparameters.classifier == "knn":
        classifier = Knn.fit(points, rows.y, hyperparameters.k, room, rng)
    else:
        count = min((room - len(rows.labels)) // 4, _MOST_LANDMARKS, len(rows) // 8)
        classifier = Svm.fit(points, rows.y, hyperparameters.width, room - count, rng)
        if landmarks:
            classifier = classifier.with_landmarks(points, rows.y, count)
    novelty = Novelty(class_means(points, rows.y))
    return Pipeline(rows.labels, rows.features, embedding, classifier, novelty=novelty)
