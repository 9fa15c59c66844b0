"""From a sheet to a feature table: whether it is one, and what each of its columns is for."""

import re
from collections.abc import Collection

import numpy as np

from enose.datasets.table import FeatureTable
from enose.datasets.units import units_of
from enose.datasets.wording import Notes, listed
from enose.errors import EnoseError
from enose.formats.choices import Choices, as_chosen, channel_columns
from enose.formats.layout import looks_like_time
from enose.formats.names import Role, role_of_name, words_of
from enose.formats.series import is_clock, is_counter
from enose.formats.sheet import Sheet

NO_TEXT = ("", "?")
MIN_ROWS_OF_AN_ID = 10
MIN_ROWS_OF_A_RECORDING = 4  # where labels change faster, the rows are not samples in time
MIN_ROWS_A_LABEL_IN_A_LOG = 10
_ROWS_A_BLOCK = 1024
_KEYS = (Role.LABEL, Role.GROUP, Role.AMOUNT)
_AMOUNT_NAME = re.compile(
    r"(?i)(?:gas|true|set)?[ _]?[(\[]?(?:pp[mbt]v?|(?:vol ?)?%|percent|[mµu]g/(?:m3|m³|l))[)\]]?"
    r"|(?:conc|concentration|dose|dilution)(?:[\W_].*)?"
)
_FEATURE_WORDS = {"to", "peak", "rise", "fall", "decay", "response", "recovery", "constant"}


def with_table_roles(sheet: Sheet, choices: Choices, wanted: Collection[str] = ()) -> Sheet:
    """The sheet with the roles that its columns have in a table. Those `wanted` are features."""
    if not sheet.has_roles:
        sheet = sheet.with_roles(dict(enumerate(_inferred_roles(sheet, choices, set(wanted)))))
    keys = {column: sheet.fields[column].role for column in sheet.having(Role.LABEL, Role.GROUP)}
    sheet = as_chosen(sheet, choices)
    # A range of `channels` may take in the label, which must not become a feature.
    kept = {c: keys[c] for c in sheet.having(Role.GAS) if c in keys and not sheet.having(keys[c])}
    return sheet.with_roles(kept)


def _inferred_roles(sheet: Sheet, choices: Choices, wanted: set[str]) -> list[Role]:
    roles, empty = [], {*np.flatnonzero(np.isnan(sheet.values).all(axis=0)).tolist()}
    for column, name in enumerate(sheet.given_names):
        is_dotted = "." in name.strip(".")  # a feature, even if it is MQ3.time_90 or temp.mean
        role = None if is_dotted or not name else role_of_name(name, whole_name=True)
        if sheet.names[column] in wanted or (is_dotted and sheet.numeric[column]):
            role = Role.GAS
        elif role in (Role.INDEX, Role.BATCH, Role.CYCLE, Role.PHASE):
            values = sheet.values[:, column]  # `mode` beside `mean`, or the `phase` of a wave
            role = Role.GAS if 2 * len(np.unique(values[values % 1 > 0])) > len(values) else role
        elif role in (None, Role.FLAG):  # in a table, a flag may be a feature
            role = Role.EMPTY if column in empty else Role.GAS
            role = role if sheet.numeric[column] else Role.TEXT
            if role == Role.GAS and not column and _starts_with_id(sheet, choices):
                role = Role.INDEX
            elif role == Role.GAS and _is_set_amount(sheet, column):
                role = Role.SETTING
        roles.append(role or Role.GAS)
    return roles


def _is_set_amount(sheet: Sheet, column: int) -> bool:
    """`ppm` with few levels, or beside named features, is what was let in. It tells the smell."""
    if not _AMOUNT_NAME.fullmatch(sheet.given_names[column]):
        return False
    is_few = 2 * len(np.unique(sheet.values[:, column])) <= len(sheet.lines)
    return is_few or 2 * sum("." in name for name in sheet.given_names) > len(sheet.names)


def _starts_with_id(sheet: Sheet, choices: Choices) -> bool:
    """Whether the first column counts the rows, or holds another whole number for each."""
    values, named = sheet.values[:, 0], bool(sheet.given_names[0])
    if not named and any(sheet.given_names):
        return True  # as pandas writes its index, whatever rows were dropped or shuffled
    stems = [name.rstrip("0123456789") for name in sheet.given_names]
    if (named and stems[0] in stems[1:]) or not (values == np.round(values)).all():  # f0, f1
        return False
    if is_counter(values):
        return not named or len(values) >= MIN_ROWS_OF_AN_ID
    distinct = len(values) >= MIN_ROWS_OF_AN_ID and len(np.unique(values)) >= 0.9 * len(values)
    before_label = str(choices.label_column) in ("2", "ch2") or not sheet.numeric[1:2].all()
    return distinct and not named and (before_label or bool((np.diff(values) > 0).all()))


def is_table(sheet: Sheet) -> bool:
    """Whether a sheet with a table's roles clearly is one, where a log is expected."""
    names = [role_of_name(name) for name in sheet.given_names if "." not in name]
    worded = [sheet.cell(column) for column in np.flatnonzero(~sheet.numeric).tolist()]
    timed = Role.TIME in names or "t" in sheet.names or any(map(looks_like_time, worded))
    if (label := sheet.only(Role.LABEL)) is None:
        return bool(sheet.having(Role.AMOUNT)) and not timed
    dotted = sum(bool(re.search(r"\w\.\w", name)) for name in sheet.names)
    if dotted > 1 and 2 * dotted >= len(sheet.names):
        return not timed
    if timed and len(sheet.having(Role.GAS)) == 1:  # one reading a row, beside its gas
        return False
    runs = _count_runs(sheet.texts(label))
    return runs > 2 and len(sheet.lines) < MIN_ROWS_OF_A_RECORDING * runs


def refuse_log(sheet: Sheet, table: FeatureTable) -> None:
    """Samples in time are not sniffs: held out one by one, each has its neighbours in training."""
    few_rows = len(table.values) < MIN_ROWS_A_LABEL_IN_A_LOG * _count_runs(table.labels)
    if table.groups is not None or few_rows or any("." in name for name in table.names):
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


def _count_runs(labels: np.ndarray) -> int:
    labels = labels[labels != ""]
    return 1 + int(np.count_nonzero(labels[1:] != labels[:-1]))


def amount_unit_of(sheet: Sheet) -> str:
    """As the sheet states it: in a column `amount_unit`, beside the amounts, or in their name."""
    if (column := sheet.only(Role.AMOUNT)) is None:
        return ""
    name = sheet.names[column]
    units = re.findall(r"[(\[](.+)[)\]]$", name) or [sheet.fields[column].unit]
    if "amount_unit" in sheet.names:
        units = sorted({*sheet.texts(sheet.names.index("amount_unit")).tolist()} - {""}) or units
    if len(units) > 1:
        raise EnoseError(f"{sheet.source} has amounts in {listed(units)}. Use one unit.")
    return units_of([name], units)[0]


def table_of(sheet: Sheet, choices: Choices, need_labels: bool, notes: Notes) -> FeatureTable:
    """The table in a sheet that has a table's roles."""
    label, group, amount = map(sheet.only, _KEYS)
    need_labels &= amount is None or (label is not None and any(sheet.texts(label)))
    if label is None and need_labels:
        label = _only_text_column(sheet, notes)
    features = channel_columns(sheet, sheet.names, sheet.having(Role.GAS), choices.channels)
    left_out = {*range(len(sheet.names))} - {*features, label, group, amount}
    for column in sorted(left_out) if choices.channels is None else ():
        name, role = sheet.names[column], sheet.fields[column].role
        if role == Role.TEXT and not sheet.has_roles:
            sheet.refuse_damaged_numbers(column)
        is_blank = role == Role.EMPTY and not sheet.given_names[column]
        if name not in ("recording", "amount_unit") and not is_blank:
            cure = ""
            if role == Role.TEXT and label is None:
                cure = "; if it is the label, give `label_column`"
            elif role == Role.SETTING and amount is None and _AMOUNT_NAME.fullmatch(name):
                cure = "; to estimate it, give `amount_column`"
            notes.add(f"Not features ({role.in_words}{cure})", name)
    if not features:
        raise EnoseError(f"{sheet.source} has no column of features. Check that it is the table.")
    sheet.require_whole(features if amount is None else [*features, amount])
    notes.add_lines("Skipped lines that are not rows", sheet.source, sheet.non_data)
    if amount is not None:
        notes.add("Amounts from the column", sheet.names[amount])
    elif need_labels and label is not None and _look_measured(sheet.values[:, label]):
        notes.add("Each number in the label column is a class. For amounts, give `amount_column`")

    values = np.empty((len(sheet.values), len(features)))
    for start in range(0, len(values), _ROWS_A_BLOCK):  # from columns to rows, within the cache
        block = slice(start, start + _ROWS_A_BLOCK)
        values[block] = sheet.values[block, features]
    for marker in sheet.format.missing or ():
        values[values == marker] = np.nan
    recording = sheet.names.index("recording") if "recording" in sheet.names else None
    table = FeatureTable(
        values,
        tuple(sheet.names[column] for column in features),
        np.full(len(values), "") if label is None else sheet.texts(label),
        sheet.texts(group) if group is not None and any(sheet.texts(group)) else None,
        None if recording is None else sheet.coded(recording)[1].astype(np.int64),
        None if amount is None else sheet.values[:, amount].copy(),
        amount_unit_of(sheet),
    )
    return _labelled_rows(table, sheet, label, notes) if need_labels else table


def _look_measured(labels: np.ndarray) -> bool:
    """Whether all labels are numbers, and not 1, 2, 3 as those of classes are."""
    levels = np.unique(labels)
    return len(levels) > 2 and not np.isnan(levels).any() and bool((np.diff(levels) != 1).any())


def _only_text_column(sheet: Sheet, notes: Notes) -> int:
    texts = [c for c in np.flatnonzero(~sheet.numeric).tolist() if c != sheet.only(Role.GROUP)]
    if len(texts) == 1 and role_of_name(sheet.given_names[texts[0]], True) in (None, Role.FLAG):
        labels = sheet.texts(texts[0])
        if 2 * len(set(labels)) <= len(labels):
            notes.add("Took the label from the only column of text", sheet.names[texts[0]])
            return texts[0]
    raise EnoseError(
        f"{sheet.source} has no column called label. Give `label_column` a name or a position "
        f"from 1 to {len(sheet.names)} (its columns: {listed(sheet.names, 6)}). "
        "If the file is a log of readings, make a dataset of it with `enose import`."
    )


def _labelled_rows(
    table: FeatureTable, sheet: Sheet, label: int | None, notes: Notes
) -> FeatureTable:
    labelled = ~np.isin(table.labels, NO_TEXT)
    if label is not None and np.isnan(sheet.values[:, label]).mean() < 0.5:
        labelled &= ~np.isin(table.labels, ("NA", "nan", "NaN", "#N/A"))  # among words, a name
    labelled[-1] &= not table.ends_in_totals()
    if not labelled.any():
        raise EnoseError(f"{sheet.source} has no labels. Fill them in, or give `label_column`.")
    if table.groups is not None and (ungrouped := labelled & np.isin(table.groups, NO_TEXT)).any():
        raise EnoseError(f"{sheet.place(int(ungrouped.argmax()))} has no group. Fill it in.")
    for row in np.flatnonzero(~labelled).tolist():
        notes.add("Skipped rows with no label, or of totals", sheet.place(row))
    return table if labelled.all() else table.rows(labelled)
