"""Where the inferred roles could give other numbers than the user means: stop, and say why."""

import re
from contextlib import suppress
from itertools import pairwise

import numpy as np

from enose.errors import EnoseError
from enose.formats.clock import read_clock
from enose.formats.names import Role
from enose.formats.numbers import THOUSANDS, picked
from enose.formats.series import (
    MIN_ROWS_TO_JUDGE,
    differ_by_turns,
    holds_several_sensors,
    share_turns,
)
from enose.formats.sheet import Sheet
from enose.formats.text import Question

MAX_CLASS_NUMBER = 50
LABEL_IF_TEXT = {"gas", "sample", "name", "type", "sample name", "sample type"}


def ask_where_in_doubt(sheet: Sheet) -> None:
    gas = sheet.having(Role.GAS)
    for column in sheet.having(Role.TEXT):
        sheet.refuse_damaged_numbers(column)
        if not sheet.given_names[column] and _hides_a_reading(sheet, column):
            sheet.refuse_text([column], "Describe the lines with `format`, or choose `channels`.")
    if (
        len(gas) == 1
        and not sheet.given_names[gas[0]]
        and re.fullmatch(r"\d{11,}|\d+[eE]\d\d+", sheet.cell(gas[0]))
    ):
        raise EnoseError(
            f"{sheet.source}: {sheet.cell(gas[0])} looks like several numbers that touch. Part "
            'them in `format`, as by width: lines = ["{A:4}{B:4}"]. If it is one, give `channels`.'
        )
    for before, column in pairwise(gas if sheet.separator in ("", ",") else ()):
        if (
            column == before + 1
            and not sheet.given_names[column]
            and _is_split_at_thousands(sheet, column)
        ):
            raise EnoseError(
                f"{sheet.source}: {sheet.cell(before)},{sheet.cell(column)} looks like one number "
                "with a thousands mark. Print it without, or give `channels` if it is two."
            )
    for column in gas[:1] + gas[-1:]:
        if may_be_labels(sheet, column):
            raise Question(
                f"{sheet.source}: column {column + 1} holds a few whole numbers in long runs, as "
                "labels or phases do.",
                *({f"{role}_column": str(column + 1)} for role in ("label", "phase")),
                {"channels": ",".join(str(other + 1) for other in gas if other != column)},
            )
    if gas and not sheet.having(Role.KEY):
        _refuse_sensors_in_rows(sheet, gas)


def _hides_a_reading(sheet: Sheet, column: int) -> bool:
    """Whether there is a number in a column's text that goes up and down, and is no checksum."""
    cells = picked(sheet.columns[column], range(min(len(sheet.lines), 50)))
    found = [re.fullmatch(r"(?!0x|\*).*?(\d{1,9})\D*", cell[:40]) for cell in cells]
    steps = np.diff([int(each[1]) for each in found if each])
    return bool(min((steps > 0).sum(), (steps < 0).sum()) > len(cells) / 6 and len({*steps}) > 3)


def may_be_labels(sheet: Sheet, column: int) -> bool:
    """As a channel, a first or last column of class numbers would hand the model its answer."""
    gas, values = sheet.having(Role.GAS), sheet.values[:, column]
    may_be = sheet.given_names[column].lower() in {"", "y", "output", "result", *LABEL_IF_TEXT}
    if not (may_be and len(gas) > 1 and column in (gas[0], gas[-1])):
        return False
    if not np.isin(values, range(MAX_CLASS_NUMBER + 1)).all():
        return False
    others = sheet.values[:, [other for other in gas if other != column]]
    runs = np.diff(np.flatnonzero(np.diff(values)), prepend=-1, append=len(values) - 1)
    fewest_changes = np.count_nonzero(np.diff(others, axis=0), axis=0).min()
    return bool(0 < len(runs) - 1 < fewest_changes / 10 and runs.min() >= 5)


def _refuse_sensors_in_rows(sheet: Sheet, gas: list[int]) -> None:
    """Stop where the rows are not moments: they are sensors, or several take turns in them."""
    values = sheet.values[:1000, gas]
    values = values[:, np.isnan(values).mean(axis=0) < 0.5]
    values = values[~np.isnan(values).any(axis=1)]
    width = values.shape[1]
    if width >= MIN_ROWS_TO_JUDGE and 1 < len(values) < width / 2:
        down, across = (np.median(np.abs(np.diff(values, axis=axis))) for axis in (0, 1))
        if 0 < 4 * across < down:
            raise EnoseError(
                f"{sheet.source} seems to have a sensor in each row, with time running across. "
                "Transpose it. If it is a log as it is, give `channels`, or if features, `table`."
            )
    is_bare = len(sheet.fields) == 1 and not sheet.given_names[0]
    for count in range(2, min(17 if width == 1 else 5, len(values) // 3)):
        turns = np.arange(len(values)) % count
        if width == 1:
            near = is_bare and count < 5 and len(np.unique(values)) > 2 * count
            several = holds_several_sensors(values[:, 0], turns) or (
                near and differ_by_turns(values[:, 0], count)
            )
        else:
            several = share_turns(values, turns) and not _follows_a_heater(sheet, values)
        if several:
            raise EnoseError(
                f"{sheet.source}: {sheet.names[gas[-1]]} takes turns between {count} levels, as if "
                f"{count} sensors shared it with nothing to tell them apart. Print their names, "
                f"or list {count} lines in `format`. If it is one, give `channels`."
            )


def _follows_a_heater(sheet: Sheet, values: np.ndarray) -> bool:
    """Whether rows that switch level are still moments: the level holds, or time or names tell."""
    jumps = np.abs(np.diff(values, axis=0)).sum(axis=1)
    if np.mean(jumps < jumps.mean() / 4) > 0.4:
        return True
    with suppress(EnoseError):  # raised again if the time is needed
        if clock := read_clock(sheet):
            steps_s = np.diff(clock.time_s[:1000])
            return bool(np.mean(np.abs(steps_s / np.nanmean(steps_s) - 1) < 0.5) > 0.9)
    return all(sheet.given_names[column] for column in sheet.having(Role.GAS))


def _is_split_at_thousands(sheet: Sheet, column: int) -> bool:
    """`1,006` is no 1 and 6: a sketch that pads with zeros would have padded both."""
    rows = range(min(len(sheet.lines), 200))
    before, own = (picked(sheet.columns[c], rows) for c in (column - 1, column))
    pairs = [f"{a},{b}" for a, b in zip(before, own, strict=True)]
    fit = all(re.fullmatch(THOUSANDS, pair) for pair in pairs)
    return fit and any(re.match(r"\d\d?,0", pair) for pair in pairs)
