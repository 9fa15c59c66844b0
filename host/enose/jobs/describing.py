"""What a dataset, a feature table or a model is, as facts and as text."""

import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from enose.datasets.index import is_dataset
from enose.datasets.store import describe_dataset, describe_table, summary_text
from enose.datasets.table import FeatureTable
from enose.datasets.wording import counted, listed
from enose.errors import EnoseError
from enose.model.folder import REPORT_FILE, describe_model, is_model
from enose.paths import quoted


def info(path: str | Path) -> dict[str, Any]:
    """Describe a dataset folder, a model folder or a feature table file."""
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


def info_text(facts: Mapping[str, Any]) -> str:
    return _model_text(facts) if "model_id" in facts else summary_text(facts)


def next_step(facts: Mapping[str, Any]) -> str:
    path = quoted(facts["path"])
    if "model_id" not in facts:
        return f"enose train {path} --out my-model"
    use = f"enose flash {path}" if facts["plan"] else f"enose predict {path} TABLE"
    return f"read {Path(facts['path'], REPORT_FILE)}, then run {use}"


def _model_text(facts: Mapping[str, Any]) -> str:
    kind = {"knn": "prototype", "svm": "support vector"}[facts["classifier"]]
    fields = {
        "labels": listed(facts["labels"]),
        "features": f"{len(facts['features'])}: {listed(facts['features'], 32)}",
        "sensors": f"{len(facts['sensors'])}: {listed(facts['sensors'], 32)}",
        "size": f"{facts['classifier'].upper()} of {counted(facts['vectors'], kind)}, "
        f"{facts['heap_bytes'] / 1000:.1f} kB on the board",
    }
    if "verdict" in facts:
        fields = {"accuracy": facts["verdict"], **fields}
    lines = list(fields.items())
    lines += [("mind", each["text"]) for each in facts.get("controls", ()) if each["warning"]]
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
    return "\n".join([f"Model {facts['model_id']} in {facts['path']}", *wrapped])
