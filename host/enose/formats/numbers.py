"""Cells as numbers, with either decimal mark, thousands marks, or a unit beside them."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from enose.formats.text import Question

Decimal = Literal["point", "comma"]
Cells: TypeAlias = list[str] | pa.Array  # a column; Arrow holds those of large tables
CellReader = Callable[[str], float | None]

MISSING_WORDS = {
    *("", "nan", "-nan", "na", "n/a", "null", "none", "?", "-", "--", "inf", "-inf", "+inf"),
    *("infinity", "-infinity", "ovf", "#n/a", "#div/0!", "#value!", "#num!", "#ref!"),
}
UNIT = "ms|us|µs|sec|s|min|h|mV|V|ppm|ppb|%RH|%|°[CF]|C|[kKM]?(?:\u03a9|\u2126|[oO]hms?)|[hk]?Pa|k"
EXPONENT = "(?:[eE][+-]?[0-9]+)?"
THOUSANDS = r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?(?!,?\d)"
EITHER_MARK = ({"decimal": "comma"}, {"decimal": "point"})
SAMPLE_CELLS = 400

_PLAIN = rf"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+){EXPONENT}"
_LEAD, _SPACES = "[+-]?[1-9][0-9]{0,2}", " '\u00a0\u202f"
_POINTED = re.compile(rf"{_PLAIN}|{_LEAD}(?:[,{_SPACES}][0-9]{{3}})+(?:\.[0-9]*)?")
_COMMAED = re.compile(rf"[+-]?[0-9]*,[0-9]+{EXPONENT}|{_LEAD}(?:[.{_SPACES}][0-9]{{3}})+(?:,\d+)?")
_NUMBER = re.compile(rf"\u2212?(?:{_POINTED.pattern}|{_COMMAED.pattern}) ?({UNIT})?|(?i:nan)|\?")

_PREFIXED = re.compile("([kKMm]?)(\u03a9|\u2126|[oO]hm|V|$)s?")
_PREFIXES = {"": 1, "k": 1e3, "K": 1e3, "M": 1e6, "m": 1e-3}


class Numbers(NamedTuple):
    values: NDArray[np.float64]  # rows x columns; NaN where the cell is no number
    is_text: NDArray[np.bool_]  # neither a number nor a missing one
    units: dict[int, str]  # of the columns where each number has one beside it
    decimal: Decimal | None  # None where no cell has a comma
    readers: list[CellReader]  # for further cells of each column


@lru_cache(maxsize=1 << 12)
def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def reading(decimal: Decimal | None, unit: str, cell: str) -> float | None:
    """A cell's number: NaN for a missing one, None for text. `decimal` settles 1,234 and 1.234."""
    try:
        if decimal == "comma" or "_" in cell:
            raise ValueError
        value = float(cell)
    except ValueError:
        bare = cell.strip().removesuffix(unit).rstrip()
        if bare[-1:].isalpha() and (found := _NUMBER.fullmatch(cell.strip())) and found[1]:
            return _converted(reading(decimal, found[1], cell), found[1], unit)
        cell = bare.replace("\u2212", "-")
        pointed, commaed = _POINTED.fullmatch(cell), _COMMAED.fullmatch(cell)
        if not (pointed or commaed) or (pointed and commaed and "," in cell and not decimal):
            return math.nan if cell.lower() in MISSING_WORDS else None
        thousands = "." if commaed and (decimal == "comma" or not pointed) else ","
        value = float(re.sub(f"[{thousands}{_SPACES}]", "", cell).replace(",", "."))
    return value if math.isfinite(value) else math.nan


def _converted(value: float | None, unit: str, wanted: str) -> float | None:
    """For a sketch that goes from `995 Ohm` to `1.01 kOhm`, or from `995` to `1.01k`."""
    own, other = (_PREFIXED.fullmatch(each) for each in (unit, wanted))
    if value is None or not (own and other) or own[2].lower() != other[2].lower():
        return None
    return round(value * _PREFIXES[own[1]] / _PREFIXES[other[1]], 9)


def picked(cells: Cells, rows: Sequence[int] | NDArray[np.intp] | None = None) -> list[str]:
    """The text in these rows, or in all."""
    if not isinstance(cells, list):
        cells = (cells if rows is None else cells.take(np.asarray(rows, np.intp))).to_pylist()
    elif rows is not None:
        cells = [cells[row] for row in rows]
    return list(map(str.strip, cells))


def distinct(cells: Cells) -> tuple[list[str], NDArray[np.intp]]:
    """Each different cell once, and for each row its place among those."""
    if not isinstance(cells, list):
        coded = cells.dictionary_encode()
        return coded.dictionary.to_pylist(), coded.indices.to_numpy()
    places: dict[str, int] = {}
    codes = [places.setdefault(cell, len(places)) for cell in cells]
    return list(places), np.array(codes, np.intp)


def read_numbers(
    columns: Sequence[Cells], decimal: Decimal | None, semicolons: bool, place: Callable[[int], str]
) -> Numbers:
    """Read the columns of a text. `place` names a row's file and line."""
    height = len(columns[0])
    values, is_text = np.empty((len(columns), height)), np.zeros((len(columns), height), bool)
    rows = range(0, height, height // SAMPLE_CELLS + 1)
    unread = [c for c, cells in enumerate(columns) if not _read_plain(cells, values[c])]
    samples = {column: picked(columns[column], rows) for column in unread}
    units = {column: unit for column, cells in samples.items() if (unit := _unit_of(cells))}
    readers: list[CellReader] = [partial(reading, None, "")] * len(columns)
    if decimal == "comma" or any("," in c and is_number(c) for s in samples.values() for c in s):
        samples = {
            column: [cell.removesuffix(units.get(column, "")).strip() for cell in picked(own, rows)]
            for column, own in enumerate(columns)
        }
        decimal = decimal or _decimal_mark(samples, semicolons, lambda row: place(rows[row]))
    for column, sample in samples.items():
        own = "point" if decimal == "comma" and _shows(sample, ".") else decimal
        readers[column] = partial(reading, own, units.get(column, ""))
        if len(sample) < height and all(readers[column](cell) is None for cell in sample):
            values[column], is_text[column] = np.nan, True  # spares a look at each time stamp
        else:
            _read_any(columns[column], readers[column], own, values[column], is_text[column])
    values[np.isinf(values)] = np.nan
    return Numbers(values.T, is_text.T, units, decimal, readers)


def _read_plain(cells: Cells, values: NDArray[np.float64]) -> bool:
    """A column of nothing but plain numbers, at one go."""
    try:
        values[:] = cells if isinstance(cells, list) else cells.cast("float64").to_numpy()
    except ValueError:
        return False
    return not isinstance(cells, list) or "_" not in "".join(cells)


def _read_any(
    cells: Cells, read: CellReader, decimal: Decimal | None, values: NDArray, is_text: NDArray
) -> None:
    rest: slice | NDArray[np.bool_] = slice(None)
    if not isinstance(cells, list):  # Arrow takes the simple ones, which are most
        from pyarrow import compute

        cells = compute.utf8_trim_whitespace(cells)
        form = _PLAIN.replace(r"\.", ",") if decimal == "comma" else _PLAIN
        rest = ~np.asarray(compute.match_substring_regex(cells, f"^(?:{form})$"))
        values[~rest] = compute.replace_substring(cells.filter(~rest), ",", ".").cast("float64")
        cells = cells.filter(rest)
    words, codes = distinct(cells)
    found = list(map(read, words))
    values[rest] = np.array(found, float)[codes]
    is_text[rest] = np.array([number is None for number in found], bool)[codes]


def _unit_of(cells: list[str]) -> str:
    found = Counter(number[1] for cell in cells[:40] if (number := _NUMBER.fullmatch(cell)))
    return next((unit for unit, _ in found.most_common(1) if unit not in (None, "k")), "")


def _shows(cells: list[str], mark: str) -> bool:
    """Whether some cell is a number only with this mark as the decimal one."""
    own, other = (_POINTED, _COMMAED) if mark == "." else (_COMMAED, _POINTED)
    return any(mark in cell and own.fullmatch(cell) and not other.fullmatch(cell) for cell in cells)


def shows_thousands(cells: Sequence[str]) -> bool:
    """Whether a field's commas are no decimal ones: two in a number, or 995 beside 1,006."""
    marked = [cell.lstrip("+-") for cell in cells if "," in cell and is_number(cell)]
    if not marked or not all(re.fullmatch(THOUSANDS, cell) for cell in marked):
        return False
    crosses = any(re.fullmatch(r"[1-9]\d\d(\.\d+)?", cell) for cell in cells)
    return any(cell.count(",") > 1 or (crosses and cell[1] == ",") for cell in marked)


def _decimal_mark(
    samples: dict[int, list[str]], semicolons: bool, place: Callable[[int], str]
) -> Decimal:
    cells = [cell for sample in samples.values() for cell in sample]
    both = [cell for cell in cells if "," in cell and "." in cell and is_number(cell)]
    if both:
        return "comma" if _shows(both, ",") else "point"
    commas = _shows(cells, ",")
    if not commas and any(map(shows_thousands, samples.values())):
        return "point"
    # Spreadsheets separate by semicolons where the comma is the decimal mark.
    if not commas and semicolons and not any("." in c and is_number(c) for c in cells):
        return "comma"
    mark = "." if commas else ","
    for sample in samples.values():
        for row, cell in enumerate(sample if not (commas and _shows(sample, ".")) else ()):
            if mark in cell and _POINTED.fullmatch(cell) and _COMMAED.fullmatch(cell):
                doubt = f"{place(row)}: the mark in {cell} could be for decimals or for thousands."
                raise Question(doubt, *EITHER_MARK)
    return "comma"
