"""From records to samples by a format, for a whole text or for a port's lines as they come."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath

import numpy as np
from msgspec import structs

from enose.errors import EnoseError
from enose.formats.description import Field, Format
from enose.formats.keys import Pivot, spread
from enose.formats.layout import NonDataLine
from enose.formats.names import Role
from enose.formats.numbers import THOUSANDS
from enose.formats.parsing import is_remark
from enose.formats.runs import split_runs
from enose.formats.sheet import Sheet
from enose.formats.text import Note, listed, tidy

Row = tuple[float, ...]

# Past this share of damaged lines the text is not what it seems to be.
MAX_DAMAGED_SHARE = 0.2
ALWAYS_TOLERATED_LINES = 2  # the first and the last of a serial log
ROWS_SHOWN = 3
_NUMBERS = (Role.GAS, Role.CLIMATE, Role.AMOUNT)


def is_garbled(cell: str) -> bool:
    """A word such as ERR is one lost reading. Digits run together spoil the whole record."""
    return not cell.replace(" ", "").isalpha()


def refuse_much_damage(sheet: Sheet, from_line: int = 0) -> None:
    damaged = [each for each in sheet.non_data if each.damaged and each.line >= from_line]
    rows = int((counted := sheet.lines >= from_line).sum())
    if len(damaged) > max(MAX_DAMAGED_SHARE * (rows + len(damaged)), ALWAYS_TOLERATED_LINES):
        raise EnoseError(
            f"{sheet.source} has {rows:,} rows of {len(sheet.names)} cells and {len(damaged):,} of "
            f"another length, the first on line {damaged[0].line}: {damaged[0].text[:40]!r}. "
            "Give every row the same columns, or describe them with `format`."
        )
    for column in sheet.having(Role.GAS):
        if sheet.is_text[counted, column].sum() > max(MAX_DAMAGED_SHARE * rows, 1):
            sheet.refuse_text([column])


def samples_of(sheet: Sheet, described: Format, note: Note) -> dict[str, Sheet]:
    """The sheet with a sound row for each sample, by run. Its non-data lines are remarks only."""
    # Files with the same columns may still state other units.
    pairs = zip(described.fields, sheet.fields, strict=True)
    fields = [
        f if f.role == Role.TIME and not own.unit else structs.replace(f, unit=own.unit)
        for f, own in pairs
    ]
    sheet = replace(sheet, format=described).with_fields(fields)
    name = PurePath(sheet.source).name
    damaged = [each for each in sheet.non_data if each.damaged]
    refuse_much_damage(sheet)
    garbled = set()
    for column in sheet.having(Role.GAS):
        for row in np.flatnonzero(sheet.is_text[:, column]).tolist():
            cell = sheet.cell(column, row)
            if is_garbled(cell):
                garbled.add(row)
                damaged.append(NonDataLine(int(sheet.lines[row]), cell))
            else:
                note("Read as missing", f"{name}:{sheet.lines[row]} {cell[:30]!r}")
    for line, text, _ in sorted(damaged):
        note("Skipped lines that are cut or garbled", f"{name}:{line} {text[:30]!r}")
    values = sheet.values
    for marker in described.missing or ():
        marked = (values == marker) & [each.role in _NUMBERS for each in fields]
        if marked.any():
            note(f"Read {marker:g} as missing", f"{int(marked.sum()):,} in {name}")
            values = np.where(marked, np.nan, values)
    sheet = replace(sheet, values=values, non_data=[a for a in sheet.non_data if not a.damaged])
    if garbled:
        sheet = replace(sheet, lost_lines=sheet.lines[sorted(garbled)].tolist())
        sheet = sheet.rows(np.delete(np.arange(len(values)), list(garbled)))
    return {run: spread(own, note) for run, own in split_runs(sheet).items()}


def explained(described: Format, fields: Sequence[Field], rows: Iterable[Sequence]) -> list[str]:
    """A format in words, with the first rows as it reads them. Those have a cell for each field."""
    assert described.layout
    form = described.layout.in_words() + (
        ", decimal commas" if described.decimal == "comma" else ""
    )
    lines = [f"Read as: {form}"]
    for role in Role:
        names = list(dict.fromkeys(each.name for each in fields if each.role == role))
        if names and role in (Role.LABEL, Role.GROUP, Role.PHASE, Role.AMOUNT):
            lines.append(f"{role.capitalize()} from the column: {listed(names)}")
        elif names and role == Role.KEY:
            lines.append(f"A channel for each value of: {listed(names)}")
        elif names and role not in (Role.GAS, Role.EMPTY):
            lines.append(f"Not channels ({role.in_words}): {listed(names, 24)}")
    lines += [f'The line "{words}" means: {own}' for words, own in described.markers.items()]
    shown = [at for at, each in enumerate(fields) if each.role in (Role.TIME, Role.LABEL, Role.GAS)]
    for number, row in zip(range(1, ROWS_SHOWN + 1), rows, strict=False):
        cells = {at: row[at] if isinstance(row[at], str) else f"{row[at]:.12g}" for at in shown}
        pairs = [
            f"{fields[at].name} = {cell}"
            for at, cell in cells.items()
            if cell != "nan" or fields[at].role == Role.GAS
        ]
        lines.append(f"Row {number}: {listed(pairs, 8)}")
    return lines


def first_rows(sheet: Sheet) -> list[list[str | float]]:
    return [
        [value if sheet.numeric[c] else sheet.cell(c, row) for c, value in enumerate(values)]
        for row, values in enumerate(sheet.values[:ROWS_SHOWN].tolist())
    ]


def _in_no_run(own: Field) -> Field:
    """A port gives one run, so columns that are named as several are only more channels."""
    return Field(own.column, own.role, own.unit) if own.run else own


class RowReader:
    """Reads further lines as a sheet's were read. A row has a number for each of `fields`."""

    def __init__(self, sheet: Sheet) -> None:
        assert sheet.new_cutter
        self._new_cutter, self._readers = sheet.new_cutter, sheet.readers
        self._cut = self._new_cutter()
        self._starts_at_pauses = bool(sheet.format.layout and sheet.format.layout.has_no_landmark())
        self._arrival_s, self._longest_pause_s = math.inf, 0.0
        self._gas = sheet.having(Role.GAS)
        self._missing = set(sheet.format.missing or ())
        self._pivot = Pivot[Row](sheet, on_port=True) if sheet.having(Role.KEY) else None
        self._is_table = bool(sheet.separator)
        self._readings = [c for c in sheet.having(*_NUMBERS, Role.TIME) if sheet.numeric[c]]
        # Readings in the hundreds may go on as `1,006`.
        self._may_gain_commas = (
            []
            if sheet.format.decimal
            else [c for c in self._gas if 10 <= np.fmax.reduce(sheet.values[:, c]) < 1000]
        )
        self._is_plain = not (self._pivot or self._missing or sheet.format.decimal)
        self._is_plain &= bool(sheet.numeric.all())
        self.fields = self._pivot.fields if self._pivot else list(map(_in_no_run, sheet.fields))
        self.unread: list[str] = []  # the lines since the last record that were none
        self.passed_over: list[str] = []  # all such lines in the last call of `rows`

    def rows(self, lines: Sequence[str], arrival_s: float = 0.0) -> list[Row | None]:
        """The rows that these lines complete, with None for each that arrived damaged."""
        if self._starts_at_pauses and lines:
            pause_s, self._arrival_s = arrival_s - self._arrival_s, arrival_s
            self._longest_pause_s = max(self._longest_pause_s, pause_s)
            if pause_s > self._longest_pause_s / 2:
                self._cut = self._new_cutter()
        rows: list[Row | None] = []
        self.passed_over.clear()
        for line in lines:
            for record in self._cut([(0, line)]):
                if isinstance(record, NonDataLine):
                    rows += self._pass_over(record.text, record.damaged)
                else:
                    rows += self._rows_of(record[1], line)
        return rows

    def _pass_over(self, line: str, damaged: bool) -> list[None]:
        """A damaged line is a lost row, or with keys one missing reading of its scan."""
        if any(map(str.isdigit, line)):
            self.unread.append(line)
            self.passed_over.append(line)
        return [None] if damaged and not self._pivot else []

    def _rows_of(self, cells: Sequence[str], line: str) -> Sequence[Row | None]:
        if self._is_plain and "_" not in line:
            with suppress(ValueError):  # most rows need nothing but `float`
                if math.isfinite(sum(row := tuple(map(float, cells)))):
                    self.unread.clear()
                    return [row]
        found = [read(cell) for read, cell in zip(self._readers, cells, strict=True)]
        for column in self._may_gain_commas:
            if found[column] is None and re.match(THOUSANDS, cells[column].strip()):
                found[column] = self._readers[column](cells[column].replace(",", ""))
        if None in found or not "".join(cells).strip():
            if self._is_table and is_remark(cells, found, self._readings):
                return self._pass_over(line, damaged=line[:1].isdigit())
            if any(found[c] is None and is_garbled(cells[c].strip()) for c in self._gas):
                return self._pass_over(line, damaged=True)
        self.unread.clear()
        row = tuple(math.nan if own is None or own in self._missing else own for own in found)
        if not self._pivot:
            return [row]
        key = tuple(tidy(cells[column]) for column in self._pivot.key_columns)
        columns = [column for _, column in self._pivot.sources]
        return [
            tuple(own[c] if own else math.nan for own, c in zip(scan, columns, strict=True))
            for scan in self._pivot.add(key, row)
        ]
