"""`recalibrate`: adapt a stored model to today's sensors with a few labelled sniffs."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from enose.datasets.loading import load_data
from enose.datasets.recording import Dataset
from enose.datasets.table import FeatureTable
from enose.datasets.wording import listed
from enose.errors import EnoseError
from enose.evaluation.folds import make_folds
from enose.evaluation.metrics import measure, shown
from enose.evaluation.result import Metrics
from enose.evaluation.validation import hold_out
from enose.features.extraction import columns_of
from enose.jobs.describing import result_of
from enose.jobs.outcome import Outcome, conclude, save, stored_training_set
from enose.jobs.preparation import Prepared, from_recordings, missing_values, without_rows
from enose.model.budget import Budget
from enose.model.deployed import DeployedModel
from enose.model.folder import ROWS_FILE, StoredModel, check_writable, read_model
from enose.model.inner_validation import InnerVerdicts
from enose.model.method import calibrated
from enose.model.pipeline import Pipeline
from enose.model.recalibration import adapt, joined
from enose.model.stages import Hyperparameters


def recalibrate(
    model: str | Path,
    data: Any,
    out: str | Path,
    *,
    label_column: str | None = None,
    group_column: str | None = None,
    force: bool = False,
) -> dict[str, Any]:
    """Adapt a model to a few new labelled sniffs, keeping its features."""
    stored = read_model(model)
    if ROWS_FILE not in stored.manifest.sha256:
        raise EnoseError(f"{model} has no {ROWS_FILE}. Give a model that `enose train` made.")
    check_writable(out, force)
    return save(recalibrate_model(stored, load_data(data, label_column, group_column)), out, force)


@threadpool_limits.wrap(1, "blas")
def recalibrate_model(stored: StoredModel, data: Dataset | FeatureTable) -> Outcome:
    model, old, before = stored.deployed, stored_training_set(stored), result_of(stored)
    prepared = _prepare(model, data)
    table, seed = prepared.table, before.options["seed"]
    budget = Budget(before.budget_bytes, model.plan)
    hyperparameters = Hyperparameters.of(joined(old, table), model.kind, budget, seed)

    def fit(new: FeatureTable) -> Pipeline:
        return adapt(joined(old, new), len(old), hyperparameters)

    share, metrics = before.options["unknown_share"], Metrics()
    try:
        folds = make_folds(table, False, seed)
    except EnoseError:  # one sniff a class is enough to adapt, though not to validate
        pipeline = calibrated(fit(table), InnerVerdicts(), share, groups_per_class=1)
    else:
        held = hold_out(table, folds.splits, [fit(table.rows(rows)) for rows, _ in folds.splits])
        of_folds = InnerVerdicts(held.right, held.margin, held.novelty)
        pipeline = calibrated(fit(table), of_folds, share, groups_per_class=1)
        metrics = measure(
            table, folds, replace(held, unknown=held.novelty > pipeline.novelty.limit)
        )

    outcome = conclude(prepared, joined(old, table), pipeline, metrics)
    verdicts, result = model.classify(table.values), outcome.result
    right = np.array(model.labels)[verdicts.nearest] == table.labels
    result.options, result.budget_bytes = before.options, before.budget_bytes
    result.heater_mw, result.projection = before.heater_mw, "lda"
    result.simulated |= before.simulated
    result.recalibrated_from = model.model_id
    result.shown_before, result.accuracy_before = (
        shown(right, verdicts.unknown),
        float(right.mean()),
    )
    return outcome


def _prepare(model: DeployedModel, data: Dataset | FeatureTable) -> Prepared:
    if isinstance(data, FeatureTable):
        values = data.values[:, columns_of(data.names, model.features, "feature")]
        prepared = Prepared(replace(data, values=values, names=model.features), plan=model.plan)
    elif model.plan is None:
        raise EnoseError("This model was trained on a feature table. Give a table like that one.")
    else:
        prepared = from_recordings(data, model.plan, model.features)
    prepared = without_rows(prepared, missing_values(prepared.table).sum(axis=1) > 0)
    if novel := sorted(set(prepared.table.labels.tolist()) - set(model.labels)):
        raise EnoseError(
            f"The model does not know {listed(novel)}. It knows {listed(model.labels)}. "
            "Mend the label with `enose recordings`, or add a new smell with `enose train`."
        )
    return prepared
