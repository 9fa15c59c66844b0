"""The two files that describe a dataset folder: dataset.json and index.csv."""

import codecs
import csv
import io
import math
from collections.abc import Iterable
from itertools import zip_longest
from pathlib import Path
from typing import Literal

import msgspec

from enose.datasets.files import replacing
from enose.datasets.wording import tidy
from enose.errors import EnoseError
from enose.formats.csv_text import csv_lines, from_text
from enose.formats.text import read_text

VERSION = 2
HEADER_FILE = "dataset.json"
INDEX_FILE = "index.csv"
PENDING_FILE = "index-pending.csv"  # rows that wait while another program holds the index
FORMAT_FILE = "format.toml"
DATA_FOLDER = "data"

Kind = Literal["cycles", "streams", "table"]
Status = Literal["ok", "fault", "cut", "gaps", "excluded"]


class Header(msgspec.Struct):
    version: int
    channels: tuple[str, ...]  # of a table: its feature columns
    kind: Kind | None = None  # None until the first recording is whole
    simulated: bool = False
    units: tuple[str, ...] = ()  # "" where the source named none. Version 1 kept no units at all.
    rate_hz: float | None = None
    amount_unit: str = ""

    def __post_init__(self) -> None:
        if len(self.units) not in (0, len(self.channels)):
            raise ValueError('"units" must have one for each of the "channels"')


class Entry(msgspec.Struct):
    """One row of the index: a recording, or one imported feature table."""

    file: str
    name: str
    label: str = ""
    group: str = ""
    amount: float | None = None
    status: Status = "ok"
    faults: str = ""  # empty until it has been checked
    made: str = ""  # ISO 8601
    samples: int = 0
    missed_samples: int = 0
    digests: str = ""  # of its values and of its source file's, to know them when they come again
    others: dict[str, str] = {}  # the cells of columns that a user has added

    @property
    def is_whole(self) -> bool:
        return self.status in ("ok", "fault")


_COLUMNS = Entry.__struct_fields__[:-1]


class _Versioned(msgspec.Struct):
    version: int


def is_dataset(path: str | Path) -> bool:
    return (Path(path) / HEADER_FILE).is_file()


def read_header(folder: Path) -> Header:
    path = folder / HEADER_FILE
    if not folder.exists():
        raise EnoseError(f"{folder} does not exist. Check the path.")
    if not path.is_file():
        raise EnoseError(
            f"{folder} is not a dataset: it has no {HEADER_FILE}. "
            "Make one from your files with `enose import SRC --out DATASET`."
        )
    text = read_text(path)
    try:
        if (version := msgspec.json.decode(text, type=_Versioned).version) > VERSION:
            raise EnoseError(
                f"{folder} has format version {version}, and this enose reads version {VERSION}. "
                "Upgrade enose."
            )
        return msgspec.json.decode(text, type=Header)
    except msgspec.DecodeError as error:
        raise EnoseError(f"{path} is damaged ({error}). Mend it, or import again.") from error


def write_header(folder: Path, header: Header) -> None:
    """Write it if it has changed. Keys that a user has added stay."""
    path = folder / HEADER_FILE
    stored = msgspec.json.decode(read_text(path)) if path.is_file() else {}
    fields = stored | msgspec.json.decode(msgspec.json.encode(header))
    if fields != stored:
        with replacing(path) as file:
            file.write(msgspec.json.format(msgspec.json.encode(fields)) + b"\n")


def read_index(folder: Path) -> list[Entry]:
    """The entries in the order they were added, also after a spreadsheet has saved the file."""
    if not (folder / INDEX_FILE).is_file() and any((folder / DATA_FOLDER).glob("*")):
        raise EnoseError(
            f"{folder / INDEX_FILE} is missing. Restore it, or import the files again."
        )
    return updated(_read_rows(folder / INDEX_FILE), _read_rows(folder / PENDING_FILE))


def updated(entries: Iterable[Entry], changed: Iterable[Entry]) -> list[Entry]:
    """The entries, with each changed one in the place of its file's, or else at the end."""
    return list({entry.file: entry for entry in (*entries, *changed)}.values())


def write_index(folder: Path, entries: list[Entry]) -> bool:
    """Whether it was written. If not, what changed waits in a file that `read_index` reads too."""
    try:
        _write_rows(folder / INDEX_FILE, entries)
    except PermissionError:  # Windows replaces no file that is open, as in a spreadsheet
        stored = {entry.file: entry for entry in _read_rows(folder / INDEX_FILE)}
        _write_rows(folder / PENDING_FILE, [e for e in entries if e != stored.get(e.file)])
        return False
    (folder / PENDING_FILE).unlink(missing_ok=True)
    return True


def _read_rows(path: Path) -> list[Entry]:
    if not path.is_file():
        return []
    text = read_text(path)
    separator = max(",;\t|", key=text[: text.lower().find("label") + len("label,")].count)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows = (cells for row in reader if any(cells := [from_text(cell.strip()) for cell in row]))
    try:
        names = next((row for row in rows if "file" in map(str.lower, row)), None)
        if names is None:
            raise csv.Error("no line names the columns file, name and label")
        return [_entry(names, row) for row in rows]
    except (msgspec.ValidationError, csv.Error) as error:
        raise EnoseError(f"{path}, line {reader.line_num}: {error}. Mend that line.") from error


def _entry(names: list[str], row: list[str]) -> Entry:
    fields: dict[str, str] = {}
    others: dict[str, str] = {}
    for place, (name, cell) in enumerate(zip_longest(names, row, fillvalue=""), 1):
        if (key := name.lower()) in _COLUMNS and key not in fields:
            fields[key] = tidy(cell)
        elif name or cell:
            taken = not name or name in others or key in fields
            others[f"{name} column {place}".strip() if taken else name] = cell
    fields["status"] = fields.get("status", "").lower()
    fields["amount"] = fields.get("amount", "").replace(",", ".")
    filled = {key: cell for key, cell in fields.items() if cell}
    entry = msgspec.convert(filled | {"others": others}, Entry, strict=False)
    if not math.isfinite(entry.amount or 0):
        entry.amount = None
    if any(mark in entry.file for mark in "/\\:"):
        raise csv.Error(f"`file` must be the name of a file in {DATA_FOLDER}")
    return entry


def _write_rows(path: Path, entries: list[Entry]) -> None:
    others = list(dict.fromkeys(name for entry in entries for name in entry.others))
    rows = [
        [*msgspec.structs.astuple(entry)[:-1], *map(entry.others.get, others)] for entry in entries
    ]
    with replacing(path) as file:
        # Excel needs the mark to show accents.
        file.write(codecs.BOM_UTF8 + csv_lines([[*_COLUMNS, *others], *rows]))
