"""What a dataset, a feature table or a model is, as fields and as text."""

import textwrap
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from enose.datasets.index import is_dataset
from enose.datasets.store import describe_dataset, describe_table, summary_text
from enose.datasets.table import FeatureTable, sensor_of
from enose.datasets.wording import counted, listed
from enose.errors import EnoseError
from enose.evaluation.diagnostics import amount_headline, diagnostics, headline
from enose.evaluation.result import TrainingResult
from enose.model.folder import REPORT_FILE, StoredModel, is_model, read_model
from enose.paths import quoted
from enose.terminal import with_flags

_MOST_FEATURES_NAMED = 16


def info(path: str | Path) -> dict[str, Any]:
    """Describe a dataset, a model or a feature table.

    Parameters
    ----------
    path : a dataset folder, a model folder or a table file.

    Returns
    -------
    What `enose info --json` prints.
    """
    if is_model(path):
        return describe_model(path)
    if is_dataset(path):
        return describe_dataset(path)
    if not Path(path).is_file():
        raise EnoseError(
            f"{path} is neither a dataset nor a model. Make a dataset of it with `enose import`."
        )
    from enose.datasets.loading import load_data  # slow to import

    table = load_data(path, need_labels=False)
    assert isinstance(table, FeatureTable)
    return {"path": str(path)} | describe_table(table)


def result_of(model: StoredModel) -> TrainingResult:
    try:
        return msgspec.convert(model.details, TrainingResult)
    except msgspec.ValidationError as error:
        raise EnoseError(f"The details of {model.path} are damaged: {error}.") from error


def describe_model(path: str | Path) -> dict[str, Any]:
    """What training found, and what the model itself is."""
    stored = read_model(path)
    deployed, result = stored.deployed, result_of(stored)
    fields = msgspec.structs.asdict(result) | {
        "verdict": headline(result),
        "amount_verdict": amount_headline(result)
        if deployed.gives_amounts and len(deployed.labels) > 1
        else None,
        "controls": [each._asdict() for each in diagnostics(result)],
        "no_better_than_chance": result.no_better_than_chance,
        "path": str(path),
        "model_id": deployed.model_id,
        "classifier": deployed.kind,
        "labels": deployed.labels,
        "features": deployed.features,
        "sensors": deployed.sensors,
        "vectors": deployed.n_vectors,
        "dimensions": deployed.dimensions,
        "plan": deployed.plan,
        "file_bytes": len(deployed.device_bytes),
        "heap_bytes": deployed.heap_bytes,
        "agreement": stored.manifest.agreement,
    }
    return msgspec.json.decode(msgspec.json.encode(fields))


def info_text(summary: Mapping[str, Any]) -> str:
    return _model_text(summary) if "model_id" in summary else summary_text(summary)


def next_step(summary: Mapping[str, Any]) -> str:
    if "model_id" not in summary:
        return f"enose train {quoted(summary['path'])} --out my-model"
    report = Path(summary["path"], REPORT_FILE)
    if summary["no_better_than_chance"]:
        return f"read {report}. Record more sniffs, in more sessions, before you use this model"
    return f"read {report}, then run {command_to_use(summary)}"


def command_to_use(summary: Mapping[str, Any]) -> str:
    """How this model gets onto the kind of board that it was made for."""
    path, plan = quoted(summary["path"]), summary["plan"]
    flash, export = f"enose flash {path}", f"enose export {path} --format arduino --out Nose"
    if not plan:
        return f"enose predict {path} TABLE"
    if summary["budget_flash_bytes"]:
        return export
    if plan["text_format"] or "ohm" not in plan["units"]:  # not from enose's own firmware
        return f"{flash} (MicroPython) or {export} (Arduino)"
    return flash


def _model_text(summary: Mapping[str, Any]) -> str:
    kind = {"knn": "prototype", "svm": "support vector"}[summary["classifier"]]
    features = summary["features"]
    size = f"{summary['classifier'].upper()} of {counted(summary['vectors'], kind)}"
    if not summary["budget_flash_bytes"]:
        size += f", {summary['heap_bytes'] / 1000:.1f} kB of memory under MicroPython"
    if len(features) > _MOST_FEATURES_NAMED and len(summary["sensors"]) < len(features):
        features = [f"{n} of {sensor}" for sensor, n in Counter(map(sensor_of, features)).items()]
    fields = {
        "verdicts": summary["verdict"],
        "amounts": summary["amount_verdict"],
        "labels": listed(summary["labels"]),
        "features": f"{len(summary['features'])} ({listed(features, 32)})",
        "sensors": f"{len(summary['sensors'])} ({listed(summary['sensors'], 32)})",
        "size": size,
    }
    lines = [(name, text) for name, text in fields.items() if text]
    warnings = [each["text"] for each in summary["controls"] if each["warning"]]
    lines += [("warning", with_flags(text)) for text in warnings]
    wrapped = (
        textwrap.fill(
            text,
            100,
            initial_indent=f"  {name:<9} ",
            subsequent_indent=" " * 12,
            break_on_hyphens=False,
        )
        for name, text in lines
    )
    return "\n".join([f"Model {summary['model_id']} in {summary['path']}", *wrapped])
