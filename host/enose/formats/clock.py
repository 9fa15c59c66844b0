"""The time of each row in seconds, from whichever columns keep it."""

import re
import time
import warnings
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from enose.errors import EnoseError
from enose.formats.layout import ANY_DATE, DURATION, TIME_OF_DAY
from enose.formats.names import SECONDS_IN, Role, time_unit_in, words_of
from enose.formats.numbers import picked
from enose.formats.sheet import Sheet
from enose.formats.text import Question

Times = NDArray[np.float64]

_UNIX_2001_S = 1e9
_YEAR_FIRST = re.compile(r"(\d{4})\D?(\d\d)\D?(\d\d)\D+(\d\d)\D?(\d\d)\D?(\d\d(?:[.,]\d+)?)")
_THREE_PARTS = re.compile(r"(\d\d?)[.h-](\d\d)[.m-](\d\d)s?")
_EXCEL_1970 = 25569
_EXCEL_DAYS = (36526, 73051)  # the years 2000 to 2100


class Clock(NamedTuple):
    time_s: Times  # NaN where a row has none; Unix time where the file gives dates
    description: str


def read_clock(sheet: Sheet, time_unit: str | None = None) -> Clock | None:
    """Of the sheet's clocks, the one that restarts least and ticks most finely."""
    columns = sheet.having(Role.TIME)
    texts = {c: _respelled(picked(sheet.columns[c])) for c in columns if not sheet.numeric[c]}
    middle = {column: cells[len(cells) // 2] for column, cells in texts.items()}
    days = [c for c, cell in middle.items() if ANY_DATE.match(cell) and ":" not in cell]
    clocks, doubts = list(_from_parts(sheet)), []
    for column in columns:
        name = sheet.names[column]
        unit = time_unit or time_unit_in(words_of(sheet.fields[column].unit))
        try:
            if column not in texts:
                clocks.append(_from_numbers(sheet.values[:, column], name, unit))
            elif days and TIME_OF_DAY.fullmatch(middle[column]):
                joined = [f"{d} {t}" for d, t in zip(texts[days[0]], texts[column], strict=True)]
                clocks.append(Clock(_from_dates(joined), f"{sheet.names[days[0]]} and {name}"))
            elif TIME_OF_DAY.fullmatch(middle[column]):
                clocks.append(Clock(_from_time_of_day(texts[column], unit), f"{name}, a clock"))
            else:
                clocks.append(Clock(_from_dates(texts[column]), f"{name}, dates and times"))
        except EnoseError as doubt:
            doubt.args = (f"{sheet.source}, column {name}: {doubt.args[0]}",)
            doubts.append(doubt)
    clocks = [clock for clock in clocks if _ticks(clock.time_s)]
    if not clocks and doubts:
        raise doubts[0]
    return min(clocks, key=lambda clock: _shortcomings(clock.time_s), default=None)


def _respelled(cells: list[str]) -> list[str]:
    """With the usual marks: 13.05.00 as 13:05:00, and 20260203_130500 as 2026-02-03 13:05:00."""
    example, changes = cells[len(cells) // 2], 2 * len(set(cells[:24])) > len(cells[:24])
    if not re.match(r"\d{4}-\d\d-\d\d[T ]\d\d:[^,]*$", example) and _YEAR_FIRST.fullmatch(example):
        return [_YEAR_FIRST.sub(r"\1-\2-\3 \4:\5:\6", cell).replace(",", ".") for cell in cells]
    if changes and _THREE_PARTS.fullmatch(example):  # a date would stay the same for long
        return [_THREE_PARTS.sub(r"\1:\2:\3", cell) for cell in cells]
    if re.fullmatch(DURATION, example):
        return [re.sub(DURATION, _with_colons, cell) for cell in cells]
    return cells


def _with_colons(duration: re.Match[str]) -> str:
    """`1d 2h 3m 4s` as 26:3:4."""
    parts = {unit: int(count) for count, unit in re.findall(r"(\d+)(\w)", duration[0])}
    return f"{24 * parts.get('d', 0) + parts.get('h', 0)}:{parts['m']}:{parts['s']}"


def _from_parts(sheet: Sheet) -> Iterator[Clock]:
    """Columns such as hour, minute and second are one clock, if each wraps into the one before."""
    units = {
        c: time_unit_in(words_of(f.unit or f.name))
        for c, f in enumerate(sheet.fields)
        if f.role == Role.TIME
    }
    sizes_s = {SECONDS_IN[unit]: c for c, unit in units.items() if unit and sheet.numeric[c]}
    parts = [(size_s, sheet.values[:, sizes_s[size_s]]) for size_s in sorted(sizes_s)]
    for (size_s, values), (above_s, above) in pairwise(parts):
        if np.nanmax(values) * size_s >= above_s or (above % 1 > 0).any():
            return
    if len(parts) > 1:
        time_s = np.sum([size_s * values for size_s, values in parts], axis=0)
        yield Clock(
            _unwrapped(time_s, 86400), " and ".join(sheet.names[c] for c in sizes_s.values())
        )


def _ticks(time_s: Times) -> bool:
    known = time_s[~np.isnan(time_s)]
    return 2 * len(known) > len(time_s) and known.min() < known.max()


def _shortcomings(time_s: Times) -> tuple[bool, int, int]:
    steps = np.diff(time_s[~np.isnan(time_s)])
    backward = min(int((steps < 0).sum()), int((steps > 0).sum()))
    return bool(np.mean(steps == 0) > 0.99), backward, int((steps == 0).sum())


def _from_numbers(values: Times, name: str, unit: str | None) -> Clock:
    if not _ticks(values):
        return Clock(values, name)
    words = words_of(name)
    unit = unit or time_unit_in(words)
    if (unpacked_s := _unpacked(values, "hhmmss" in words)) is not None:
        scale = 60.0 if unit == "min" else 1.0
        return Clock(unpacked_s * scale, f"{name}, a clock written without colons")
    first, moves = np.nanmin(values), np.abs(np.diff(values))
    step = float(np.median(moves[moves > 0])) if (moves > 0).any() else 0.0
    if not unit:
        for scale, known in ((1e-9, "ns"), (1e-6, "us"), (1e-3, "ms"), (1.0, "s")):
            # A board's own counter passes 1e9 too, but not in steps of a few seconds.
            if 1 <= first * scale / _UNIX_2001_S < 4 and (scale < 1 or step < 100):
                return Clock(values * scale, f"{name}, Unix time in {known}")
        if _EXCEL_DAYS[0] < first < _EXCEL_DAYS[1] and step < 0.001:
            return Clock(np.round((values - _EXCEL_1970) * 86400, 3), f"{name}, spreadsheet days")
        unit = _likely_unit(name, first, step)
    return Clock(values * SECONDS_IN[unit], f"{name}, in {unit}")


def _unpacked(values: Times, certain: bool) -> Times | None:
    """Seconds, if the numbers are [YYYYMMDD]HHMMSS, which jump from 59 to 100 with no pause."""
    known = ~np.isnan(values)
    days, packed = np.divmod(values[known], 1e6)
    if 100_101 <= days.min() < 400_101 and 0 < days.min() // 100 % 100 <= 12:  # YYMMDD
        days += 20_000_000
    dated = 19_700_101 < days.min() < 21_000_101
    hours, minutes, seconds = packed // 10_000, packed // 100 % 100, packed % 100
    if (days.any() and not dated) or hours.max() > 23 or max(minutes.max(), seconds.max()) >= 60:
        return None
    total_s = 3600 * hours + 60 * minutes + seconds
    if dated:
        dates = [f"{day // 10_000}-{day // 100 % 100:02}-{day % 100:02}" for day in map(int, days)]
        total_s, certain = total_s + _from_dates(dates), True
    else:
        total_s = _unwrapped(total_s, 86400)
    steps, steps_s = np.abs(np.diff(packed)), np.abs(np.diff(total_s))
    for part in (minutes, hours):
        turns = np.diff(part) != 0
        if turns.any() and (inside := ~turns & (steps > 0)).any():
            jump, jump_s = (np.median(s[turns]) / np.median(s[inside]) for s in (steps, steps_s))
            certain |= bool(jump_s <= 2 < jump)
    if not certain:
        return None
    unpacked_s = np.full(len(values), np.nan)
    unpacked_s[known] = total_s
    return unpacked_s


def _likely_unit(name: str, first: float, step: float) -> str:
    """Gas sensors are read every 5 ms to 100 s, which leaves one unit for most steps."""
    if step < 5:
        return "s"
    edge_impulse = name == "timestamp"  # always in milliseconds
    if (100 <= step < 100_000 or edge_impulse) and not 1 <= first / _UNIX_2001_S < 4:
        return "ms"
    if 1 <= first / _UNIX_2001_S < 4 and step % 60 == 0:
        return "s"
    raise Question(
        f"the time goes up by {step:g} a row, in a unit that the file does not give.",
        *({"time_unit": unit} for unit in (("s", "ms") if step < 100 else ("ms", "us"))),
    )


def _from_dates(cells: list[str]) -> Times:
    """Only differences matter, so day and month are read in the order that keeps rows closest."""
    import pandas as pd
    from pandas.tseries.api import guess_datetime_format

    if zone := re.search(r" (UTC|[A-Z]{2,3}T)$", cells[0]):
        cells = [cell.removesuffix(zone[0]) for cell in cells]
    example = cells[len(cells) // 2]
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        guesses = {guess_datetime_format(example, dayfirst=first) for first in (False, True)}
    trials: list[dict[str, Any]]
    if re.match(r"\d{4}-\d\d-\d\d", example):
        trials = [{"format": "ISO8601"}] if "M" not in example.upper() else [{"format": "mixed"}]
    elif None in guesses:
        trials = [
            {"format": "mixed", **own} for own in ({}, {"dayfirst": True}, {"yearfirst": True})
        ]
    else:
        trials = [{"format": form} for form in sorted(map(str, guesses))]
    readings = []
    for trial in trials:
        moments = pd.to_datetime(pd.Series(cells), errors="coerce", utc=True, **trial)
        since = moments.dt.as_unit("us") - pd.Timestamp(0, unit="s", tz="UTC")
        readings.append(since.dt.total_seconds().to_numpy(float))
    time_s = min(readings, key=lambda t: (np.isnan(t).sum(), np.nansum(np.abs(np.diff(t)))))
    if 2 * np.isnan(time_s).sum() > len(time_s):
        raise EnoseError(f"{example!r} is no time. Give `time_column`, or `rate_hz`.")
    return time_s


def _from_time_of_day(cells: list[str], unit: str | None) -> Times:
    from pyarrow import compute

    found = compute.extract_regex(pa.array(cells), f"^(?:{TIME_OF_DAY.pattern})$")
    *parts, half = found.drop_null().flatten()
    hours, minutes, seconds, fraction = (
        compute.utf8_lpad(part, 1, "0").cast("float64").to_numpy() for part in parts
    )
    digits = compute.utf8_length(parts[-1]).to_numpy()
    # A sketch may print 2 hundredths as ".2". Such a log has ".50", but never ".05".
    is_padded = ((digits > 1) & (fraction < 10.0 ** (digits - 1))).any()
    if not is_padded and ((digits == digits.max()) & (digits > 1) & (fraction % 10 == 0)).any():
        digits = digits.max()
    has_hours, scale = any(parts[0].unique().to_pylist()), 1.0
    if not has_hours and not digits.any():
        if unit not in ("s", "min") and not half[0].as_py():
            doubt = f"{cells[0]} could be minutes and seconds, or hours and minutes."
            raise Question(doubt, {"time_unit": "s"}, {"time_unit": "min"})
        scale = SECONDS_IN[unit or "min"]
    total_s = scale * (3600 * hours + 60 * minutes + seconds) + fraction / 10.0**digits
    is_am, is_pm = (np.asarray(compute.starts_with(half, m, ignore_case=True)) for m in "ap")
    total_s = np.where(is_am | is_pm, total_s % 43200 + 43200 * is_pm, total_s)
    time_s = np.full(len(cells), np.nan)
    time_s[np.asarray(found.is_valid())] = _unwrapped(
        total_s, 86400 if has_hours or scale > 1 else 3600
    )
    return time_s


def _unwrapped(time_s: Times, period_s: int) -> Times:
    """Times that go on past midnight, or past the hour."""
    return time_s + period_s * np.cumsum(np.diff(time_s, prepend=time_s[0]) < -0.9 * period_s)


def in_order(time_s: Times) -> NDArray[np.intp]:
    """The rows with a credible time, oldest first."""
    rows = np.flatnonzero(~np.isnan(time_s))
    steps = np.diff(time_s[rows])
    if (steps < 0).sum() > 2 * (steps > 0).sum():
        rows = rows[::-1]
    before, own, after = time_s[rows[:-2]], time_s[rows[1:-1]], time_s[rows[2:]]
    garbled = (before < after) & ((own < before) | (own > after))
    return np.delete(rows, 1 + np.flatnonzero(garbled))


def moment_of(time_s: float) -> datetime | None:
    """The date and time, if this is one: from 2001 until tomorrow. A board's uptime is not."""
    is_date = _UNIX_2001_S <= time_s < time.time() + 86400
    return datetime.fromtimestamp(time_s, UTC) if is_date else None


def from_zero(time_s: Times) -> Times:
    """Rising times from 0. Rows that share a stamp are spread over the time to the next."""
    time_s = time_s - time_s[0]
    firsts = np.flatnonzero(np.diff(time_s, prepend=-1) > 0)
    if 1 < len(firsts) < len(time_s):
        ticks_s, counts = time_s[firsts], np.diff(firsts, append=len(time_s))
        tick_s = np.median(np.diff(ticks_s))
        spans_s = np.minimum(np.diff(ticks_s, append=np.inf), tick_s)
        steps_s = spans_s / counts
        # The first and the last tick are seldom full.
        steps_s[[0, -1]] = np.minimum(steps_s[[0, -1]], tick_s / np.median(counts))
        ticks_s[0] += spans_s[0] - counts[0] * steps_s[0]
        places = np.arange(len(time_s)) - np.repeat(firsts, counts)
        time_s = np.repeat(ticks_s, counts) + places * np.repeat(steps_s, counts)
    return np.round(time_s - time_s[0], 6)
