"""A comparison's folder: what was asked, and each finished trial, so that it can resume."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import filelock
import msgspec
import numpy as np

from enose.datasets.table import FeatureTable
from enose.errors import EnoseError
from enose.evaluation.comparison.protocol import Settings
from enose.evaluation.comparison.trial import RELEASE, Trial

FORMAT_VERSION = 1
FORMAT_RELEASE = "0.2.0"  # it is part of the names of this format's folders
HEADER_FILE = "comparison.json"
TRIALS_FILE = "trials.jsonl"
LOCK_FILE = ".lock"


class Header(msgspec.Struct, frozen=True):
    """All that a trial's result depends on, apart from its selector, run and fold."""

    version: int
    enose: str  # the release that began it; any later one may go on
    data: str
    settings: Settings


def make_header(table: FeatureTable, settings: Settings) -> Header:
    digest = hashlib.sha256(np.ascontiguousarray(table.values).data)
    for column in (table.names, table.labels, table.groups, table.recordings):
        digest.update(msgspec.json.encode(np.asarray(column).tolist()))
    return Header(FORMAT_VERSION, RELEASE, digest.hexdigest(), settings)


def default_folder(header: Header, selectors: tuple[str, ...], runs: int) -> Path:
    """A name that the same command finds again in any release, and that no other shares."""
    header = msgspec.structs.replace(header, enose=FORMAT_RELEASE)
    digest = hashlib.sha256(msgspec.json.encode([header, selectors, runs])).hexdigest()
    return Path(f"comparison-{digest[:8]}")


@dataclass
class Journal:
    trials: dict[tuple[str, int, int], Trial] = field(default_factory=dict)
    file: BinaryIO | None = None

    def add(self, trial: Trial) -> None:
        self.trials[trial.selector, trial.run, trial.fold] = trial
        if self.file:
            self.file.write(msgspec.json.encode(trial) + b"\n")
            self.file.flush()


@contextmanager
def open_journal(folder: Path, header: Header, force: bool = False) -> Iterator[Journal]:
    """The trials already in the folder, and the way to add more. `force` starts afresh."""
    header_path, trials_path = folder / HEADER_FILE, folder / TRIALS_FILE
    if folder.exists() and not header_path.is_file() and not _is_empty_folder(folder):
        raise EnoseError(f"{folder} exists and is not a comparison. Give `out` a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(filelock.FileLock(folder / LOCK_FILE, timeout=0))
        except filelock.Timeout:
            raise EnoseError(
                f"Another comparison is writing to {folder}. Wait for it, or give another `out`."
            ) from None
        if force or not header_path.exists():
            trials_path.unlink(missing_ok=True)
            header_path.write_bytes(msgspec.json.format(msgspec.json.encode(header)))
        _check_same(header_path, header)
        file = stack.enter_context(trials_path.open("ab"))
        stored = trials_path.read_bytes()
        if stored and not stored.endswith(b"\n"):
            file.write(b"\n")
        journal = Journal()
        for line in stored.splitlines():
            with suppress(msgspec.DecodeError):  # a trial that was cut short is run again
                trial = msgspec.json.decode(line, type=Trial)
                if trial.release in (None, RELEASE):
                    journal.add(trial)
        journal.file = file
        yield journal


def _is_empty_folder(folder: Path) -> bool:
    return folder.is_dir() and all(path.name == LOCK_FILE for path in folder.iterdir())


def _check_same(path: Path, header: Header) -> None:
    cure = "Give another `out`, or `force=True` to start it afresh."
    try:
        fields = msgspec.json.decode(path.read_bytes(), type=dict)
        if msgspec.convert(fields.get("version"), int) > FORMAT_VERSION:
            raise EnoseError(f"{path} was written by a newer enose. Upgrade enose to resume it.")
        stored = msgspec.convert(fields, Header)
    except msgspec.DecodeError as error:
        raise EnoseError(f"{path} is damaged ({error}). {cure}") from None
    before, now = (msgspec.structs.asdict(one.settings) for one in (stored, header))
    changes = [f"{name} was {before[name]}" for name in now if before[name] != now[name]]
    if stored.data != header.data:
        changes.append("its data was different")
    if changes:
        raise EnoseError(f"{path.parent} holds another comparison: {', '.join(changes)}. {cure}")
