"""Logs read for a model to classify, without making a dataset of them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from enose.datasets.conforming import renamed, respelled
from enose.datasets.importing.finishing import as_resistance, with_all_phases
from enose.datasets.importing.found import Found
from enose.datasets.importing.gathering import Gatherer
from enose.datasets.importing.onset import Timing
from enose.datasets.importing.options import ImportOptions
from enose.datasets.importing.sources import find_sources
from enose.datasets.recording import Dataset
from enose.datasets.wording import Notes, listed
from enose.errors import EnoseError
from enose.formats.text import Question


def read_raw_logs(
    path: Path,
    channels: Sequence[str],
    model_rate_hz: float | None,
    timing: Timing | None,
    notes: Notes,
    known_format: str = "",
    **given: Any,
) -> Dataset:
    """The log's recordings under the model's channel names: sniffs if `timing` is given."""
    options = ImportOptions(stream=timing is None, **given)
    gatherer = Gatherer(options, notes, None, known_format, tuple(channels), True, model_rate_hz)
    with find_sources([path], None, notes) as sources:
        try:
            for source in sources:
                gatherer.read(source)
            found = gatherer.everything()
        except Question as question:
            raise question.for_import() from None
    if found[0].table:
        raise EnoseError(
            f"{path} holds features, and the model reads {listed(channels)}. Give a log."
        )
    if options.board:
        found = as_resistance(found, options.board, notes)
    found = [_in_model_terms(each, tuple(channels), notes) for each in found]
    found = with_all_phases(found, options, timing, notes)
    # The folder that a log happens to lie in is no label, unless it is one of several below `path`.
    recordings = (
        replace(r, label="") if r.label == source.folder_name and "/" not in source.below else r
        for source, r in ((each.source, r) for each in found for r in each.dataset.recordings)
    )
    return replace(found[0].dataset, recordings=tuple(recordings))


def _in_model_terms(found: Found, channels: tuple[str, ...], notes: Notes) -> Found:
    names = respelled(found.columns, channels)
    if set(channels) <= set(names):
        return found.with_columns(channels)
    unnamed = all(re.fullmatch(r"ch\d+", name) for name in found.columns)
    if unnamed and len(found.columns) == len(channels):
        notes.add("The log names no columns, so they are taken in order as", *channels)
        return Found(found.source, renamed(found.dataset, channels))
    if not unnamed and set(channels) & set(names):
        return found  # it may well have the few that the model's features use
    raise EnoseError(
        f"{found.source.title} has the channels {listed(found.columns)}, and the model was trained "
        f"on {listed(channels)}. Import it with the options of the training data, then give the "
        "dataset."
    )
