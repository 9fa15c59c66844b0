"""Whatever a user gives as DATA, as a Dataset or a FeatureTable."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from enose.datasets.conforming import in_amount_unit, in_model_terms, respelled
from enose.datasets.importing.onset import Timing
from enose.datasets.importing.raw_logs import read_raw_logs
from enose.datasets.index import is_dataset
from enose.datasets.matrices import frame_sheet, is_libsvm, read_libsvm, read_matlab
from enose.datasets.recording import Dataset
from enose.datasets.store import open_dataset
from enose.datasets.table import FeatureTable, spelled_alike
from enose.datasets.table_reading import table_of
from enose.datasets.units import unit_named
from enose.datasets.wording import Notes, listed
from enose.errors import EnoseError
from enose.formats.description import Format, given_format
from enose.formats.layout import looks_like_time
from enose.formats.names import Role, role_of_name, words_of
from enose.formats.parsing import read_sheet
from enose.formats.series import is_clock
from enose.formats.sheet import Sheet
from enose.formats.text import Question, read_pages

MIN_ROWS_A_LABEL_IN_A_LOG = 10
_FEATURE_WORDS = {"to", "peak", "rise", "fall", "decay", "response", "recovery", "constant"}


def load_data(
    path: Any,
    label_column: str | None = None,
    group_column: str | None = None,
    amount_column: str | None = None,
    amount_unit: str | None = None,
    *,
    need_labels: bool = True,
) -> Dataset | FeatureTable:
    """Open a dataset folder, a feature table file or a DataFrame. Loaded data passes through.

    The columns are those of a table, by name or position. Amounts come in `amount_unit`, if given.
    """
    data = _opened(path, label_column, group_column, amount_column)
    if isinstance(data, Sheet):
        notes, sheet = Notes(), data
        data = table_of(
            sheet,
            notes,
            label_column,
            group_column,
            need_labels=need_labels,
            amount_column=amount_column,
        )
        _refuse_log(sheet, data)
        data = spelled_alike(data, notes)
        notes.tell()
    if amount_unit:
        return in_amount_unit(data, unit_named(amount_unit), "The data", "`amount_unit`")
    return data


def load_for_model(
    path: Any,
    channels: Sequence[str] | None,
    label_column: str | None = None,
    group_column: str | None = None,
    *,
    features: Sequence[str] = (),
    units: Sequence[str] = (),
    rate_hz: float | None = None,
    phases_s: tuple[float, float] | None = None,
    board: str | Path | None = None,
    known_format: str = "",
    **options: Any,
) -> Dataset | FeatureTable:
    """As `load_data`, with labels optional, and also a raw log or a folder of them.

    The model's `channels` are None if it was trained on a table. A file that has its `features`
    is a table. A log with no clock gets its `rate_hz`, and one with no phases its `phases_s`
    (baseline, exposure; None for a model of windows). Recordings come with the model's names,
    `units` and rate, or are refused. A log is read by its `known_format` if that fits. Other
    options are the importer's.
    """
    notes = Notes()
    is_folder = isinstance(path, str | Path) and Path(path).is_dir() and not is_dataset(path)
    columns = label_column, group_column, options.get("amount_column")
    given = given_format(options.get("format"), options.get("decimal"))
    data = None
    if not (channels and (is_folder or str(path).lower().endswith(".zip"))):
        try:
            data = _opened(path, *columns, given)
        except EnoseError:
            if not (channels and known_format and Path(path).is_file()):  # that may read it
                raise
    if isinstance(data, Sheet) and (
        not channels or not isinstance(path, str | Path) or _has_features(data, channels)
    ):
        data = table_of(
            _headed_by(data, features),
            notes,
            label_column,
            group_column,
            need_labels=False,
            wanted=features,
            amount_column=options.get("amount_column"),
        )
    elif not isinstance(data, Dataset | FeatureTable):
        timing = Timing(*phases_s) if phases_s else None
        options |= {"label_column": label_column, "group_column": group_column, "board": board}
        data = read_raw_logs(
            Path(path), channels or (), rate_hz, timing, notes, known_format, **options
        )
    if isinstance(data, FeatureTable):
        data = replace(data, names=respelled(data.names, features))
    elif channels:
        data = in_model_terms(data, channels, units, rate_hz, notes)
    notes.tell()
    return data


def _opened(
    data: Any,
    label_column: str | None,
    group_column: str | None,
    amount_column: str | None,
    given: Format | None = None,
) -> Dataset | FeatureTable | Sheet:
    if isinstance(data, Dataset | FeatureTable):
        return data
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return frame_sheet(data)
    if not isinstance(data, str | Path):
        raise EnoseError(f"The data is a {type(data).__name__}. Give a path or a DataFrame.")
    path = Path(data)
    if not path.is_file():
        columns = {"label": label_column, "group": group_column, "amount": amount_column}
        for role in (role for role, column in columns.items() if column not in (None, role)):
            raise EnoseError(
                f"`{role}_column` is for a table file, and {path} is not one. "
                "Leave it out, or give it to `enose import`."
            )
        return open_dataset(path)
    if path.suffix.lower() == ".mat":
        return read_matlab(path)
    pages = read_pages(path)
    if len(pages) > 1:
        raise EnoseError(
            f"{path} has several worksheets: {listed(list(pages))}. "
            "Keep one, or join them with `enose import`."
        )
    text = pages.pop("")
    if is_libsvm(text):
        return read_libsvm(text, str(path))
    try:
        return read_sheet(text, str(path), given)
    except Question as question:
        raise question.for_import() from None


def _headed_by(sheet: Sheet, names: Sequence[str]) -> Sheet:
    """With the first row as the header, if it holds these names and they read as numbers."""
    if not names or any(sheet.given_names) or len(sheet.lines) < 2:
        return sheet
    first = [sheet.cell(column, 0) for column in range(len(sheet.names))]
    return (
        sheet.rows(np.arange(1, len(sheet.lines))).named(first) if {*names} <= {*first} else sheet
    )


def _has_features(sheet: Sheet, channels: Sequence[str]) -> bool:
    known = {name.casefold() for name in channels}
    return any(
        name.rpartition(".")[0] in known for name in {*map(str.casefold, sheet.names)} - known
    )


def _refuse_log(sheet: Sheet, table: FeatureTable) -> None:
    """Samples in time are not sniffs: held out one by one, each has its neighbours in training."""
    runs = 1 + int(np.count_nonzero(table.labels[1:] != table.labels[:-1]))
    if table.groups is not None or len(table.values) < MIN_ROWS_A_LABEL_IN_A_LOG * runs:
        return
    if any("." in name for name in table.names):
        return
    for column, name in enumerate(sheet.given_names):
        if (
            role_of_name(name) == Role.TIME
            and _FEATURE_WORDS.isdisjoint(words_of(name))
            and (is_clock(sheet.values[:, column]) or looks_like_time(sheet.cell(column, 0)))
        ):
            raise EnoseError(
                f"{sheet.source} is a log of readings in time ({name}), not a table with one row "
                "a sniff. Make a dataset of it with `enose import` (with --table if it is one)."
            )
