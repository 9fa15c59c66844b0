"""A dataset folder that is open: its header, its index, and the files that the index lists."""

import hashlib
import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from enose.datasets import index
from enose.datasets.conforming import usual_rate_hz
from enose.datasets.faults import find_faults
from enose.datasets.index import DATA_FOLDER, INDEX_FILE, Entry, Header, Kind
from enose.datasets.recording import Dataset, Recording
from enose.datasets.recording_file import count_samples, ends_in_a_cell, read_samples
from enose.datasets.sittings import group_sittings, made_of
from enose.datasets.table import FeatureTable
from enose.datasets.table_file import read_stored_table
from enose.datasets.units import unit_named
from enose.datasets.wording import Notes, common_spellings
from enose.errors import EnoseError
from enose.formats.text import read_text
from enose.terminal import note
from enose_shared import health
from enose_shared.phases import STREAM

NO_FAULTS = "none"
OVERRULED = "overruled"
_KIND_TEXT = {"cycles": "sniffs with phases", "streams": "plain streams", "table": "a table"}
_EXAMPLES = 15  # recordings that show what is usual in a dataset
_CHECKED_VALUES = 50_000  # a longer recording is checked on every nth row, to keep memory flat
_RATE_ROWS = slice(1000)
_ROWS_FOR_THREADS = 1000

_log = logging.getLogger(__name__)


def kind_of(phase: int) -> Kind:
    return "streams" if phase == STREAM else "cycles"


def digest_of(*arrays: NDArray) -> str:
    """Starts with a letter, so that a spreadsheet does not take it for a number."""
    digest = hashlib.blake2b(digest_size=8)
    for values in arrays:
        digest.update(np.ascontiguousarray(values).data)
    return "x" + digest.hexdigest()


class DatasetFolder:
    """Reads a dataset of any format version. `header` is for one that is yet to be written."""

    def __init__(self, path: str | Path, header: Header | None = None) -> None:
        self.path = Path(path)
        self.header = header or index.read_header(self.path)
        self.notes = Notes()
        self.entries = index.read_index(self.path)
        self._index_is_free = True
        self._tidy()

    @property
    def whole_entries(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.is_whole]

    def text_format(self) -> str:
        path = self.path / index.FORMAT_FILE
        return read_text(path) if path.is_file() else ""

    def rate_hz(self) -> float | None:
        """The dataset's rate. Until the header has one, it is measured on a few recordings."""
        if self.header.rate_hz or self.header.kind == "table":
            return self.header.rate_hz
        starts = (self._readable(each, _RATE_ROWS) for each in self.examples(self.whole_entries))
        return usual_rate_hz(list(filter(None, starts)))

    def units(self, given: str | None = None) -> tuple[str, ...]:
        """The units that additions must have. `given` is the unit of readings that name none."""
        return tuple(unit or unit_named(given or "") for unit in self.header.units)

    def require_kind(self, kind: Kind) -> None:
        if self.header.kind not in (None, kind):
            raise EnoseError(
                f"{self.path} holds {_KIND_TEXT[self.header.kind]}, and cannot also hold "
                f"{_KIND_TEXT[kind]}. Give another `out`."
            )
        self.header.kind = kind

    def file_of(self, entry: Entry) -> Path:
        return self.path / DATA_FOLDER / entry.file

    def recording(self, entry: Entry, rows: slice | None = None) -> Recording:
        path, cut = self._existing(entry), entry.status == "cut"
        samples = read_samples(path, self.header.channels, cut, rows)
        if not rows:
            self._compare_with_index(entry, samples["values"])
        return Recording(
            entry.name,
            entry.label,
            entry.group or None,
            amount=entry.amount,
            made=made_of(entry),
            faults=self.faults_of(entry),
            **samples,
        )

    def table(self, entry: Entry) -> FeatureTable:
        header = self.header
        table = read_stored_table(self._existing(entry), header.channels, header.amount_unit)
        self._compare_with_index(entry, table.values)
        is_added = len(table.values) > entry.samples > 0 and table.ends_in_totals()
        return table.rows(np.arange(len(table.values) - 1)) if is_added else table

    def dataset(self, entries: Sequence[Entry]) -> Dataset:
        """These recordings. Any that are yet to be checked for faults are checked now."""
        # Arrow lets other threads run, which pays where the files are not tiny.
        are_long = sum(entry.samples for entry in entries) > _ROWS_FOR_THREADS * len(entries)
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
            recordings = list(
                pool.map(self.recording, entries) if are_long else map(self.recording, entries)
            )
        read = {entry.file: each for entry, each in zip(entries, recordings, strict=True)}
        unchecked = [entry for entry in entries if entry.is_whole and not entry.faults]
        self.check(unchecked, read)
        read |= {e.file: replace(read[e.file], faults=self.faults_of(e)) for e in unchecked}
        header = self.header
        return Dataset(
            header.channels,
            tuple(read.values()),
            header.simulated,
            header.units if any(header.units) else (),
            header.amount_unit,
            self.text_format(),
        )

    def examples(self, entries: Sequence[Entry]) -> list[Entry]:
        """A few of the entries, evenly spread."""
        return list(entries[:: len(entries) // _EXAMPLES + 1])

    def require_file(self, entry: Entry) -> None:
        """Refuse an entry whose file is missing or cut short. A whole file is not parsed."""
        if count_samples(self._existing(entry)) < entry.samples:
            (self.table if self.header.kind == "table" else self.recording)(entry)

    def check(self, entries: Sequence[Entry], read: Mapping[str, Recording]) -> None:
        """Set the faults and status of these entries. `read` has recordings at hand, by file."""
        if not entries or self.header.kind == "table":
            return
        files = {entry.file for entry in entries}
        others = self.examples([entry for entry in self.whole_entries if entry.file not in files])
        at_hand = dict(read)
        for entry in (each for each in (*entries, *others) if each.file not in read):
            step = entry.samples * len(self.header.channels) // _CHECKED_VALUES + 1
            if own := self._readable(entry, slice(0, None, step) if step > 1 else None):
                at_hand[entry.file] = own
        entries = [entry for entry in entries if entry.file in at_hand]
        found = find_faults(
            [at_hand[entry.file] for entry in entries],
            self.header.channels,
            [at_hand[entry.file] for entry in others if entry.file in at_hand],
        )
        for entry, faults in zip(entries, found, strict=True):
            cells = [_fault_cell(name, code) for name, code in faults.items()]
            entry.faults, entry.status = "; ".join(cells) or NO_FAULTS, "fault" if cells else "ok"
            if not entry.digests and len(values := at_hand[entry.file].values) >= entry.samples:
                entry.digests = digest_of(values)
        _log.info("checked %d recordings, %d with faults", len(found), sum(map(bool, found)))

    def faults_of(self, entry: Entry) -> dict[str, int]:
        """The code of each faulty channel. A status that was set to `ok` overrules them."""
        cells = f"; {entry.faults}; ".casefold()
        return {
            name: code
            for name in (self.header.channels if entry.status == "fault" else ())
            for code in range(len(health.NAMES))
            if f"; {_fault_cell(name, code)}; ".casefold() in cells
        }

    def save(self, changed: Iterable[Entry] = (), removed: Iterable[Entry] = ()) -> None:
        """Write these changes, beside any that were made to index.csv since it was read."""
        gone = {entry.file for entry in removed}
        entries = index.updated(index.read_index(self.path), changed)
        self.entries = [entry for entry in entries if entry.file not in gone]
        self.header.version, self.header.rate_hz = index.VERSION, self.rate_hz()
        self._tidy()
        # The header comes first: with no index, it is an empty dataset that can be written again.
        index.write_header(self.path, self.header)
        was_free = self._index_is_free
        self._index_is_free = index.write_index(self.path, self.entries)
        if was_free and not self._index_is_free:
            note(
                f"{self.path / INDEX_FILE} is open in another program. The changes count, and wait "
                f"in {index.PENDING_FILE} until the next one is made with the file closed."
            )

    def _tidy(self) -> None:
        entries = self.entries
        for field in ("label", "group"):
            spellings = common_spellings(getattr(entry, field) for entry in entries)
            self.notes.add_respellings(spellings)
            for entry in entries:
                setattr(entry, field, spellings[getattr(entry, field)])
        if not self.header.simulated:  # there, each capture is another day
            group_sittings(entries, self.header.rate_hz)

    def _readable(self, entry: Entry, rows: slice | None) -> Recording | None:
        with suppress(EnoseError):  # opening the dataset names the damage
            return self.recording(entry, rows)
        return None

    def _existing(self, entry: Entry) -> Path:
        if not (path := self.file_of(entry)).is_file():
            raise EnoseError(f"{path} is missing. Restore it, or remove its row from {INDEX_FILE}.")
        return path

    def _compare_with_index(self, entry: Entry, values: NDArray[np.float64]) -> None:
        """Refuse a file that was cut. One that was edited, or checked in part, is checked anew."""
        if len(values) >= entry.samples and digest_of(values) in entry.digests:
            return
        path = self.file_of(entry)
        if entry.faults == NO_FAULTS or (entry.status == "fault" and not entry.digests):
            entry.faults = ""
        if len(values) < entry.samples:
            raise EnoseError(
                f"{path} is cut short: it has {len(values):,} of the {entry.samples:,} rows that "
                f"were stored. Restore it, or exclude it with `enose recordings`. If you took the "
                f"rows out, set its samples in {INDEX_FILE} to {len(values)}."
            )
        if entry.digests and ends_in_a_cell(path):
            raise EnoseError(
                f"{path} is cut short in its last line. Restore it or, if that line is right, "
                "end it with a line break."
            )


def _fault_cell(channel: str, code: int) -> str:
    return f"{channel}: {health.NAMES[code]}"
