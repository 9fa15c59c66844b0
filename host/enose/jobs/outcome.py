"""Where training and recalibration end: a model, what is known of it, and its folder."""

import hashlib
import io
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from enose.backends.agreement import Agreement, export_model
from enose.backends.onnx import graph_bytes
from enose.datasets.table import FeatureTable
from enose.evaluation.result import Metrics, TrainingResult
from enose.jobs.describing import describe_model
from enose.jobs.preparation import Prepared
from enose.jobs.side_process import beside
from enose.model.deployment.deployed import DeployedModel
from enose.model.folder import ROWS_FILE, StoredModel
from enose.model.pipeline import Pipeline, deploy
from enose.model.training_set import TrainingSet
from enose.report.model_report import Images, data_drawing, draw_result, model_report

_MOST_STORED_ROWS = 20_000


@dataclass(frozen=True)
class Outcome:
    deployed: DeployedModel
    result: TrainingResult
    data: TrainingSet  # what it was fitted to, in its own features
    images: Callable[[], Images]  # of those rows, which may still be being drawn


def conclude(
    prepared: Prepared, data: TrainingSet, pipeline: Pipeline, metrics: Metrics, amount_unit: str
) -> Outcome:
    """Deploy the model, and describe its data beside its metrics."""
    table = prepared.table
    groups = np.zeros(len(table.labels)) if table.groups is None else table.groups
    if pipeline.amount:
        pipeline = replace(pipeline, amount=replace(pipeline.amount, unit=amount_unit))
    result = TrainingResult(
        **msgspec.structs.asdict(metrics),
        enose_version=metadata.version("enose"),
        data_sha256=_sha256(table),
        amount_unit=amount_unit,
        rows=len(table.labels),
        groups=len(np.unique(groups)),
        single_group_labels=[
            label
            for label in np.unique(table.labels).tolist()
            if len(np.unique(groups[table.labels == label])) == 1
        ],
        simulated=bool(prepared.dataset and prepared.dataset.simulated),
        left_out=list(prepared.left_out),
        novelty_limit=float(np.min(pipeline.novelty.limits)),
        logged_features=np.array(pipeline.features)[pipeline.embedding.log_knee > 0].tolist(),
    )
    model = deploy(pipeline, prepared.plan)
    graph = beside(partial(graph_bytes, model))
    images = beside(data_drawing(model, data, prepared.dataset, amount_unit))
    return Outcome(replace(model, read_onnx=graph), result, data, images)


def _sha256(table: FeatureTable) -> str:
    """In single floats, which hide the last digits that differ between computers."""
    texts = table.names, table.labels, table.groups, table.amounts
    digest = hashlib.sha256(msgspec.json.encode(texts, enc_hook=np.ndarray.tolist))
    digest.update(table.values.astype("<f4").tobytes())
    return digest.hexdigest()


def save(outcome: Outcome, out: str | Path, force: bool) -> dict[str, Any]:
    """Write the model folder, and describe it."""
    data, content = outcome.data.at_most(_MOST_STORED_ROWS, seed=0), io.BytesIO()
    np.savez(content, values=data.X, classes=data.y, groups=data.groups, amounts=data.amounts)
    model, result = outcome.deployed, outcome.result
    result_images = beside(partial(draw_result, result))

    def report(agreement: Agreement) -> str:
        return model_report(model, result, outcome.images() | result_images(), agreement)

    details, files = msgspec.to_builtins(result), {ROWS_FILE: content.getvalue()}
    export_model(out, model, outcome.data.X, details, files, force, report)
    return describe_model(out)


def stored_training_set(model: StoredModel) -> TrainingSet:
    with np.load(io.BytesIO(model.read_file(ROWS_FILE)), allow_pickle=False) as arrays:
        X, y, groups = (arrays[name] for name in ("values", "classes", "groups"))
        amounts = arrays.get("amounts", np.full(len(X), np.nan))
    deployed, recordings = model.deployed, np.arange(len(X))
    return TrainingSet(X, deployed.features, deployed.labels, y, groups, recordings, amounts)
