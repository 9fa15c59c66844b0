"""From data to a model folder, with its report."""

from functools import partial
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from enose.datasets.loading import load_data
from enose.errors import EnoseError
from enose.model.folder import check_writable, describe_model, read_model, write_model
from enose.report.model_report import model_report
from enose.training.options import TrainOptions
from enose.training.outcome import Outcome
from enose.training.recalibration import recalibrate_model
from enose.training.run import train_model
from enose.training.stored_rows import ROWS_FILE, read_rows, rows_file


def train(
    data: Any,
    out: str | Path,
    *,
    label_column: str | None = None,
    group_column: str | None = None,
    force: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Select, fit, validate and export a model, and describe it.

    `data` is a dataset folder, a feature table file or a DataFrame. `options` are the fields of
    `TrainOptions`.
    """
    checked = TrainOptions(**options)
    check_writable(out, force)
    loaded = load_data(data, label_column, group_column)
    with threadpool_limits(1, "blas"):  # the matrices are small, and the search needs the cores
        # A model made in a hurry must not take a finished one's place.
        outcome = train_model(loaded, checked, finish_on_interrupt=not force)
    return _export(outcome, out, force)


def recalibrate(
    model: str | Path,
    data: Any,
    out: str | Path,
    *,
    label_column: str | None = None,
    group_column: str | None = None,
    force: bool = False,
) -> dict[str, Any]:
    """Adapt a model to a few new labelled sniffs, keeping its features, and describe the result."""
    stored = read_model(model)
    if ROWS_FILE not in stored.manifest.sha256:
        raise EnoseError(f"{model} has no {ROWS_FILE}. Give a model that `enose train` made.")
    check_writable(out, force)
    loaded = load_data(data, label_column, group_column)
    with threadpool_limits(1, "blas"):
        outcome = recalibrate_model(stored.deployed, read_rows(stored), stored.details, loaded)
    return _export(outcome, out, force)


def _export(outcome: Outcome, out: str | Path, force: bool) -> dict[str, Any]:
    files, report = {ROWS_FILE: rows_file(outcome.rows)}, partial(model_report, outcome)
    write_model(out, outcome.deployed, outcome.rows.values, outcome.facts, files, force, report)
    return describe_model(out)
