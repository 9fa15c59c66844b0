"""Listing a dataset's recordings, and changing their label, group or use. Nothing is deleted."""

import re
from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from natsort import natsorted

from enose.datasets.folder import NO_FAULTS, OVERRULED, DatasetFolder
from enose.datasets.index import DATA_FOLDER, Entry, read_header
from enose.datasets.recording import Dataset
from enose.datasets.recording_file import count_samples
from enose.datasets.wording import listed, tidy
from enose.datasets.writer import locked
from enose.errors import EnoseError

Which = Iterable[str | int]


def list_recordings(
    path: str | Path, which: Which = (), label: str | None = None, group: str | None = None
) -> list[dict[str, Any]]:
    """The recordings, or those chosen by number (`3`, `5-9`), name (`tea*`), label and group."""
    folder = DatasetFolder(path)
    chosen = _chosen(folder, which, label, group)
    return [_described(folder, number, entry) for number, entry in chosen.items()]


def read_chosen(
    path: str | Path, which: Which = (), label: str | None = None, group: str | None = None
) -> Dataset:
    """The chosen recordings. Those that are left out of training come only if `which` is given."""
    folder, which = DatasetFolder(path), list(which)
    if folder.header.kind == "table":
        raise EnoseError(f"{path} holds a feature table, which has no curves. Give recordings.")
    entries = _chosen(folder, which, label, group).values()
    dataset = folder.dataset([entry for entry in entries if which or entry.is_whole])
    if not (filled := tuple(each for each in dataset.recordings if len(each.time_s))):
        raise EnoseError(f"{path} has no whole recording. Choose a cut one by its number.")
    return replace(dataset, recordings=filled)


def edit_recordings(
    path: str | Path,
    which: Which = (),
    label: str | None = None,
    group: str | None = None,
    *,
    relabel: str | None = None,
    regroup: str | None = None,
    exclude: bool | None = None,
) -> list[dict[str, Any]]:
    """Change the chosen recordings and return them.

    `exclude=False` undoes an exclusion, and overrules the faults of a recording that has some.
    """
    path, which = Path(path), list(which)
    if read_header(path).kind == "table" and (relabel, regroup) != (None, None):
        raise EnoseError(
            f"{path} holds a feature table. Change its labels and groups in the files of "
            f"{path / DATA_FOLDER}, with a spreadsheet."
        )
    if not which and label is None and group is None:
        raise EnoseError("Say which recordings: numbers, names, `label` or `group` ('*' is all).")
    if relabel is not None and not tidy(relabel):
        raise EnoseError("`relabel` is empty. Give the new label.")
    with locked(path):
        folder = DatasetFolder(path)
        chosen = _chosen(folder, which, label, group)
        for entry in chosen.values():
            entry.label = entry.label if relabel is None else tidy(relabel)
            entry.group = entry.group if regroup is None else tidy(regroup)
            if exclude and entry.is_whole:
                entry.status = "excluded"
            elif exclude is False and entry.status in ("excluded", "fault"):
                # One that was excluded is checked again, so that no fault comes back unseen.
                entry.status, entry.faults = "ok", OVERRULED if entry.status == "fault" else ""
        folder.check([e for e in chosen.values() if e.is_whole and not e.faults], {})
        folder.save(folder.entries)
    return [_described(folder, number, entry) for number, entry in chosen.items()]


def _chosen(
    folder: DatasetFolder, which: Which, label: str | None, group: str | None
) -> dict[int, Entry]:
    entries = folder.entries
    folder.check([entry for entry in folder.whole_entries if not entry.faults], {})
    chosen = dict(enumerate(entries, 1))
    if words := [tidy(str(word)) for word in which]:
        numbers = {number for word in words for number in _numbers(folder.path, entries, word)}
        chosen = {number: chosen[number] for number in sorted(numbers)}
    for field, wanted in {"label": label, "group": group}.items():
        if wanted is not None:
            known = natsorted({getattr(entry, field) for entry in chosen.values()} - {""})
            key = tidy(wanted).casefold()
            chosen = {n: e for n, e in chosen.items() if getattr(e, field).casefold() == key}
            if not chosen:
                raise EnoseError(
                    f"`{field}`: no such recording of {folder.path} has the {field} {wanted!r}. "
                    f"Choose from: {listed(known) or 'none'}."
                )
    return chosen


def _numbers(folder: Path, entries: list[Entry], word: str) -> list[int]:
    if span := re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", word):
        first, last = int(span[1]), int(span[2] or span[1])
        found = list(range(first, last + 1)) if 1 <= first <= last <= len(entries) else []
    else:
        found = [
            number
            for number, entry in enumerate(entries, 1)
            if word in (entry.name, entry.file) or fnmatchcase(entry.name, word)
        ]
    if not found:
        raise EnoseError(
            f"{folder} has no recording {word!r}. Give a number from 1 to {len(entries)}, or a "
            "name as `enose recordings` lists it."
        )
    return found


def _described(folder: DatasetFolder, number: int, entry: Entry) -> dict[str, Any]:
    path, status = folder.file_of(entry), entry.status
    try:
        folder.require_file(entry)
    except EnoseError:
        status = "cut" if entry.is_whole else status
    return {
        "number": number,
        "name": entry.name,
        "label": entry.label,
        "group": entry.group or None,
        "amount": entry.amount,
        "status": status,
        "faults": None if entry.faults in ("", NO_FAULTS) else entry.faults,
        "made": entry.made or None,
        # The index has no count for a recording that was never finished.
        "samples": count_samples(path) if status == "cut" else entry.samples,
        "missed_samples": entry.missed_samples,
        "file": str(path),
    }
