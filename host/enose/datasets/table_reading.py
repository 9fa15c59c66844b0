"""From a sheet to a feature table: which column is the label, the group, a feature, or none."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from enose.datasets.table import FeatureTable
from enose.datasets.units import split_unit, units_of
from enose.datasets.wording import Notes, listed
from enose.errors import EnoseError
from enose.formats.names import Role, choose_columns, find_column, role_of_name
from enose.formats.parsing import read_sheet
from enose.formats.series import is_counter
from enose.formats.sheet import Sheet, one_of
from enose.formats.text import read_text

NO_TEXT = ("", "?")
SUMMARY_ROWS = ("total", "totals", "sum", "mean", "average")
MIN_ROWS_OF_AN_ID = 10
_ROWS_A_BLOCK = 1024
_NUMBERED_ROLES = (Role.INDEX, Role.BATCH, Role.CYCLE, Role.PHASE)


def read_stored_table(path: Path, names: Sequence[str]) -> FeatureTable:
    """A dataset's own table, whose columns are known."""
    sheet = read_sheet(read_text(path), str(path))
    label, *features = sheet.find_all(["label", *names])
    sheet.require_whole(features)
    group, recording, amount = (
        sheet.names.index(name) if name in sheet.names and name not in names else None
        for name in ("group", "recording", "amount")
    )
    return _table(sheet, features, label, group, recording, amount)


def amount_column_of(sheet: Sheet, given: str | None = None) -> int | None:
    """The column of amounts that an option gives, or else the one that is called `amount`."""
    if given is None:
        names = [split_unit(name)[0].lower() for name in sheet.names]
        return names.index("amount") if "amount" in names else None
    column = find_column(given, sheet.names, "`amount_column`", sheet.source)
    if np.isnan(sheet.values[:, column]).all():
        raise EnoseError(f"{sheet.source}: `amount_column` {sheet.names[column]} holds no number.")
    return column


def amount_unit_of(sheet: Sheet, column: int) -> str:
    """As the table states it: in a column `amount_unit`, beside the numbers, or in the name."""
    name = sheet.names[column]
    units = re.findall(r"[(\[](.+)[)\]]$", name) or [sheet.fields[column].unit]
    if "amount_unit" in sheet.names:
        units = sorted({*sheet.texts(sheet.names.index("amount_unit")).tolist()} - {""}) or units
    if len(units) > 1:
        raise EnoseError(f"{sheet.source} has amounts in {listed(units)}. Use one unit.")
    return units_of([name], units)[0]


def named_column(sheet: Sheet, role: Role, given: str | None = None) -> int | None:
    """The column that an option gives, or else the one whose name says it has this role."""
    if given is not None:
        return find_column(given, sheet.names, f"`{role}_column`", sheet.source)
    found = [place for place, name in enumerate(sheet.given_names) if _role(name) == role]
    return one_of(found, sheet, role)


def table_of(
    sheet: Sheet,
    notes: Notes,
    label_column: str | None = None,
    group_column: str | None = None,
    *,
    need_labels: bool = True,
    channels: str | Sequence[str | int] | None = None,
    wanted: Sequence[str] = (),
    amount_column: str | None = None,
) -> FeatureTable:
    """The sheet as a table. Columns in `wanted` are features whatever they look like."""
    group = named_column(sheet, Role.GROUP, group_column)
    label = named_column(sheet, Role.LABEL, label_column)
    amount = amount_column_of(sheet, amount_column)
    chosen = [] if channels is None else choose_columns(channels, sheet.names, sheet.source)
    if amount is not None and not amount_column:
        amount = None if amount in chosen or sheet.names[amount] in wanted else amount
    need_labels &= amount is None or (label is not None and any(sheet.texts(label)))
    if label is None and need_labels:
        label = _only_text_column(sheet, group, notes)
    if label is not None and label == group:
        raise EnoseError("--label-column and --group-column are the same column. Change one.")
    recording = sheet.names.index("recording") if "recording" in sheet.names else None
    if channels is None:
        unit = sheet.names.index("amount_unit") if "amount_unit" in sheet.names else None
        keys = {label, group, recording, amount, unit}
        features = _feature_columns(sheet, keys, label, set(wanted), notes)
    else:
        features = [column for column in chosen if column not in (label, group, amount)]
    if not features:
        raise EnoseError(f"{sheet.source} has no column of features. Check that it is the table.")
    sheet.require_whole(features if amount is None else [*features, amount])
    notes.add_lines("Skipped lines that are not rows", sheet.source, sheet.non_data)
    table = _table(sheet, features, label, group, recording, amount)
    if amount is not None:
        notes.add("Amounts from the column", sheet.names[amount])
    if not need_labels:
        return table
    labelled = ~np.isin(table.labels, NO_TEXT)
    # Among words, NA may be a smell's name.
    if label is not None and np.isnan(sheet.values[:, label]).mean() < 0.5:
        labelled &= ~np.isin(table.labels, ("NA", "nan", "NaN", "#N/A"))
    last = str(table.labels[-1])
    if last.lower().rstrip(":") in SUMMARY_ROWS and last not in table.labels[:-1]:
        labelled[-1] = False
    if not labelled.any():
        raise EnoseError(f"{sheet.source} has no labels. Fill them in, or give --label-column.")
    if table.groups is not None and (ungrouped := labelled & np.isin(table.groups, NO_TEXT)).any():
        raise EnoseError(f"{sheet.place(int(ungrouped.argmax()))} has no group. Fill it in.")
    for row in np.flatnonzero(~labelled).tolist():
        notes.add("Skipped rows with no label, or of totals", sheet.place(row))
    return table if labelled.all() else table.rows(labelled)


def _table(
    sheet: Sheet,
    features: list[int],
    label: int | None,
    group: int | None,
    recording: int | None,
    amount: int | None,
) -> FeatureTable:
    groups = None if group is None else sheet.texts(group)
    values = np.empty((len(sheet.values), len(features)))
    for start in range(0, len(values), _ROWS_A_BLOCK):  # from columns to rows, within the cache
        block = slice(start, start + _ROWS_A_BLOCK)
        values[block] = sheet.values[block, features]
    return FeatureTable(
        values,
        tuple(sheet.names[column] for column in features),
        np.full(len(sheet.values), "") if label is None else sheet.texts(label),
        None if groups is None or (groups == "").all() else groups,
        None if recording is None else _numbered_in_order(sheet.texts(recording)),
        None if amount is None else sheet.values[:, amount].copy(),
        "" if amount is None else amount_unit_of(sheet, amount),
    )


def _numbered_in_order(names: NDArray[np.str_]) -> NDArray[np.int64]:
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names.tolist()], np.int64)


def _role(name: str) -> Role | None:
    """SENSOR.FEATURE is a feature, even if it is called MQ3.time_90 or temp.mean."""
    role = None if not name or "." in name.strip(".") else role_of_name(name, whole_name=True)
    return None if role == Role.FLAG else role  # in a table, a flag may be a feature


def _only_text_column(sheet: Sheet, group: int | None, notes: Notes) -> int:
    texts = [place for place in np.flatnonzero(~sheet.numeric).tolist() if place != group]
    if len(texts) == 1 and not _role(sheet.given_names[texts[0]]):
        labels = sheet.texts(texts[0])
        if 2 * len(set(labels)) <= len(labels):
            notes.add("Took the label from the only column of text", sheet.names[texts[0]])
            return texts[0]
    raise EnoseError(
        f"{sheet.source} has no column called label. Give --label-column a name or a position "
        f"from 1 to {len(sheet.names)} (its columns: {listed(sheet.names, 6)}). "
        "If the file is a log of readings, make a dataset of it with `enose import`."
    )


def _feature_columns(
    sheet: Sheet, keys: set[int | None], label: int | None, wanted: set[str], notes: Notes
) -> list[int]:
    features = []
    for column, (name, given) in enumerate(zip(sheet.names, sheet.given_names, strict=True)):
        if column in keys:
            continue
        role = _role(given)
        if not given and column == 0 and any(sheet.given_names) and sheet.numeric[0]:
            role = Role.INDEX  # as pandas writes it, whatever rows were dropped or shuffled
        if name in wanted or ("." in given.strip(".") and sheet.numeric[column]):
            role = None
        elif role in _NUMBERED_ROLES and _is_measured(sheet.values[:, column]):
            role = None  # `mode` beside `mean`, or the `phase` of a wave
        elif not role and not sheet.numeric[column]:
            sheet.refuse_damaged_numbers(column)
            role = Role.TEXT
        elif not role and np.isnan(sheet.values[:, column]).all():
            role = Role.EMPTY
        elif not role and column == 0 and _starts_with_id(sheet, label):
            role = Role.INDEX
        if role is None:
            features.append(column)
        elif role != Role.EMPTY or given:
            notes.add(f"Not features ({role.in_words})", name)
    return features


def _is_measured(values: NDArray[np.float64]) -> bool:
    return 2 * len(np.unique(values[values % 1 > 0])) > len(values)


def _starts_with_id(sheet: Sheet, label: int | None) -> bool:
    """Whether the first column counts the rows, or holds another whole number for each."""
    values, named = sheet.values[:, 0], bool(sheet.given_names[0])
    stems = [name.rstrip("0123456789") for name in sheet.given_names]
    if (named and stems[0] in stems[1:]) or not (values == np.round(values)).all():  # f0, f1
        return False
    if is_counter(values):
        return not named or len(values) >= MIN_ROWS_OF_AN_ID
    distinct = len(values) >= MIN_ROWS_OF_AN_ID and len(np.unique(values)) >= 0.9 * len(values)
    return distinct and not named and (label == 1 or bool((np.diff(values) > 0).all()))
