"""Numbers with no name that are no readings, as their company shows: dates, clocks and labels."""

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from enose.formats.names import Role
from enose.formats.series import MIN_ROWS_OF_A_CLOCK
from enose.formats.sheet import Sheet

MAX_LABEL_STEP = 24  # from pin 4 to pin 26, or from TGS 2602 to 2620
_TOLERANCE_SIGNS = ("+/-", "+-", "±")


def without_stamps_and_labels(sheet: Sheet, pooled: NDArray[np.float64]) -> Sheet:
    """A lone number that never changes stays a channel, since a sensor at rest looks the same."""
    gas = sheet.having(Role.GAS)
    bare = [column for column in gas if not sheet.given_names[column]]
    if len(sheet.lines) < MIN_ROWS_OF_A_CLOCK or not bare:
        return sheet
    values = sheet.values[:1000]
    values = values[~np.isnan(values[:, bare]).any(axis=1)]
    whole = [c for c in bare if len(values) and not (values[:, c] % 1).any()]
    triples = [[c, c + 1, c + 2] for c in whole if {c + 1, c + 2} <= {*whole}]
    date = next((own for own in triples if _is_date(values[:, own])), [])
    clock = next((own for own in triples if own[0] not in date and _is_clock(values[:, own])), [])
    if clock and not date:  # one with a year of two digits
        date = next(
            (own for own in triples if own[2] + 1 == clock[0] and _holds(values[:, own])), []
        )
    elif date and not clock and {*(minutes := [date[2] + 1, date[2] + 2])} <= {*whole}:
        date += minutes if _holds(values[:, minutes]) and values[:, minutes].max() < 60 else []
    steady = [c for c in bare if c not in date + clock and not np.ptp(pooled[:, c])]
    fixed = date + _labels(sheet, steady)
    if not {*gas} - {*fixed, *clock}:
        return sheet
    fields = list(sheet.with_roles(dict.fromkeys(fixed, Role.FIXED)).fields)
    for column, unit in zip(clock, ("h", "min", "s"), strict=False):
        fields[column] = structs.replace(fields[column], role=Role.TIME, unit=unit)
    return sheet.with_fields(fields)


def _holds(parts: NDArray[np.float64]) -> bool:
    return bool(np.diff(parts, axis=0).any(axis=1).sum() <= len(parts) / 4)


def _is_date(parts: NDArray[np.float64]) -> bool:
    """A year at either end, a month and a day, which hold for many rows."""
    smaller, larger, year = sorted(parts.max(axis=0))
    fits = parts.min() >= 1 and smaller <= 12 and larger <= 31 and 2000 <= year < 2100
    return bool(fits and parts[0, 1] <= 31 and _holds(parts))


def _is_clock(parts: NDArray[np.float64]) -> bool:
    """Hours, minutes and seconds, if together they go on at a steady pace."""
    if parts.min() < 0 or (parts.max(axis=0) > [23, 59, 59]).any():
        return False
    steps_s = np.diff(parts @ [3600, 60, 1])
    return bool(
        steps_s.any() and np.mean((steps_s >= 0) & (abs(steps_s - np.median(steps_s)) <= 1)) > 0.95
    )


def _labels(sheet: Sheet, steady: list[int]) -> list[int]:
    """Of the columns that never change, those that number each reading, or give its tolerance."""
    numbers = sheet.values[0, steady]
    steps, gas = np.diff(numbers), sheet.having(Role.GAS)
    in_order = (
        len(steps) and not (numbers % 1).any() and 0 < steps.min() <= steps.max() <= MAX_LABEL_STEP
    )
    if in_order and steady == gas[::2] and len(gas) == 2 * len(steady):
        return steady
    return [c for c in steady if c and sheet.cell(c - 1) in _TOLERANCE_SIGNS]
