"""A recalibrated model, calibrated and scored on rows that are held out from it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from enose.datasets.table import FeatureTable
from enose.errors import EnoseError
from enose.evaluation.folds import Folds, make_folds
from enose.evaluation.metrics import measure
from enose.evaluation.result import Metrics
from enose.model.held_out import HeldOut, hold_out
from enose.model.label_check import namesake
from enose.model.method import calibrated
from enose.model.pipeline import Pipeline
from enose.model.recalibration import Adapted
from enose.model.stages import Hyperparameters
from enose.model.training_set import MOST_SLOW_ROWS, Indices, TrainingSet
from enose.selection.splits import even_sample


@dataclass(frozen=True)
class Recalibrated:
    pipeline: Pipeline
    rows: TrainingSet  # where they lie today, for the next recalibration to start from
    metrics: Metrics
    namesakes: dict[str, str]  # for an added class, another that it can't be told from


@dataclass(frozen=True)
class _Validation:
    folds: Folds
    pipelines: list[Pipeline]
    held: HeldOut

    @classmethod
    def of(cls, table: FeatureTable, fit: Callable[[Indices], Pipeline], seed: int) -> Self | None:
        """`fit` takes the rows of `table` that a fold trains on. None if there are too few."""
        try:
            folds = make_folds(
                table, False, seed, least_classes=1
            )  # `fit` has other rows for the rest
        except EnoseError:
            return None
        pipelines = [fit(training) for training, _ in folds.splits]
        return cls(folds, pipelines, hold_out(table, folds.splits, pipelines))


def recalibrated(
    old: TrainingSet,
    new: FeatureTable,
    replaced: Collection[str],
    hyperparameters: Hyperparameters,
    unknown_share: float | None,
) -> Recalibrated:
    """Adapt to the `new` rows. The old ones hold nothing of use from the `replaced` sensors.

    The limit for `unknown` is set as in training, from every row as it is held out: the old groups
    show what a new day does. The confidence and the amounts' interval are those of the new rows.
    """
    adapted = Adapted.of(old, TrainingSet.of(new), replaced)
    rows, some_old = adapted.rows, even_sample(old.y, MOST_SLOW_ROWS, np.random.default_rng(0))

    def fit_to_new(training: Indices) -> Pipeline:
        return Adapted.of(old, TrainingSet.of(new.rows(training)), replaced).fit(hyperparameters)

    def fit_to_old(training: Indices) -> Pipeline:
        return adapted.with_only(some_old[training]).fit(hyperparameters)

    today = _Validation.of(new, fit_to_new, hyperparameters.seed)
    before = _Validation.of(rows.as_table().rows(some_old), fit_to_old, hyperparameters.seed)

    # The classes now lie where the new rows do, so only those groups vouch for the places.
    g = TrainingSet.of(new).groups_per_class if len(new.labels) else rows.groups_per_class

    def finished(pipeline: Pipeline, without_fold: int | None = None) -> Pipeline:
        of_today = today.held.without_fold(without_fold) if today else HeldOut()
        of_all = HeldOut.joined([before.held, of_today]) if before else of_today
        by_all = calibrated(pipeline, of_all, unknown_share, g)
        by_today = calibrated(by_all, of_today, unknown_share, g)
        return replace(by_today, novelty=by_all.novelty)

    metrics, namesakes = Metrics(), {}
    if today:  # one sniff a class is enough to adapt, though not to validate
        truth, nearest = today.held.truth, today.held.nearest
        added = sorted({*rows.labels} - {*old.labels})
        namesakes = {label: other for label in added if (other := namesake(label, truth, nearest))}
        pipelines = [finished(each, fold) for fold, each in enumerate(today.pipelines)]
        metrics = measure(new, today.folds, hold_out(new, today.folds.splits, pipelines))
    pipeline = finished(adapted.fit(hyperparameters))
    return Recalibrated(pipeline, rows, metrics, namesakes)
