"""Numbers with no name that are no readings, as their company shows: dates, clocks and labels."""

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from enose.formats.names import Role
from enose.formats.series import MIN_ROWS_OF_A_CLOCK, is_clock
from enose.formats.sheet import Sheet

MAX_PIN = 64
_FIGARO_PARTS = (2600, 2602, 2603, 2610, 2611, 2612, 2620)
_TOLERANCE_SIGNS = ("+/-", "+-", "±")


def without_stamps_and_labels(sheet: Sheet, pooled: NDArray[np.float64]) -> Sheet:
    """A lone number that never changes stays a channel, since a sensor at rest looks the same."""
    gas = sheet.having(Role.GAS)
    bare = [column for column in gas if not sheet.given_names[column]]
    if len(sheet.lines) < MIN_ROWS_OF_A_CLOCK or not bare:
        return sheet
    date, clock = _stamp(sheet.values[:1000], bare)
    steady = [c for c in bare if c not in date + clock and not np.ptp(pooled[:, c])]
    fixed = date + _labels(sheet, steady)
    if not {*gas} - {*fixed, *clock}:
        return sheet
    fields = list(sheet.with_roles(dict.fromkeys(fixed, Role.FIXED)).fields)
    for column, unit in zip(clock, ("h", "min", "s"), strict=False):
        fields[column] = structs.replace(fields[column], role=Role.TIME, unit=unit)
    return sheet.with_fields(fields)


def _stamp(values: NDArray[np.float64], bare: list[int]) -> tuple[list[int], list[int]]:
    """The columns of a date, and those of the hours, minutes and any seconds."""
    values = values[~np.isnan(values[:, bare]).any(axis=1)]
    whole = {c for c in bare if len(values) > 1 and not (values[:, c] % 1).any()}
    triples = [[c, c + 1, c + 2] for c in sorted(whole) if {c + 1, c + 2} <= whole]
    if date := next((own for own in triples if _is_date(values[:, own])), None):
        after = [date[2] + 1, date[2] + 2, date[2] + 3]
        fits = (c for c in (after, after[:2]) if {*c} <= whole and _time_s(values[:, c]).size)
        return date, next(fits, [])
    clock = next((own for own in triples if is_clock(_time_s(values[:, own]))), [])
    short_date = (own for own in triples if [own[2] + 1] == clock[:1] and _holds(values[:, own]))
    return next(short_date, []), clock


def _holds(parts: NDArray[np.float64]) -> bool:
    return bool(np.diff(parts, axis=0).any(axis=1).sum() <= len(parts) / 4)


def _is_date(parts: NDArray[np.float64]) -> bool:
    """A year at either end, a month and a day, which hold for many rows."""
    smaller, larger, year = sorted(parts.max(axis=0))
    fits = parts.min() >= 1 and smaller <= 12 and larger <= 31 and 2000 <= year < 2100
    return bool(fits and parts[0, 1] <= 31 and _holds(parts))


def _time_s(parts: NDArray[np.float64]) -> NDArray[np.float64]:
    """Empty unless the columns can be hours, minutes and seconds, and hardly ever go back."""
    time_s = parts @ [3600, 60, 1][: parts.shape[1]]
    fits = parts.min() >= 0 and parts[:, 0].max() < 24 and parts.max() < 60
    return time_s if fits and np.mean(np.diff(time_s) < 0) < 0.02 else time_s[:0]


def _labels(sheet: Sheet, steady: list[int]) -> list[int]:
    """Of the columns that never change, those that number each reading, or give its tolerance."""
    numbers, gas = sheet.values[0, steady], sheet.having(Role.GAS)
    count_up = (np.diff(numbers) == 1).all() and numbers.max(initial=0) < MAX_PIN
    are_labels = len(steady) > 1 and (count_up or np.isin(numbers, _FIGARO_PARTS).all())
    if are_labels and steady == gas[::2] and len(gas) == 2 * len(steady):
        return steady
    return [c for c in steady if c and sheet.cell(c - 1) in _TOLERANCE_SIGNS]
