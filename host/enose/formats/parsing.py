"""From text to a sheet, by a format that is given, stored or inferred."""

import math
import re
import string
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from msgspec import structs

from enose.errors import EnoseError
from enose.formats.csv_text import from_text
from enose.formats.description import Field, Format
from enose.formats.layout import COMPLAINT, Grid, NonDataLine, Text
from enose.formats.layouts import guess_layout
from enose.formats.limits import MAX_LINE_BYTES
from enose.formats.names import Role, distinct_names, role_of_name
from enose.formats.numbers import picked, read_numbers
from enose.formats.sheet import Sheet, places_of
from enose.formats.text import NoDataError, listed, tidy

SAMPLE_LINES = 150
SAMPLE_CHARACTERS = 30_000
BAUD_RATES = (4800, 9600, 19200, 38400, 57600, 74880, 115200, 230400, 460800, 921600)
# Digits and their signs and marks, as Chinese and Japanese keyboards type them.
_FULL_WIDTH = re.compile("[\uff0b\uff0d-\uff0f\uff1a]?[\uff10-\uff19]")
_HEX_ROW = re.compile(r"[\dA-Fa-f,;| \t]{1,500}")
_QUOTED = re.compile(r'(?<![^,;\t\n])"[^"]*"(?![^,;\t\n])')


def read_sheet(
    text: str,
    source: str,
    given: Format | None = None,
    known: Format | None = None,
    heard: list[str] | None = None,
) -> Sheet:
    """Parse a text by the format that is `given`, and infer what that leaves out.

    `known` is the format of like texts, which is used if it fits and nothing else is given.
    For a port, `heard` holds the lines from which to infer the layout.
    """
    given = given or Format()
    if known and given == Format():
        for decimal in dict.fromkeys([None, known.decimal]):  # the text's own mark comes first
            with suppress(EnoseError):
                sheet = _parsed(text, source, structs.replace(known, decimal=decimal), heard)
                if _fits(sheet := _by_fields(sheet, known.fields, strict=True)):
                    return sheet
    return _by_fields(_parsed(text, source, given, heard), given.fields, strict=False)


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
        if not layout:
            _refuse_hexadecimal(sample)
            if guess := guess_layout(Text(text, sample, decimal, bool(heard))):
                layout, decimal = guess.layout, decimal or guess.decimal
        if not layout or layout.by_line:
            _check_line_lengths(text)
        grid = layout.read(Text(text, sample, decimal, bool(heard))) if layout else Grid([], [], [])
        if grid.misfit and not (heard or given.fields):  # a board's banner may look like one
            raise EnoseError(grid.misfit)
    except EnoseError as error:
        error.args = (source + error.args[0],)
        raise
    where = " in the layout of `format`" if given.layout else ""
    nothing = NoDataError(
        f"{source} has no rows of numbers{where}. "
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
        Field(name, Role.GAS, units.get(at, ""), names[at] if names[at] in grid.short else "")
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
        non_data=sorted([*grid.non_data, *(each for each in remarks.values() if each.text)]),
        header_line=grid.header_line,
        new_cutter=grid.new_cutter,
        readers=numbers.readers,
    )


def _refuse_hexadecimal(sample: list[str]) -> None:
    """Stop if in most columns the letters A to F come and go as digits do."""
    some = [line.strip() for line in sample[-40:] if re.search(r"\d", line)]
    rows = [re.findall(r"\w+", line) for line in some if _HEX_ROW.fullmatch(line)]
    ends = [{cell[-1] for cell in own if cell[0].isdigit()} for own in zip(*rows, strict=False)]
    letters = [found for own in ends if len(own) > 2 and (found := own - {*string.digits})]
    is_usual = len(rows) > 0.8 * len(some) and 2 * len(letters) > len(ends)
    if is_usual and len(set.union(*letters)) > 1:
        raise EnoseError(
            f": {some[-1][:40]} seems to be hexadecimal. Say so in `format`, as "
            'lines = ["{A:hex},{B:hex}"].'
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


def _remarks(sheet: Sheet, separator: str) -> dict[int, NonDataLine]:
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
            remarks[row] = NonDataLine(
                int(sheet.lines[row]), separator.join(cells).strip(separator)
            )
    if _starts_with_baud_rate(sheet):
        remarks[0] = NonDataLine(int(sheet.lines[0]), sheet.cell(0, 0))
    return remarks


def _starts_with_baud_rate(sheet: Sheet) -> bool:
    """Above bare numbers, only its jump to the readings shows that `9600` is a banner."""
    if sheet.given_names != [""] or len(sheet.lines) < 3 or sheet.values[0, 0] not in BAUD_RATES:
        return False
    steps = np.abs(np.diff(sheet.values[:, 0]))
    return bool(steps[0] > 3 * np.fmax.reduce(steps[1:]))


def _by_fields(sheet: Sheet, fields: tuple[Field, ...], strict: bool) -> Sheet:
    """Columns are matched to fields by name, or else in order. Those with no field are ignored.

    If `strict`, a column's name must be its field's, and its unit overrules the field's.
    """
    if not fields:
        return sheet
    if len({(each.name, each.run) for each in fields}) < len(fields):
        raise EnoseError("`format` gives two fields one name. Change one of them.")
    in_text = [each.column or each.name for each in sheet.fields]
    found = places_of([each.column or each.name for each in fields], in_text)
    places = [place for place in found if place is not None]
    if len(places) < len(fields) or not any(sheet.given_names):
        places = list(range(len(fields)))
        if len(fields) != len(in_text) or not all(
            at == place or (at is None and not (strict and name))
            for at, place, name in zip(found, places, sheet.given_names, strict=True)
        ):
            raise EnoseError(
                f"`format` has the fields {listed([each.name for each in fields])}, and "
                f"{sheet.source} has the columns {listed(sheet.names)}. Make them agree."
            )
    own = [structs.replace(each, role=Role.IGNORE) for each in sheet.fields]
    names = list(sheet.given_names)
    for each, at in zip(fields, places, strict=True):
        name, column = tidy(each.name), in_text[at] if names[at] else each.column
        unit = (own[at].unit or each.unit) if strict else (each.unit or own[at].unit)
        names[at] = name if names[at] or name != own[at].name else ""
        own[at] = Field(name, each.role, unit, column if column != name else "", each.run)
    return replace(sheet.with_fields(own), given_names=names, has_roles=True)


def _fits(sheet: Sheet) -> bool:
    """Whether a stored format reads most of a text, with clocks that run and sensors that read."""
    unread = sum(a.line > sheet.lines[0] and bool(re.search(r"\d", a.text)) for a in sheet.non_data)
    steps = np.diff(sheet.values, axis=0)
    falls, rises = (steps < 0).sum(axis=0), (steps > 0).sum(axis=0)
    orderly = sheet.having(Role.TIME, Role.LABEL, Role.GROUP, Role.PHASE)
    wanders = np.minimum(falls, rises)[orderly] > len(steps) / 6
    reads = not sheet.has_roles or sheet.numeric[sheet.having(Role.GAS)].all()
    return bool(2 * unread < len(sheet.lines) and reads and not wanders.any())
