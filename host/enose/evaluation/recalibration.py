"""A recalibrated model, calibrated and scored on rows that are held out from it."""

from collections.abc import Collection
from dataclasses import dataclass, replace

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
from enose.model.training_set import MOST_SLOW_ROWS, TrainingSet


@dataclass(frozen=True)
class Recalibrated:
    pipeline: Pipeline
    rows: TrainingSet  # where they lie today, for the next recalibration to start from
    metrics: Metrics
    namesakes: dict[str, str]  # for an added class, another that it can't be told from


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
    today, seed = TrainingSet.of(new), hyperparameters.seed
    adapted, folds = Adapted.of(old, today, replaced), _folds(new, seed)
    splits = folds.splits if folds else []
    pipelines = [
        Adapted.of(old, TrainingSet.of(new.rows(training)), replaced).fit(hyperparameters)
        for training, _ in splits
    ]
    held_new = hold_out(new, splits, pipelines)
    held_old = _held_out_old(old.at_most(MOST_SLOW_ROWS, 0), today, replaced, hyperparameters)

    def finished(pipeline: Pipeline, of_today: HeldOut) -> Pipeline:
        g = adapted.rows.groups_per_class
        by_all = calibrated(pipeline, HeldOut.joined([held_old, of_today]), unknown_share, g)
        return replace(calibrated(by_all, of_today, unknown_share, g), novelty=by_all.novelty)

    metrics, namesakes = Metrics(), {}
    if folds:  # one sniff a class is enough to adapt, though not to validate
        for label in sorted({*today.labels} - {*old.labels}):
            if other := namesake(label, held_new.truth, held_new.nearest):
                namesakes[label] = other
        pipelines = [finished(each, held_new.without_fold(n)) for n, each in enumerate(pipelines)]
        metrics = measure(new, folds, hold_out(new, splits, pipelines))
    pipeline = finished(adapted.fit(hyperparameters), held_new)
    return Recalibrated(pipeline, adapted.rows, metrics, namesakes)


def _held_out_old(
    old: TrainingSet, new: TrainingSet, replaced: Collection[str], hyperparameters: Hyperparameters
) -> HeldOut:
    """Each fold's rows move to today as the others must, and so stand for a later day."""
    folds, parts = _folds(old.as_table(), hyperparameters.seed), []
    for training, test in folds.splits if folds else ():
        adapted = Adapted.of(old, new, replaced, held_out=test)
        pipeline = adapted.with_only(training).fit(hyperparameters)
        parts.append(hold_out(adapted.rows.as_table(), [(training, test)], [pipeline]))
    held = HeldOut.joined(parts)
    # A later day will be measured from today, which has drifted too, and not from a mean of days.
    return held._replace(novelty=np.sqrt(2) * held.novelty) if len(new) else held


def _folds(table: FeatureTable, seed: int) -> Folds | None:
    """None if there are too few rows. One class will do, since a fit has others for the rest."""
    try:
        return make_folds(table, False, seed, least_classes=1)
    except EnoseError:
        return None
