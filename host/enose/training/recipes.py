"""A recipe is a projection and a classifier with its settings. It is fitted to a board's budget."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from enose.errors import EnoseError
from enose.export.budget import max_vectors
from enose.export.fitted import Embedding, Fitted, Knn, Svm
from enose.features.plan import SniffPlan
from enose.training.classifiers import fit_knn, fit_svm, with_landmarks
from enose.training.embedding import (
    LEAST_DRIFT,
    Projection,
    class_means,
    drift_variance,
    fit_scaling,
    with_projection,
)
from enose.training.rows import Rows, Values

_MOST_LANDMARKS = 200
_MOST_VOTERS = 15  # each one costs the board time


@dataclass(frozen=True)
class Target:
    """The board that a model is for."""

    budget_bytes: int
    plan: SniffPlan | None = None


@dataclass(frozen=True)
class Recipe:
    projection: Projection
    classifier: Literal["knn", "svm"]
    k: int = 5
    width: float = 1.0

    def drift(self, rows: Rows) -> float:
        return drift_variance(rows) if self.projection == "lda" else LEAST_DRIFT


# The steadiest under drift come first.
RECIPES = (
    Recipe("lda", "knn"),
    Recipe("lda", "svm", width=3.0),
    Recipe("whiten", "svm"),
    Recipe("whiten", "svm", width=0.5),
    Recipe("whiten", "knn", k=1),
    Recipe("none", "knn"),
)


def recipes_for(rows: Rows, classifier: str) -> list[Recipe]:
    """A class's repeats within a group lie together, so the steadiest vote reaches beyond them."""
    steadiest, *others = RECIPES
    if rows.groups_per_class > 1:
        voters = int(1.5 * np.median(np.bincount(rows.cells)))
        steadiest = replace(steadiest, k=min(max(voters | 1, steadiest.k), _MOST_VOTERS))
    return [recipe for recipe in (steadiest, *others) if classifier in ("auto", recipe.classifier)]


def room_for_vectors(rows: Rows, recipe: Recipe, target: Target) -> int:
    dimensions = len(rows.features)
    if recipe.projection == "lda":
        dimensions = min(dimensions, len(rows.labels) - 1)
    return max_vectors(
        recipe.classifier,
        rows.features,
        dimensions,
        len(rows.labels),
        target.plan,
        target.budget_bytes,
        projected=recipe.projection != "none",
    )


def fit_recipe(
    rows: Rows, recipe: Recipe, target: Target, seed: int, landmarks: bool = False
) -> Fitted:
    """Fit the embedding and the classifier to all the columns of `rows`."""
    scaling = fit_scaling(rows)
    embedding = with_projection(
        scaling, scaling.apply(rows.values), rows.classes, recipe.projection, recipe.drift(rows)
    )
    points = embedding.apply(rows.values)
    return fit_classifier(rows, points, embedding, recipe, target, seed, landmarks)


def fit_classifier(
    rows: Rows,
    points: Values,
    embedding: Embedding,
    recipe: Recipe,
    target: Target,
    seed: int,
    landmarks: bool,
) -> Fitted:
    """Fit the classifier to `points`, which are the rows once embedded."""
    room = room_for_vectors(rows, recipe, target)
    if room < len(rows.labels):
        or_knn = ", or --classifier knn" if recipe.classifier == "svm" else ""
        raise EnoseError(
            f"A model of {len(rows.features)} features and {len(rows.labels)} classes does not fit "
            f"the board's {target.budget_bytes / 1000:g} kB. "
            f"Give a smaller --max-features{or_knn}."
        )
    rng = np.random.default_rng(seed)
    classifier: Knn | Svm
    if recipe.classifier == "knn":
        classifier = fit_knn(points, rows.classes, recipe.k, room, rng)
    else:
        count = min((room - len(rows.labels)) // 4, _MOST_LANDMARKS, len(rows) // 8)
        classifier = fit_svm(points, rows.classes, recipe.width, room - count, rng)
        if landmarks:
            classifier = with_landmarks(classifier, points, rows.classes, count)
    return Fitted(
        rows.features, rows.labels, embedding, classifier, class_means(points, rows.classes)
    )
