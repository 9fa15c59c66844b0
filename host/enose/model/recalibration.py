"""Adapting a model to today's sensors with a few labelled sniffs. The mask stays."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from enose.model.embedding import Embedding, fit_scaling
from enose.model.pipeline import Pipeline
from enose.model.scatter import ClassScatter
from enose.model.stages import Hyperparameters, fit_heads
from enose.model.training_set import Indices, TrainingSet, Values

_NEW_WEIGHT = 3  # of all new rows against all old ones, and of each new row's vote


class Adapted(NamedTuple):
    pipeline: Pipeline
    rows: TrainingSet  # where they lie today, for the next recalibration to start from


def adapt(rows: TrainingSet, n_old: int, hyperparameters: Hyperparameters) -> Adapted:
    """Move each class's first `n_old` rows to where its later ones are, and refit on both.

    The old rows know a class's shape, such as how it changes with concentration; the new ones
    know its place. A class with no new row moves as the others do on average.
    """
    old, new = np.arange(n_old), np.arange(n_old, len(rows))
    scaling = fit_scaling(rows.take(old) if n_old >= len(new) else rows)
    scaled = scaling.apply(rows.X)
    moves, counts = np.zeros((len(rows.labels), scaled.shape[1])), np.zeros(len(rows.labels))
    for number in np.intersect1d(rows.y[old], rows.y[new]):
        before, today = (part[rows.y[part] == number] for part in (old, new))
        expected = _expected(scaled[before], rows.amounts[before], rows.amounts[today])
        moves[number], counts[number] = (scaled[today] - expected).mean(axis=0), len(today)
    usual = moves.sum(axis=0) / max(np.count_nonzero(counts), 1)
    scaled[old] += (usual + (counts / (counts + 0.5))[:, None] * (moves - usual))[rows.y[old]]
    if counts.any():
        rows = replace(rows, X=np.r_[_unscaled(scaled[old], scaling), rows.X[new]])

    weighted = np.r_[old, np.repeat(new, max(1, round(_NEW_WEIGHT * n_old / max(len(new), 1))))]
    scatter = ClassScatter.of(scaled[weighted], rows.y[weighted], hyperparameters.drift)
    voters = np.r_[np.repeat(new, _NEW_WEIGHT if len(new) < n_old else 1), old]
    pipeline = fit_heads(rows.take(voters), scaled[voters], scaling, scatter, hyperparameters)
    return Adapted(pipeline, rows)


def _unscaled(scaled: Values, scaling: Embedding) -> Values:
    values, logged = scaled * scaling.scale + scaling.centre, scaling.log_knee > 0
    logs = values[:, logged]
    values[:, logged] = np.sign(logs) * np.expm1(np.abs(logs)) * scaling.log_knee[logged]
    return values


def not_among(old: TrainingSet, X: Values) -> TrainingSet:
    """Without the rows that come again in `X`, which would count twice, and be their own test."""
    again = {row.tobytes() for row in X}
    return old.take(np.flatnonzero([row.tobytes() not in again for row in old.X]))


def _expected(scaled: Values, amounts: Values, at: Values) -> Values:
    """Where a class's rows lay at these amounts, so that strength does not pass as drift."""
    expected, known = np.tile(scaled.mean(axis=0), (len(at), 1)), np.isfinite(amounts)
    if known.any() and np.isfinite(at).any():
        # Sensors follow a power of the amount, so a parabola in its root fits over a wide range.
        roots = (np.cbrt(each[np.isfinite(each)]) for each in (amounts, at))
        degree = min(2, len(np.unique(amounts[known])) - 1)
        terms, wanted = (np.vander(each, degree + 1) for each in roots)
        expected[np.isfinite(at)] = wanted @ np.linalg.lstsq(terms, scaled[known])[0]
    return expected


def joined(old: TrainingSet, new: TrainingSet, replaced: Indices) -> TrainingSet:
    """The new rows come last, as one more group. They may bring new classes.

    What old rows held in the `replaced` columns is void, so they borrow from new ones.
    """
    labels = np.r_[np.array(old.labels, object)[old.y], np.array(new.labels, object)[new.y]]
    X = np.r_[old.X, new.X]
    for number, label in enumerate(new.labels if len(replaced) else ()):
        borrowers, lenders = np.flatnonzero(labels[: len(old)] == label), new.X[new.y == number]
        X[np.ix_(borrowers, replaced)] = lenders[np.arange(len(borrowers)) % len(lenders)][
            :, replaced
        ]
    groups = np.r_[old.groups, np.full(len(new), old.groups.max(initial=-1) + 1)]
    return TrainingSet.from_arrays(
        X, new.features, labels, groups, None, np.r_[old.amounts, new.amounts]
    )
