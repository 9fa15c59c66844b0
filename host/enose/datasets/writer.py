"""Adding to a dataset so that it opens whenever the writing stops.

The index is the only record of what a dataset holds, and it is replaced in one step. A captured
recording is listed as cut before its first sample, and as whole after its last is on the disk.
"""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from itertools import zip_longest
from pathlib import Path
from types import TracebackType
from typing import Self

import filelock

from enose.datasets import index
from enose.datasets.files import replacing
from enose.datasets.folder import OVERRULED, DatasetFolder, kind_of
from enose.datasets.index import (
    DATA_FOLDER,
    FORMAT_FILE,
    HEADER_FILE,
    INDEX_FILE,
    Entry,
    Header,
    Kind,
)
from enose.datasets.part import Part
from enose.datasets.recording import Recording
from enose.datasets.recording_file import write_recording
from enose.datasets.table import FeatureTable
from enose.datasets.table_file import write_table
from enose.datasets.wording import listed, tidy
from enose.errors import EnoseError
from enose.formats.limits import check_channels

LOCK_FILE = ".lock"
INCOMING_FOLDER = ".incoming"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the dataset's only writer. The system lets go of the lock if the process is killed."""
    lock = filelock.FileLock(folder / LOCK_FILE, timeout=0, thread_local=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise EnoseError(
            f"Another enose is writing to {folder}. Wait for it to end, or use another dataset."
        ) from None
    try:
        yield
    finally:
        lock.release()


class DatasetWriter:
    """Creates a dataset or adds to one. Use it in a `with` block.

    What `add` is given joins the dataset when the block ends without an error. What `begin` starts
    is in the dataset at once. The caller brings the data to the units of a dataset that has some.
    `draft` is an entry that is about to be discarded, and so has no say.
    """

    folder: DatasetFolder  # inside the block

    def __init__(
        self,
        path: str | Path,
        channels: Sequence[str],
        simulated: bool = False,
        kind: Kind | None = None,
        draft: Entry | None = None,
        *,
        units: Sequence[str] = (),
        amount_unit: str = "",
        text_format: str = "",
    ) -> None:
        self.path = Path(path)
        self.header = Header(
            index.VERSION, tuple(channels), kind, simulated, tuple(units), None, amount_unit
        )
        self._text_format = text_format
        self._draft_file = draft and draft.file
        self._incoming: list[Entry] = []
        self._recordings: dict[str, Recording] = {}  # of the incoming entries, by file
        self._last_number = 0
        self._parts: list[Part] = []
        self._exits = ExitStack()
        if kind != "table":
            check_channels(len(channels), "The new data")

    def __enter__(self) -> Self:
        destination(self.path)
        with ExitStack() as exits:
            if not self.path.exists() or self._draft_file:
                self.path.mkdir(parents=True, exist_ok=True)
                exits.callback(self._remove_if_unused)
            exits.enter_context(locked(self.path))
            exits.callback(shutil.rmtree, self.path / INCOMING_FOLDER, ignore_errors=True)
            shutil.rmtree(self.path / INCOMING_FOLDER, ignore_errors=True)  # of a killed import
            self.folder = DatasetFolder(self.path, self.header)
            if any(entry.file != self._draft_file for entry in self.folder.entries):
                self.folder = DatasetFolder(self.path)
                self._join(self.folder.header)
            # Files count too, since one whose row was removed must not be overwritten.
            files = [entry.file for entry in self.folder.entries]
            files += [path.name for path in (self.path / DATA_FOLDER).glob("*")]
            numbers = (int(found[0]) for name in files if (found := re.match(r"[0-9]+", name)))
            self._last_number = max(numbers, default=0)
            self._exits = exits.pop_all()
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        with self._exits:
            if error is None and (self._incoming or any(p.entry.is_whole for p in self._parts)):
                self._admit()

    def add(self, recording: Recording, digests: str = "", instead_of: Entry | None = None) -> None:
        """Add a recording, or put its samples in the place of a stored one's."""
        samples = len(recording.time_s)
        if not samples or recording.values.shape != (samples, len(self.header.channels)):
            raise EnoseError(
                f"Recording {recording.name} needs one row of {len(self.header.channels)} values "
                f"for each of its times, and has the shape {recording.values.shape}."
            )
        self.folder.require_kind(kind_of(recording.phase[0]))
        entry = instead_of or self._new_entry(
            recording.name, recording.label, recording.group, recording.made
        )
        entry.amount = entry.amount if recording.amount is None else float(recording.amount)
        write_recording(self._place(entry, samples, digests), self.header.channels, recording)
        self._recordings[entry.file] = recording

    def add_table(
        self, table: FeatureTable, name: str, digests: str = "", instead_of: Entry | None = None
    ) -> None:
        self.folder.require_kind("table")
        entry = instead_of or self._new_entry(name, "", None, None)
        write_table(table, self._place(entry, len(table.values), digests))

    def begin(self, label: str, group: str | None = None, amount: float | None = None) -> Part:
        """Start a recording whose samples arrive one by one."""
        entry = self._new_entry(label, label, group, datetime.now().astimezone())
        entry.name, entry.status, entry.amount = f"{entry.label} {self._last_number}", "cut", amount
        self._lay_out()
        part = Part(self.folder, entry)
        self._parts.append(part)
        self._exits.callback(part.close)
        self.folder.save([entry])
        return part

    def discard(self, entry: Entry) -> None:
        """Remove a draft, and the dataset with it if that was all."""
        self.folder.save(removed=[entry])
        self.folder.file_of(entry).unlink(missing_ok=True)
        if not self.folder.entries:
            with suppress(OSError):
                (self.path / DATA_FOLDER).rmdir()
                (self.path / INDEX_FILE).unlink()
                (self.path / HEADER_FILE).unlink()

    def _join(self, stored: Header) -> None:
        new, self.header = self.header, stored
        if new.kind:
            self.folder.require_kind(new.kind)
        for what in ("channels", "units"):
            held, given = getattr(stored, what), getattr(new, what)
            # A unit may be given to readings that had none.
            if held and given and any(a not in ("", b) for a, b in zip_longest(held, given)):
                raise EnoseError(
                    f"{self.path} has the {what} {listed(held)}, and the new data has "
                    f"{listed(given)}. Give another `out`."
                )
        if stored.simulated != new.simulated:
            held, given = ("simulated", "real") if stored.simulated else ("real", "simulated")
            raise EnoseError(f"{self.path} holds {held} data, not {given}. Give another `out`.")
        stored.units = new.units or stored.units
        stored.amount_unit = stored.amount_unit or new.amount_unit

    def _new_entry(self, name: str, label: str, group: str | None, made: datetime | None) -> Entry:
        self._last_number += 1
        slug = re.sub(r"[^A-Za-z0-9-]+", "_", name)[-40:].strip("_")
        return Entry(
            f"{self._last_number:05}_{slug}.csv",
            tidy(name),
            tidy(label),
            tidy(group or ""),
            made=made.isoformat(timespec="seconds") if made else "",
        )

    def _place(self, entry: Entry, samples: int, digests: str) -> Path:
        """Where the entry's file waits until the block ends."""
        if not self._incoming:
            (self.path / INCOMING_FOLDER).mkdir(exist_ok=True)
        entry.samples, entry.digests = samples, digests
        entry.faults = OVERRULED if entry.faults == OVERRULED else ""
        self._incoming.append(entry)
        return self.path / INCOMING_FOLDER / entry.file

    def _lay_out(self) -> None:
        """Make the folder a dataset, and then give it its other files."""
        if not (self.path / INDEX_FILE).is_file():
            self.folder.save()
        (self.path / DATA_FOLDER).mkdir(exist_ok=True)
        if self._text_format:
            with replacing(self.path / FORMAT_FILE) as file:
                file.write(self._text_format.encode())
            self._text_format = ""

    def _admit(self) -> None:
        folder = self.folder
        # Earlier faults are judged again, since the new recordings may show a sensor to be coarse.
        doubtful = [
            entry
            for entry in index.updated(folder.entries, self._incoming)
            if entry.status == "fault" or (entry.status == "ok" and not entry.faults)
        ]
        folder.check(doubtful, self._recordings)
        self._lay_out()
        try:
            for entry in self._incoming:
                (self.path / INCOMING_FOLDER / entry.file).replace(folder.file_of(entry))
            folder.save([*self._incoming, *doubtful])
        except BaseException:
            listed_files = {entry.file for entry in index.read_index(self.path)}
            for entry in self._incoming:
                if entry.file not in listed_files:
                    folder.file_of(entry).unlink(missing_ok=True)
            raise

    def _remove_if_unused(self) -> None:
        if {path.name for path in self.path.iterdir()} <= {LOCK_FILE}:
            with suppress(OSError), locked(self.path):
                (self.path / LOCK_FILE).unlink()
            with suppress(OSError):
                self.path.rmdir()


def destination(path: Path) -> DatasetFolder | None:
    """The dataset that an addition joins, or None if it is the first. Other files are refused."""
    if not path.exists():
        return None
    if index.is_dataset(path):
        return folder if (folder := DatasetFolder(path)).entries else None
    if path.is_dir():
        names = {each.name for each in path.iterdir() if not each.name.startswith(".")}
        with suppress(EnoseError):
            if names <= {INDEX_FILE} and not index.read_index(path):
                return None  # 0.2.0 wrote the index first, and may have been stopped there
    raise EnoseError(f"{path} exists and is not a dataset. Give `out` a new or empty folder.")
