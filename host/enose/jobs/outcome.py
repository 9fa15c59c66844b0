"""Where training and recalibration end: a model, what is known of it, and its folder."""

import io
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from enose.backends.agreement import export_model
from enose.evaluation.result import Metrics, TrainingResult
from enose.jobs.describing import describe_model
from enose.jobs.preparation import Prepared
from enose.model.deployed import DeployedModel
from enose.model.folder import ROWS_FILE, StoredModel
from enose.model.pipeline import Pipeline, deploy
from enose.model.training_set import TrainingSet
from enose.report.model_report import model_report

_MOST_STORED_ROWS = 20_000


@dataclass(frozen=True)
class Outcome:
    deployed: DeployedModel
    result: TrainingResult
    data: TrainingSet  # what it was fitted to, in its own features
    prepared: Prepared


def conclude(
    prepared: Prepared, data: TrainingSet, pipeline: Pipeline, metrics: Metrics
) -> Outcome:
    """Deploy the model, and describe its data beside its metrics."""
    table = prepared.table
    groups = np.zeros(len(table.labels)) if table.groups is None else table.groups
    result = TrainingResult(
        **msgspec.structs.asdict(metrics),
        rows=len(table.labels),
        groups=len(np.unique(groups)),
        single_group_labels=[
            label
            for label in np.unique(table.labels).tolist()
            if len(np.unique(groups[table.labels == label])) == 1
        ],
        simulated=bool(prepared.dataset and prepared.dataset.simulated),
        left_out=list(prepared.left_out),
        logged_features=np.array(pipeline.features)[pipeline.embedding.log_knee > 0].tolist(),
    )
    return Outcome(deploy(pipeline, prepared.plan, prepared.baseline_range), result, data, prepared)


def save(outcome: Outcome, out: str | Path, force: bool) -> dict[str, Any]:
    """Write the model folder, and describe it."""
    data, content = outcome.data.at_most(_MOST_STORED_ROWS, seed=0), io.BytesIO()
    np.savez(content, values=data.X, classes=data.y, groups=data.groups)
    report = partial(model_report, outcome.deployed, outcome.result, outcome.prepared.dataset)
    details, files = msgspec.to_builtins(outcome.result), {ROWS_FILE: content.getvalue()}
    export_model(out, outcome.deployed, outcome.data.X, details, files, force, report)
    return describe_model(out)


def stored_training_set(model: StoredModel) -> TrainingSet:
    with np.load(io.BytesIO(model.read_file(ROWS_FILE)), allow_pickle=False) as arrays:
        X, y, groups = (arrays[name] for name in ("values", "classes", "groups"))
    deployed = model.deployed
    recordings, amounts = np.arange(len(X)), np.full(len(X), np.nan)
    return TrainingSet(X, deployed.features, deployed.labels, y, groups, recordings, amounts)
