"""Adapting a model to today's sensors with a few labelled sniffs. The mask stays."""

from dataclasses import replace

import numpy as np

from enose.datasets.table import FeatureTable
from enose.model.budget import Budget
from enose.model.embedding import class_means, class_scatter, fit_scaling, with_projection
from enose.model.hyperparameters import Hyperparameters, fit_classifier, room_for_vectors
from enose.model.pipeline import Pipeline
from enose.model.training_set import TrainingSet
from enose.selection.splits import even_sample

_DRIFT = 0.01  # little, since the new sniffs show where the sensors are now
_DRIFT_TO_COME = 0.05  # for `unknown`, which must still hold in the days after
_REACH = 3.5  # the limit for `unknown`, in radii of a class
_NEW_WEIGHT = 3  # of all new rows against all old ones, and of each new row's vote


def adapt(
    rows: TrainingSet, n_old: int, hyperparameters: Hyperparameters, budget: Budget, seed: int
) -> Pipeline:
    """Move each class's first `n_old` rows to where its later ones are, and refit on both.

    The old rows know a class's shape, such as how it changes with concentration; the new ones
    know its place. A class with no new row moves as the others do on average.
    """
    old, new = np.arange(n_old), np.arange(n_old, len(rows))
    classes = rows.y
    scaling = fit_scaling(rows.take(old))
    scaled = scaling.apply(rows.X)
    seen, among_seen, counts = np.unique(classes[new], return_inverse=True, return_counts=True)
    moves = class_means(scaled[new], among_seen) - class_means(scaled[old], classes[old])[seen]
    shifts = np.tile(moves.mean(axis=0), (len(rows.labels), 1))
    shifts[seen] += (counts / (counts + 0.5))[:, None] * (moves - shifts[seen])
    scaled[old] += shifts[classes[old]]

    weighted = np.r_[old, np.repeat(new, max(1, round(_NEW_WEIGHT * n_old / len(new))))]
    embedding = with_projection(scaling, scaled[weighted], classes[weighted], "lda", _DRIFT)
    # For `unknown`, a class has unit spread with the drift to come, which few new rows understate.
    projection = np.asarray(embedding.projection)
    within = class_scatter(scaled, classes, _DRIFT_TO_COME)[1]
    projection = projection / np.sqrt(np.diag(projection.T @ within @ projection).mean())
    embedding = replace(embedding, projection=projection)
    voters = np.repeat(new, _NEW_WEIGHT if len(new) < n_old else 1)
    if hyperparameters.classifier == "knn":
        room = max(room_for_vectors(rows, hyperparameters, budget) - len(voters), len(rows.labels))
        old = even_sample(classes[old], room, np.random.default_rng(seed))
    voters = np.r_[voters, old]
    points = scaled[voters] @ projection
    pipeline = fit_classifier(
        rows.take(voters), points, embedding, hyperparameters, budget, seed, True
    )
    limit = _REACH * points.shape[1] ** 0.5
    return replace(pipeline, novelty=replace(pipeline.novelty, limit=limit))


def joined(old: TrainingSet, new: FeatureTable) -> TrainingSet:
    """The new rows come last, as one more group."""
    count = len(new.labels)
    return replace(
        old,
        X=np.r_[old.X, new.values],
        y=np.r_[old.y, [old.labels.index(label) for label in new.labels.tolist()]],
        groups=np.r_[old.groups, np.full(count, old.n_groups)],
        recordings=np.arange(len(old) + count),
    )
