"""A feature table as a CSV file: label, group, recording, amount, then the features."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from enose.datasets.files import replacing
from enose.datasets.stored_columns import Wanted, read_columns
from enose.datasets.table import FeatureTable
from enose.formats.csv_text import as_text, csv_lines
from enose.paths import check_replaceable

_TEXTS = ("label", "group", "recording", "amount_unit")


def write_table(table: FeatureTable, path: str | Path, force: bool = False) -> None:
    """Write the table whole or not at all. An existing file is replaced only with `force`."""
    path = Path(path)
    check_replaceable(path, force)
    keys = {"label": pa.array(map(as_text, table.labels.tolist()), pa.string())}
    if table.groups is not None:
        keys["group"] = pa.array(map(as_text, table.groups.tolist()), pa.string())
    if table.recordings is not None and len(np.unique(table.recordings)) < len(table.recordings):
        keys["recording"] = pa.array(table.recordings)
    if table.amounts is not None:
        keys["amount"] = pa.array(table.amounts, from_pandas=True)  # NaN as an empty cell
        if table.amount_unit:
            keys["amount_unit"] = pa.repeat(as_text(table.amount_unit), len(table.amounts))
    names = [*keys, *table.names]
    columns = pa.table([*keys.values(), *table.values.T], names=names)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(csv_lines([names]))
        csv.write_csv(columns, file, csv.WriteOptions(include_header=False))


def read_stored_table(path: Path, names: tuple[str, ...], amount_unit: str) -> FeatureTable:
    """A dataset's own table, whose features and unit are known."""
    wanted = Wanted(names, (*_TEXTS, "amount"), ("label",), _TEXTS)
    values, numbers, texts = read_columns(path.read_bytes(), wanted, path)
    cells = {name: words[codes] for name, (words, codes) in texts.items()}
    groups = cells["group"] if "group" in texts and any(texts["group"][0]) else None
    recordings = texts["recording"][1].astype(np.int64) if "recording" in texts else None
    return FeatureTable(
        values, names, cells["label"], groups, recordings, numbers.get("amount"), amount_unit
    )
