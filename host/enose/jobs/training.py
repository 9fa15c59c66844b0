"""`train`: fit an `EnoseClassifier`, score it by fitting it in every fold, and write its folder."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from enose.checks import check_choice, check_count, check_positive
from enose.datasets.loading import load_data
from enose.datasets.recording import Dataset
from enose.datasets.table import FeatureTable, sensor_of
from enose.evaluation.folds import make_folds
from enose.evaluation.metrics import measure
from enose.evaluation.novel_classes import leave_classes_out
from enose.evaluation.peers import peer_accuracies
from enose.evaluation.result import SearchTrace
from enose.evaluation.tradeoffs import baseline_accuracy, tradeoffs
from enose.features.families import added_files
from enose.features.plan import SniffPlan
from enose.hardware.budget import board_file_of, memory_budget
from enose.hardware.sensors import heater_mw
from enose.jobs.outcome import Outcome, conclude, save
from enose.jobs.preparation import prepare
from enose.jobs.side_process import beside, shared_out
from enose.model.estimator import EnoseClassifier
from enose.model.folder import check_writable
from enose.model.held_out import hold_out
from enose.model.masks.search_timer import SearchTimer
from enose.model.method import Fit
from enose.model.options import ModelOptions
from enose.model.training_set import Indices, TrainingSet
from enose.terminal import progress

log = logging.getLogger(__name__)


def train(
    data: Any,
    out: str | Path,
    *,
    label_column: str | None = None,
    group_column: str | None = None,
    amount_column: str | None = None,
    amount_unit: str | None = None,
    force: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Select features, fit a model, validate it on held-out data, and write its folder.

    Parameters
    ----------
    data : a dataset folder, a feature table file, a DataFrame, or what `load_data` returned.
    out : the model folder to write.
    label_column, group_column, amount_column : a table's columns, if they have other names than
        `label`, `group` and `amount`. Data with amounts gives a model that says how much, too.
    amount_unit : that of the amounts.
    force : replace a model that is there.
    options : `seed`; `window_s`, to classify windows; `max_seconds` from gas-on to the verdict;
        `validation`, "groups" or "forward"; and the parameters of `EnoseClassifier`.

    Returns
    -------
    What `enose train --json` prints: the fields of `TrainingResult`, and the model's own.
    """
    check_writable(out, force)
    loaded = load_data(data, label_column, group_column, amount_column, amount_unit)
    # A model made in a hurry must not take a finished one's place.
    return save(train_model(loaded, finish_on_interrupt=not force, **options), out, force)


@threadpool_limits.wrap(1, "blas")  # the matrices are small, and the search needs the cores
def train_model(
    data: Dataset | FeatureTable,
    *,
    seed: int = 0,
    window_s: float | None = None,
    max_seconds: float | None = None,
    validation: str = "groups",
    finish_on_interrupt: bool = False,
    **parameters: Any,
) -> Outcome:
    """With `finish_on_interrupt`, the first Ctrl-C ends the searches with their best so far."""
    check_count("seed", seed, least=0)
    check_positive("window_s", window_s, optional=True)
    check_positive("max_seconds", max_seconds, optional=True)
    check_choice("validation", validation, ("groups", "forward"))
    estimator = EnoseClassifier(random_state=seed, **parameters)
    estimator.check_parameters()
    budget = memory_budget(estimator.board)
    prepared = prepare(data, window_s, max_seconds)
    table, plan = prepared.table, prepared.plan
    folds = make_folds(table, validation == "forward", seed)
    log.info("%d rows of %d features, held out by %s", *table.values.shape, folds.held_out)

    one_class = len(np.unique(table.labels)) == 1
    peers = None if one_class else beside(partial(peer_accuracies, table, folds, seed))
    timer = SearchTimer(estimator.time_limit_s, len(folds.splits) + 1)
    with (
        timer.hurried_by_interrupt(finish_on_interrupt),
        progress("Selecting, fitting and validating", len(folds.splits) + 1) as advance,
    ):
        every_row = np.arange(len(table.labels))
        jobs = [
            partial(_fit, estimator, table, rows, plan, timer)
            for rows in (every_row, *(training for training, _ in folds.splits))
        ]
        fits: list[Fit] = []
        for fit in shared_out(jobs) if _can_share(estimator) else (job() for job in jobs):
            which = f"fold {len(fits)}" if fits else "the model"
            log.info("%s has %s", which, ", ".join(fit.pipeline.features))
            fits.append(fit)
            advance()
    final = fits.pop(0)
    held = hold_out(table, folds.splits, [fit.pipeline for fit in fits])
    outcome = conclude(
        prepared, final.data, final.pipeline, measure(table, folds, held), table.amount_unit
    )
    result = outcome.result
    result.options = estimator.get_params() | {"board": os.path.basename(estimator.board)}
    result.options["seed"] = result.options.pop("random_state")
    result.options |= {"window_s": window_s, "max_seconds": max_seconds, "validation": validation}
    result.budget_bytes, result.budget_flash_bytes = budget.ram_bytes, budget.flash_bytes
    result.candidate_features = len(table.names)
    result.search = SearchTrace(final.mask.fitness, final.mask.convergence, final.mask.score)
    times_chosen = Counter(name for fit in fits for name in fit.pipeline.features)
    result.times_chosen = dict.fromkeys(final.pipeline.features, 0) | times_chosen
    result.cut_short = timer.cut_short
    result.heater_mw = _heater_mw(table.names, estimator.board)
    result.strangers_caught, result.novelty_auroc = leave_classes_out(
        table, folds, fits, final.pipeline
    )
    if not one_class and (baselines := prepared.baselines):
        result.baseline_accuracy = baseline_accuracy(baselines, folds)
    # These only inform the report, so a run that is out of time does without.
    if peers and not timer.cut_short:
        result.tradeoffs, result.peers = tradeoffs(table, folds, fits, final), peers()
    return outcome


def _fit(
    estimator: EnoseClassifier,
    table: FeatureTable,
    rows: Indices,
    plan: SniffPlan | None,
    timer: SearchTimer,
) -> Fit:
    return clone(estimator).fit_set(TrainingSet.of(table.rows(rows)), plan, timer).fit_


def _can_share(options: ModelOptions) -> bool:
    """Whether another process may take some fits.

    It has neither this one's clock nor the user's feature files, and the searches by errors use
    every core themselves.
    """
    return not (options.time_limit_s or added_files() or options.searches_by_errors)


def _heater_mw(features: Sequence[str], board: str | os.PathLike[str]) -> dict[str, float]:
    """For every sensor, by its name or the board file. Empty if any is not known."""
    described = board_file_of(board)
    channels = described.channels if described else ()
    parts = {channel.name: channel.sensor for channel in channels}
    powers_mw = {each: heater_mw(parts.get(each) or each) for each in map(sensor_of, features)}
    known_mw = {sensor: power_mw for sensor, power_mw in powers_mw.items() if power_mw is not None}
    return known_mw if known_mw == powers_mw else {}
