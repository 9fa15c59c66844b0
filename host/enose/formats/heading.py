"""Finding the column names among the lines above a table's rows."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from statistics import median_low
from typing import NamedTuple

from enose.formats.layout import NOISE, looks_like_time
from enose.formats.names import Role, role_of_name
from enose.formats.numbers import MISSING_WORDS, UNIT, is_number

# In order of preference. A space stands for any run of spaces and tabs.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", " ": "spaces", ",": "commas"}
MAX_LINES_SEARCHED = 50
_UNIT_CELL = re.compile(rf"[\[(].*[\])]|{UNIT}|raw|counts?|adc|a\.u\.|units?|-|", re.IGNORECASE)
_SPACED_UNIT = re.compile(rf"(?<=\d) (?![Csh] -?\d)({UNIT})(?!\S)")
_GREETING = re.compile(
    r"[A-Z][a-z]+(?:,? [a-z][a-z\d]+){1,2}\.?|[^;\t]*(?:!|\.\.\.)|(?i:ready|start(?:ing)?|ok|hello)"
)


class Heading(NamedTuple):
    names: list[str]  # empty where a column has none
    units: dict[int, str]
    lines: list[int]  # of the names and the units
    rows_from: int  # the first line that may be a row
    used_width: int
    misfit: str = ""  # about a line that looks like the header, but does not fit the rows


def single_spaced(text: str) -> str:
    """With one space between cells, and none before a unit."""
    text = "\n".join(" ".join(line.split()) for line in text.split("\n"))
    return _SPACED_UNIT.sub(r"\1", text) if _SPACED_UNIT.search(text[-5000:]) else text


def split_line(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = single_spaced(line)
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator), [])]
    except csv.Error:  # a cell too long to be a number or a name
        return [line]


def find_heading(lines: Iterator[str], sample: list[list[str]], separator: str) -> Heading:
    """`lines` are those of the text, and `sample` holds some of its rows."""
    width = len(sample[0])
    usual = median_low(sum(map(is_number, row)) for row in sample)
    sample = sample[len(sample) > 1 :]  # the first may be the header
    numeric = [sum(map(is_number, c)) >= sum(map(_is_word, c)) for c in zip(*sample, strict=True)]
    used = [any(cells) for cells in zip(*sample, strict=True)]
    used_width = max(place for place, own in enumerate(used, 1) if own)
    above, first = [], [""] * width
    for line in lines:
        cells = split_line(line, separator)
        if used_width <= len(cells) and not any(cells[width:]) and not NOISE.search(line):
            words = sum(_is_word(cell) for cell, own in zip(cells, numeric, strict=False) if own)
            numbers = sum(is_number(cell) for cell, own in zip(cells, numeric, strict=False) if own)
            if numbers >= usual or (numbers and not words) or 2 * numbers > used_width:
                first = cells
                break
        above.append(line)
    below = [first, *(split_line(line, separator) for line in islice(lines, 3) if line.strip())]
    blank = Heading([""] * width, {}, [], 1, used_width)

    fits = {}
    for number, line in list(enumerate(above, 1))[-MAX_LINES_SEARCHED:]:
        talk = NOISE.search(line) or _is_greeting(line) or re.search(r"[^\d\s] ?[:=] ?\d", line)
        splits = [] if talk else _splits(line, separator)
        if not all(used[:used_width]):  # columns lined up with several tabs
            spread = [iter(cells) for cells in splits if len(cells) == sum(used)]
            splits += [[next(names) if own else "" for own in used] for names in spread]
        fitted = (_fitted(cells, used_width, below, numeric) for cells in splits)
        if names := next(filter(None, fitted), None):
            fits[number] = (names + [""] * width)[:width]
    if fits:
        at = max(fits, key=lambda n: (_count_names(fits[n]), any(map(role_of_name, fits[n])), n))
        after = fits.get(at + 1, [])
        units = dict(enumerate(after)) if 2 * _count_names(after) < len(after) else {}
        own = [at, at + 1][: 1 + bool(units)]
        return Heading(fits[at], units, own, own[-1] + 1, used_width)
    if len(below) > 1 and _heads(first, below[1], sample, numeric):
        at = len(above) + 1
        return Heading((first + [""] * width)[:width], {}, [at], at + 1, used_width)
    for number, line in [pair for pair in enumerate(above, 1) if pair[1].strip()][-1:]:
        cells = [cell for cell in split_line(line, separator) if cell]
        listing = (separator != " " and len(cells) > 2) or sum(map(_has_role, cells)) > 1
        if listing and 2 * len(cells) > used_width and not any(map(is_number, cells)):
            return blank._replace(
                misfit=f", line {number} names {len(cells)} columns, but the rows below have "
                f"{used_width}. Give each column one name, or remove that line."
            )
    return blank


def _is_word(cell: str) -> bool:
    return not is_number(cell) and cell.lower() not in MISSING_WORDS


def _is_greeting(line: str) -> bool:
    """`Sensors ready` is a sentence, though it stands above two columns."""
    return bool(_GREETING.fullmatch(line.strip())) and role_of_name(line) in (None, Role.FLAG)


def _has_role(cell: str) -> bool:
    return role_of_name(cell) is not None


def _count_names(cells: list[str]) -> int:
    return len({cell for cell in cells if not _UNIT_CELL.fullmatch(cell) and not is_number(cell)})


def _splits(line: str, separator: str) -> list[list[str]]:
    """The ways to cut a line into names, likeliest first."""
    text = line.lstrip("#%/ ")
    spaced = [re.split(r" {2,}|\t", text.strip()), re.split(r" +(?![ (\[])", text.strip())]
    others = [split_line(text, other) for other in SEPARATORS if other not in (" ", separator)]
    return [split_line(text, separator), *others, *(spaced if separator in " \t" else [])]


def _fitted(
    cells: list[str], width: int, below: list[list[str]], numeric: list[bool]
) -> list[str] | None:
    """The cells as one name a column, if they can be that."""
    cells = [cell.rstrip(":") for cell in cells]
    filled = [cell for cell in cells if cell]
    if 2 * len(filled) <= width - 1 or 2 * sum(map(is_number, filled)) > len(filled):
        return None
    if any(map(looks_like_time, cells[1:])) and any(map(is_number, cells)):
        return None  # the date in a banner
    ruled = any(re.fullmatch(r"[-=*_/+]{3,}", cell) for cell in filled)
    if ruled or not any(re.search(r"[^\W\d]", cell) for cell in filled):
        return None
    count = max(place for place, cell in enumerate(cells, 1) if cell)
    cells[0] = "" if looks_like_time(cells[0]) else cells[0]
    roles = [role_of_name(cell) for cell in cells[:2]]
    if width == 2 and roles[0] in (Role.CYCLE, Role.INDEX) and is_number(cells[-1]):
        return None  # the marker `Cycle 1`
    if count == width + 1 and roles == [Role.TIME] * 2 and not numeric[0]:
        return [" ".join(cells[:2]), *cells[2:]]  # Date and Time over one time stamp
    if count == width + 1 and re.fullmatch(r"(?i)comments?|notes?|remarks?", cells[width]):
        return cells[:width]
    if width <= len(cells) and count <= len(numeric):
        return cells if len(filled) > 1 or width == 1 or not cells[0] else None
    if count == width - 1 > 1:
        if not numeric[width - 1] and numeric[0]:
            return cells
        counts = len(below) > 2 and _counts([row[0] for row in below])
        if roles[0] not in (Role.TIME, Role.INDEX) and (not numeric[0] or counts):
            return ["", *cells]  # row names or a time stamp, which the header leaves out
    return None


def _counts(cells: list[str]) -> bool:
    if not all(cell.isdecimal() for cell in cells):
        return False
    return [int(cell) - int(cells[0]) for cell in cells] == list(range(len(cells)))


def _heads(
    cells: list[str], below: list[str], sample: list[list[str]], numeric: list[bool]
) -> bool:
    """Whether a row that is mostly numbers is the header: 0, 1, 2, label or time, 2600, 2602."""
    numbers = [cell for cell in cells if is_number(cell)]
    words = [c for c, own in zip(cells, numeric, strict=False) if own and _is_word(c)]
    if any(map(_has_role, words)):
        return len(cells) > 2
    if words:
        spelled = all(re.fullmatch(r"[^\W\d]+( [^\W\d]+)*", word) for word in words)
        return spelled and all(map(str.isdecimal, numbers)) and not re.search("(?i)err", words[0])
    if any(
        role_of_name(cell) in (Role.LABEL, Role.GROUP) and all(row[at] != cell for row in sample)
        for at, cell in enumerate(cells[: len(numeric)])
    ):
        return True
    telling = numbers[:1] == ["0"] or len(numbers) > 4 or any(map(_has_role, cells))
    counted = len(numbers) >= 3 and _counts(numbers) and int(numbers[0]) <= 1
    return telling and counted and not _counts([cell for cell in below if is_number(cell)])
