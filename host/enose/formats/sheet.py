"""Text as named columns of numbers, with the lines that are not data set aside."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from enose.errors import EnoseError
from enose.formats.csv_text import from_text
from enose.formats.description import Field, Format
from enose.formats.layout import COMPLAINT, Aside, Cutter, Grid, Text
from enose.formats.layouts import guess_layout
from enose.formats.limits import MAX_LINE_BYTES
from enose.formats.names import Role, distinct_names, role_of_name
from enose.formats.numbers import CellReader, Cells, distinct, picked, read_numbers
from enose.formats.text import NoDataError, Question, listed, tidy

SAMPLE_LINES = 150
SAMPLE_CHARACTERS = 30_000
# Digits and their signs and marks, as Chinese and Japanese keyboards type them.
_FULL_WIDTH = re.compile("[\uff0b\uff0d-\uff0f\uff1a]?[\uff10-\uff19]")
_QUOTED = re.compile(r'(?<![^,;\t\n])"[^"]*"(?![^,;\t\n])')
_NEARLY_NUMBER = re.compile(r"\W{0,3}\d+[.,]\d+\D{0,8}")


@dataclass(frozen=True)
class Sheet:
    source: str  # for messages
    format: Format  # with a field for each column
    given_names: list[str]  # as in the text; empty where a column has none
    columns: list[Cells]
    values: NDArray[np.float64]  # rows x columns; NaN where a cell is no number
    is_text: NDArray[np.bool_]  # rows x columns: neither a number nor a missing one
    lines: NDArray[np.int64]
    asides: list[Aside] = field(default_factory=list)
    lost_lines: Sequence[int] = ()  # of rows that were garbled, and still took their time
    header_line: int = 0
    has_roles: bool = False  # from a format that was given
    new_cutter: Callable[[], Cutter] | None = None  # with `readers`, for the lines that follow
    readers: Sequence[CellReader] = ()

    @property
    def fields(self) -> tuple[Field, ...]:
        return self.format.fields

    @cached_property
    def names(self) -> list[str]:
        return [each.name for each in self.fields]

    @cached_property
    def numeric(self) -> NDArray[np.bool_]:
        return self.is_text.sum(axis=0) <= (~np.isnan(self.values)).sum(axis=0)

    @property
    def separator(self) -> str:
        """Empty unless the text is a table."""
        return self.format.layout.table_separator() if self.format.layout else ""

    def having(self, *roles: Role) -> list[int]:
        return [column for column, each in enumerate(self.fields) if each.role in roles]

    def only(self, role: Role) -> int | None:
        """The column with this role, if there is one."""
        return one_of(self.having(role), self, role)

    def coded(self, column: int) -> tuple[NDArray[np.str_], NDArray[np.intp]]:
        """The different texts of a column in the order of their first row, and each row's."""
        cells, codes = distinct(self.columns[column])
        words, same = distinct([from_text(tidy(cell)) for cell in cells])
        return np.array(words, str), same[codes]

    def texts(self, column: int) -> NDArray[np.str_]:
        words, codes = self.coded(column)
        return words[codes]

    def cell(self, column: int, row: int | None = None) -> str:
        """The text in this row, or in the middle one."""
        return picked(self.columns[column], [len(self.lines) // 2 if row is None else row])[0]

    def place(self, row: int) -> str:
        return f"{self.source}, line {self.lines[row]}"

    def with_fields(self, fields: Sequence[Field]) -> "Sheet":
        return replace(self, format=structs.replace(self.format, fields=tuple(fields)))

    def rows(self, rows: NDArray[np.intp]) -> "Sheet":
        columns = [picked(c, rows) if isinstance(c, list) else c.take(rows) for c in self.columns]
        cut = {name: getattr(self, name)[rows] for name in ("values", "is_text", "lines")}
        return replace(self, columns=columns, **cut)

    def find_all(self, names: Sequence[str]) -> list[int]:
        """The columns of these names, which must all be there."""
        found = _places(names, self.names)
        if absent := [names[place] for place in _absent(found)]:
            raise EnoseError(
                f"{self.source} lacks {listed(absent)}: its columns are {listed(self.names)}. "
                "Name the columns in its first line."
            )
        return [place for place in found if place is not None]

    def named(self, names: Sequence[str]) -> "Sheet":
        pairs = zip(self.fields, distinct_names(names), strict=True)
        fields = [structs.replace(each, name=name) for each, name in pairs]
        return replace(self.with_fields(fields), given_names=list(names))

    def require_whole(self, columns: list[int]) -> None:
        """Stop at text in these columns, and at a row of another width."""
        self.refuse_text(columns)
        for line, text, damaged in self.asides:
            cells = [cell.strip() for cell in re.split(r"[,;|\t]", text) if cell.strip()]
            wide = len(cells) > max(1, len(self.names) / 2) and cells != self.given_names
            below = line > (self.header_line or self.lines[0]) and text[0] != "#"
            if line > self.header_line and (damaged or (wide and below)):
                raise EnoseError(
                    f"{self.source}, line {line} is not a row of {len(self.names)} cells "
                    f"with numbers like the others: {text[:60]!r}. Mend or remove it."
                )

    def refuse_text(
        self, columns: list[int], cure: str = "Mend it, or leave the cell empty."
    ) -> None:
        """Stop at the first cell of these columns that should be a number and is none."""
        for row, at in np.argwhere(self.is_text[:, columns])[:1].tolist():
            raise EnoseError(
                f"{self.place(row)}: {self.cell(columns[at], row)[:40]!r} in column "
                f"{self.names[columns[at]]} is not a number. {cure}"
            )

    def refuse_damaged_numbers(self, column: int) -> None:
        """Stop at a column of text that is more likely one of readings, and must not be dropped."""
        numbers = np.mean(~np.isnan(self.values[:, column]))
        if numbers > 0.25 or _NEARLY_NUMBER.fullmatch(self.cell(column)):
            self.refuse_text([column], "Leave only numbers there, or choose other `channels`.")


def one_of(columns: list[int], sheet: Sheet, role: Role) -> int | None:
    """The one of these columns, or the one that is called just as the role is."""
    columns = [column for column in columns if sheet.names[column].lower() == role] or columns
    if len(columns) > 1:
        names = [sheet.names[column] for column in columns]
        doubt = f"{sheet.source}: the {role} could be in {listed(names)}."
        raise Question(doubt, *({f"{role}_column": name} for name in names[:3]))
    return columns[0] if columns else None


def read_sheet(
    text: str,
    source: str,
    given: Format | None = None,
    known: Format | None = None,
    heard: list[str] | None = None,
) -> Sheet:
    """Parse a text by the format that is `given`, and infer what that leaves out.

    `known` is a dataset's or model's format, which is used if it fits and nothing else is given.
    For a port, `heard` holds the lines from which to infer the layout.
    """
    given = given or Format()
    for decimal in dict.fromkeys([None, known.decimal]) if known and given == Format() else ():
        with suppress(EnoseError):
            assert known
            sheet = _parsed(text, source, structs.replace(known, decimal=decimal), heard)
            sheet = _by_fields(sheet, known.fields, strict=True)
            if _fits(sheet):
                return sheet
    sheet = _parsed(text, source, given, heard)
    return _by_fields(sheet, given.fields, strict=False) if given.fields else sheet


def sample_lines(text: str) -> list[str]:
    """A run of whole lines from the start of the text, and one from its middle."""
    lines: list[str] = []
    end = 0
    for start in (0, text.find("\n", len(text) // 2) + 1):
        start, run = max(start, end), SAMPLE_CHARACTERS
        while text.count("\n", start, start + run) < 5 and start + run < len(text):
            run *= 4
        own = text[start : start + run].split("\n")
        own = own[: min(SAMPLE_LINES, len(own) - (start + run < len(text)))]
        lines, end = lines + own, start + sum(map(len, own)) + len(own)
    if sum(line.count('"') % 2 for line in lines) > 1:  # line breaks within quotes
        head = _QUOTED.sub(lambda cell: cell[0].replace("\n", " "), text[: 4 * SAMPLE_CHARACTERS])
        return head.split("\n")[: 2 * SAMPLE_LINES]
    return lines


def _parsed(text: str, source: str, given: Format, heard: list[str] | None) -> Sheet:
    if not heard:
        if text.count("\0", 0, 2000) > 4 and len(re.findall("[\1-\10]", text[:2000])) > 4:
            raise NoDataError(f"{source} is not a text file. Save it as CSV or as a workbook.")
        text = text.replace("\0", "")
    if not text.isascii():
        text = _FULL_WIDTH.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    sample, layout, decimal = heard or sample_lines(text), given.layout, given.decimal
    sample = [line for line in sample if len(line) <= MAX_LINE_BYTES]
    try:
        if not layout and (guess := guess_layout(Text(text, sample, decimal, bool(heard)))):
            layout, decimal = guess.layout, decimal or guess.decimal
        if not layout or layout.by_line:
            _check_line_lengths(text)
        grid = layout.read(Text(text, sample, decimal, bool(heard))) if layout else Grid([], [], [])
        if grid.misfit and not (heard or given.fields):  # a board's banner may look like one
            raise EnoseError(grid.misfit)
    except EnoseError as error:
        error.args = (source + error.args[0],)
        raise
    nothing = NoDataError(
        f"{source} has no rows of numbers{' in the layout of `format`' * bool(given.layout)}. "
        "Check that it is the right file, or describe its lines with `format`."
    )
    if not grid.columns:
        raise nothing
    lines, separator = np.asarray(grid.lines), layout.table_separator() if layout else ""
    numbers = read_numbers(
        grid.columns, decimal, separator == ";", lambda row: f"{source}, line {lines[row]}"
    )
    names = [from_text(tidy(name)) for name in grid.names]
    units, short = grid.units | numbers.units, [grid.short.get(n, n) for n in names]
    fields = tuple(
        Field(name, Role.GAS, units.get(at, ""), names[at] * (names[at] != short[at]))
        for at, name in enumerate(distinct_names(short))
    )
    found = structs.replace(given, layout=layout, decimal=numbers.decimal, fields=fields)
    sheet = Sheet(source, found, names, grid.columns, numbers.values, numbers.is_text, lines)
    remarks = _remarks(sheet, separator) if separator else {}
    if remarks:
        sheet = sheet.rows(np.delete(np.arange(len(lines)), list(remarks)))
    if np.isnan(sheet.values).all():
        raise nothing
    return replace(
        sheet,
        asides=sorted([*grid.asides, *(each for each in remarks.values() if each.text)]),
        header_line=grid.header_line,
        new_cutter=grid.new_cutter,
        readers=numbers.readers,
    )


def _check_line_lengths(text: str) -> None:
    start = 0
    while len(text) - start > MAX_LINE_BYTES:
        if (end := text.rfind("\n", start, start + MAX_LINE_BYTES + 1)) < 0:
            raise EnoseError(
                f", line {text.count(chr(10), 0, start) + 1} is longer than the limit of "
                f"{MAX_LINE_BYTES:,} characters. Save it with one sample a line."
            )
        start = end + 1


def is_remark(cells: Sequence[str], values: Sequence[float | None], readings: list[int]) -> bool:
    """Whether a row of a table's width is a title, a marker or a total, and no record.

    `values` are the cells' numbers, or None for text. `readings` are the columns of numbers.
    """
    words = sum(values[column] is None for column in readings)
    numbers = sum(not math.isnan(values[column] or 0) for column in readings) - words
    filled = sum(bool(cell.strip()) for cell in cells)
    # `Cycle 2` or `Mean,500,600`, but not a sensor's `ERR`.
    word = cells[0].strip() if values[0] is None else ""
    titled = readings[:1] == [0] and word.isalpha() and not COMPLAINT.search(word)
    sparse = 2 * filled <= len(cells) if words else filled <= bool(word)
    return titled or sparse or words > numbers


def _remarks(sheet: Sheet, separator: str) -> dict[int, Aside]:
    # Labels such as 10, 20 and air are mostly numbers, and the words among them are no remarks.
    keys = (Role.LABEL, Role.GROUP, Role.BATCH, Role.PHASE, Role.FLAG)
    is_reading = sheet.numeric.copy()
    for column in np.flatnonzero(is_reading & sheet.is_text.any(axis=0)).tolist():
        name, worded = sheet.given_names[column], sheet.is_text[:, column]
        in_runs = not (name or column) and (worded[1:] & worded[:-1]).sum() > worded.sum() / 2 > 1
        is_reading[column] = role_of_name(name) not in keys and not in_runs
    is_odd = sheet.is_text[:, is_reading].any(axis=1) | np.isnan(sheet.values).all(axis=1)
    odd, readings, remarks = np.flatnonzero(is_odd), np.flatnonzero(is_reading).tolist(), {}
    columns = [picked(cells, odd) for cells in sheet.columns] if len(odd) else []
    for row, cells in zip(odd.tolist(), zip(*columns, strict=True), strict=True):
        pairs = zip(sheet.values[row].tolist(), sheet.is_text[row], strict=True)
        if is_remark(cells, [None if text else value for value, text in pairs], readings):
            remarks[row] = Aside(int(sheet.lines[row]), separator.join(cells).strip(separator))
    return remarks


def _by_fields(sheet: Sheet, fields: tuple[Field, ...], strict: bool) -> Sheet:
    """Columns are matched to fields by name, or else in order. Those with no field are ignored."""
    if len({(each.name, each.run) for each in fields}) < len(fields):
        raise EnoseError("`format` gives two fields one name. Change one of them.")
    found = _places(
        [f.column or f.name for f in fields], [f.column or f.name for f in sheet.fields]
    )
    if None in found or not any(sheet.given_names):
        in_order = len(fields) == len(sheet.fields) and all(
            at in (None, n) for n, at in enumerate(found)
        )
        if not in_order or (strict and any(sheet.given_names[n] for n in _absent(found))):
            raise EnoseError(
                f"`format` has the fields {listed([each.name for each in fields])}, and "
                f"{sheet.source} has the columns {listed(sheet.names)}. Make them agree."
            )
        found = list(range(len(fields)))
    own = [structs.replace(each, role=Role.IGNORE) for each in sheet.fields]
    for each, at in zip(fields, found, strict=True):
        assert at is not None
        column = own[at].column or (sheet.given_names[at] and own[at].name) or each.column
        unit = own[at].unit or each.unit if strict else each.unit or own[at].unit
        name = tidy(each.name)
        own[at] = Field(name, each.role, unit, column * (column != name), each.run)
    named = [
        each.name * bool(old or each.name != f"ch{at}")
        for at, (each, old) in enumerate(zip(own, sheet.given_names, strict=True), 1)
    ]
    return replace(sheet.with_fields(own), given_names=named, has_roles=True)


def _places(names: Sequence[str], among: Sequence[str]) -> list[int | None]:
    """Where each name stands, in any letter case if not as it is."""
    places = {name.casefold(): place for place, name in enumerate(among)}
    places |= {name: place for place, name in enumerate(among)}
    return [places.get(name, places.get(name.casefold())) for name in map(tidy, names)]


def _absent(found: list[int | None]) -> list[int]:
    return [place for place, at in enumerate(found) if at is None]


def _fits(sheet: Sheet) -> bool:
    """Whether a stored format reads most of a text, with clocks that run and sensors that read."""
    unread = sum(a.line > sheet.lines[0] and bool(re.search(r"\d", a.text)) for a in sheet.asides)
    steps = np.diff(sheet.values, axis=0)
    falls, rises = (steps < 0).sum(axis=0), (steps > 0).sum(axis=0)
    orderly = sheet.having(Role.TIME, Role.LABEL, Role.GROUP, Role.PHASE)
    wanders = np.minimum(falls, rises)[orderly] > len(steps) / 6
    reads = sheet.numeric[sheet.having(Role.GAS)].all()
    return bool(2 * unread < len(sheet.lines) and reads and not wanders.any())
