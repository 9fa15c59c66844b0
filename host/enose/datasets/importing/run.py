"""`enose import` as one call."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from enose.datasets.conforming import MAX_RATE_RATIO, at_rate, usual_rate_hz
from enose.datasets.folder import DatasetFolder
from enose.datasets.importing.adding import add_new
from enose.datasets.importing.advice import suggest_labels, what_it_gives
from enose.datasets.importing.finishing import (
    as_resistance,
    with_all_phases,
    without_idle_channels,
)
from enose.datasets.importing.found import Found
from enose.datasets.importing.gathering import Gatherer, Target
from enose.datasets.importing.onset import Timing, timing_of
from enose.datasets.importing.options import ImportOptions
from enose.datasets.importing.presets import PRESETS
from enose.datasets.importing.sources import find_sources
from enose.datasets.store import describe_dataset
from enose.datasets.wording import Notes
from enose.datasets.writer import DatasetWriter, destination
from enose.errors import EnoseError
from enose.formats.text import Question, tried


def import_files(
    sources: str | Path | Iterable[str | Path], out: str | Path, **options: Any
) -> dict[str, Any]:
    """Add files or folders to the dataset `out`, which is made if need be: all of them or none.

    The options are the fields of `ImportOptions`. Returns the summary of `describe_dataset`, with
    `added` (how many recordings or rows are new) and `notes` (what was understood and skipped).
    """
    out, notes = Path(out), Notes()
    given = {
        name: value for name, value in options.items() if value is not None and value is not False
    }
    preset = PRESETS.get(given.get("preset", ""))
    settings = ImportOptions(**{**(preset.options if preset else {}), **given})
    stored = destination(out)

    paths = [sources] if isinstance(sources, str | Path) else list(sources)
    target = Target(stored.header.channels, stored.text_format()) if stored else Target()
    gatherer = Gatherer(settings, notes, target)
    with find_sources(paths, preset.files if preset else None, notes) as files:
        try:
            found = gatherer.gather(files)
        except Question as question:
            raise tried(question, partial(what_it_gives, gatherer)) from None
    if found[0].table is None:
        found = _finished(found, settings, stored, notes)
    elif stored:
        found = _in_stored_terms(found, stored, settings)
    added = _write(found, out, notes)
    summary = describe_dataset(out)
    if not (settings.label or settings.set_label or "amounts" in summary):
        suggest_labels(found, notes)
    return summary | {"added": added, "notes": notes.lines()}


def _finished(
    found: list[Found],
    options: ImportOptions,
    stored: DatasetFolder | None,
    notes: Notes,
) -> list[Found]:
    if options.board:
        found = as_resistance(found, options.board, notes)
    elif options.channels is None and not (
        stored and len(stored.header.channels) == len(found[0].columns)
    ):
        found = without_idle_channels(found, notes)
    if options.known_set and (unit := options.known_set.unit):
        units = [unit] * len(found[0].columns)
        found = [each.in_terms_of(each.columns, units, "", "the `preset`") for each in found]
    if stored:
        found = _in_stored_terms(found, stored, options)
    recordings = [recording for each in found for recording in each.dataset.recordings]
    if options.amount and all(each.amount is None for each in recordings):
        raise EnoseError(f'`amount` finds nothing in "{found[0].source.below}" or any other name.')
    rate_hz = (stored and stored.rate_hz()) or usual_rate_hz(recordings)
    target = str(stored.path) if stored else "the other logs"
    found = [
        Found(each.source, at_rate(each.dataset, rate_hz, target, notes, MAX_RATE_RATIO))
        for each in found
    ]
    if stored and stored.header.kind == "streams" and not options.timed:
        options = replace(options, stream=True)
    return with_all_phases(found, options, _usual_timing(stored) if stored else None, notes)


def _in_stored_terms(
    found: list[Found], stored: DatasetFolder, options: ImportOptions
) -> list[Found]:
    header = stored.header
    if header.kind and (header.kind == "table") != bool(found[0].table):
        return found  # for the writer to refuse by its kind
    units = stored.units(options.unit)
    return [
        each.in_terms_of(header.channels, units, header.amount_unit, str(stored.path))
        for each in found
    ]


def _usual_timing(stored: DatasetFolder) -> Timing | None:
    """The usual timing of the sniffs that the dataset has already."""
    entries = stored.examples(stored.whole_entries) if stored.header.kind == "cycles" else []
    timings = sorted(timing_of(stored.recording(entry)) for entry in entries)
    return timings[len(timings) // 2] if timings else None


def _write(found: Sequence[Found], out: Path, notes: Notes) -> int:
    first = found[0]
    with DatasetWriter(
        out,
        first.columns,
        first.simulated,
        "table" if first.table else None,
        units=() if first.table else first.dataset.units,
        amount_unit=max(each.data.amount_unit for each in found),
        text_format="" if first.table else first.dataset.text_format,
    ) as writer:
        added = add_new(writer, found, notes)
    notes.extend(writer.folder.notes)
    return added
