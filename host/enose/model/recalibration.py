"""Adapting a model to today's sensors with a few labelled sniffs. The mask stays."""

from dataclasses import replace

import numpy as np

from enose.datasets.table import FeatureTable
from enose.model.embedding import fit_scaling
from enose.model.pipeline import Pipeline
from enose.model.scatter import ClassScatter, class_means
from enose.model.stages import Hyperparameters, fit_classifier
from enose.model.training_set import TrainingSet

_NEW_WEIGHT = 3  # of all new rows against all old ones, and of each new row's vote


def adapt(rows: TrainingSet, n_old: int, hyperparameters: Hyperparameters) -> Pipeline:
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
    scatter = ClassScatter.of(scaled[weighted], classes[weighted], hyperparameters.drift)
    embedding = replace(scaling, projection=scatter.projection())
    voters = np.r_[np.repeat(new, _NEW_WEIGHT if len(new) < n_old else 1), old]
    points = scaled[voters] @ np.asarray(embedding.projection)
    return fit_classifier(rows.take(voters), points, embedding, hyperparameters)


def joined(old: TrainingSet, new: FeatureTable) -> TrainingSet:
    """The new rows come last, as one more group."""
    count = len(new.labels)
    return replace(
        old,
        X=np.r_[old.X, new.values],
        y=np.r_[old.y, [old.labels.index(label) for label in new.labels.tolist()]],
        groups=np.r_[old.groups, np.full(count, old.n_groups)],
        recordings=np.arange(len(old) + count),
        amounts=np.r_[old.amounts, TrainingSet.of(new).amounts],
    )
