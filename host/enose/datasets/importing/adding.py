"""Adding what an import found to a dataset, once. Data is known by its values, wherever it lies."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from enose.datasets.folder import digest_of
from enose.datasets.importing.found import Found
from enose.datasets.index import Entry
from enose.datasets.recording import Recording
from enose.datasets.wording import Notes
from enose.datasets.writer import DatasetWriter
from enose.terminal import progress

_FIRST_ROWS = 4  # by which a log that has grown is known under another name


def add_new(writer: DatasetWriter, found: Sequence[Found], notes: Notes) -> int:
    """Add what the dataset does not hold yet. Returns how many recordings or rows that is."""
    stored: dict[str, list[Entry]] = defaultdict(list)  # by digest, and by the name of the source
    for entry in writer.folder.entries:
        for key in {*entry.digests.split(), entry.name.partition(" #")[0]}:
            stored[key].append(entry)
    added, found = 0, _without_copies(found, notes)
    with progress("Writing", len(found)) as step:
        for each in found:
            added += _add(writer, each, stored, notes)
            step()
    return added


def _start_digest(found: Found) -> str:
    return digest_of(found.parts[0].values[:_FIRST_ROWS])


def _rows(found: Found) -> NDArray[np.float64]:
    return np.concatenate([part.values for part in found.parts])


def _start_alike(one: NDArray[np.float64], other: NDArray[np.float64]) -> bool:
    """Whether one goes on from the other. Its last row may have been cut as it was written."""
    rows = min(len(one), len(other)) - (len(one) != len(other))
    return rows > 0 and np.array_equal(one[:rows], other[:rows], equal_nan=True)


def _without_copies(found: Sequence[Found], notes: Notes) -> list[Found]:
    """Of files with one label and the same readings, the longest."""
    kept: dict[str, list[Found]] = defaultdict(list)
    for each in sorted(found, key=lambda each: -sum(len(part.values) for part in each.parts)):
        others = kept[_start_digest(each)]
        labels = {other.label for other in others if _start_alike(_rows(other), _rows(each))}
        if each.label in labels:
            notes.add("Skipped copies of another file", each.source.below)
            continue
        if labels:
            notes.add("The same readings as a file of another label", each.source.below)
        others.append(each)
    chosen = {id(each) for group in kept.values() for each in group}
    return [each for each in found if id(each) in chosen]


def _add(writer: DatasetWriter, found: Found, stored: dict[str, list[Entry]], notes: Notes) -> int:
    whole, start = digest_of(*(part.values for part in found.parts)), _start_digest(found)
    candidates = [
        stored[found.source.name],
        [entry for entry in stored[start] if found.table or entry.label == found.label],
    ]
    earlier = [] if stored[whole] else _earlier_form(writer, found, candidates)
    if stored[whole] or sum(entry.samples for entry in earlier) >= len(_rows(found)):
        notes.add("Already in the dataset", found.source.below)
        return 0
    if earlier:
        notes.add("Grown since it was imported, and brought up to date", found.source.below)
    added = 0
    for place, part in enumerate(found.parts):
        own = whole if len(found.parts) == 1 else digest_of(part.values)
        digests = " ".join(dict.fromkeys([own, whole, start]))
        before = earlier[place] if place < len(earlier) else None
        if not isinstance(part, Recording):
            added += len(part.values) - (before.samples if before else 0)
            writer.add_table(part, found.source.name, digests, before)
        elif stored[own] and not before:
            notes.add("Already in the dataset", part.name)
        else:
            added += not before
            writer.add(part, digests, before)
    return added


def _earlier_form(
    writer: DatasetWriter, found: Found, candidates: list[list[Entry]]
) -> list[Entry]:
    """The entries that were imported from this file when it had another length, if any."""
    read = writer.folder.table if found.table else writer.folder.recording
    for entries in candidates:
        by_source = defaultdict(list)
        for entry in entries:
            # Version 1 kept the digests of the entry and of its source. Now the start's follows.
            by_source[entry.name.partition(" #")[0], *entry.digests.split()[-1:]].append(entry)
        for own in by_source.values():
            if _start_alike(np.concatenate([read(entry).values for entry in own]), _rows(found)):
                return own
    return []
