"""The steps that need all of an import's recordings at once: channels, units and phases."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from enose.datasets.conforming import in_units, renamed, respelled
from enose.datasets.importing.amounts import with_one_amount
from enose.datasets.importing.found import Found
from enose.datasets.importing.onset import Timing, timing_of
from enose.datasets.importing.options import ImportOptions
from enose.datasets.importing.phasing import give_phases
from enose.datasets.recording import Recording
from enose.datasets.units import unit_named
from enose.datasets.wording import Notes, listed
from enose.errors import EnoseError
from enose.hardware.board_file import load_board
from enose_shared.phases import BASELINE, EXPOSURE, STREAM

MIN_SAMPLES_TO_MOVE = 200  # a real sensor flickers within so many


def without_idle_channels(found: list[Found], notes: Notes) -> list[Found]:
    """Drop columns that are empty, or only tell the recordings apart as a class number does."""
    recordings = [recording for each in found for recording in each.dataset.recordings]
    lowest = np.array([np.fmin.reduce(recording.values) for recording in recordings])
    steady = lowest == [np.fmax.reduce(recording.values) for recording in recordings]
    enough = sum(len(recording.time_s) for recording in recordings) >= MIN_SAMPLES_TO_MOVE
    kept = []
    for name, levels, flat in zip(found[0].columns, lowest.T, steady.T, strict=True):
        empty = int(np.isnan(levels).sum())
        if empty == len(recordings):
            notes.add("Not channels (empty)", name)
        elif (
            enough and flat.all() and np.ptp(levels) > 0 and 2 * steady.all(0).sum() < len(steady.T)
        ):
            notes.add("Not channels (one value throughout each recording)", name)
        else:
            kept.append(name)
            if empty:
                notes.add("Channels with no reading in some recordings", f"{name} ({empty:,})")
    if not kept:
        raise EnoseError(f"{found[0].source.title} has no gas readings. Name `channels`.")
    return [each.with_columns(kept) for each in found]


def as_resistance(found: list[Found], board_name: str | Path, notes: Notes) -> list[Found]:
    """Counts or volts as ohms, under the board file's names."""
    board = load_board(board_name)
    names, columns = tuple(board.channel_names), found[0].columns
    if set(names) <= set(respelled(columns, names)):
        found = [each.with_columns(names) for each in found]
    elif len(names) != len(columns) or any(
        n in columns and n != c for n, c in zip(names, columns, strict=True)
    ):
        raise EnoseError(
            f"`board` {board_name} has the channels {listed(names)}, and {found[0].source.title} "
            f"has {listed(columns)}. Choose the same number, in its order, with `channels`."
        )
    notes.add(f"Converted to ohms by the board file {board_name}")
    converted = []
    for each in found:
        data = renamed(each.dataset, names)
        wanted = [unit and unit_named(board.readings) for unit in data.units]
        data = in_units(data, wanted, each.source.title, f"`board` {board_name}")
        ohms = tuple(replace(r, values=board.channel_values(r.values)) for r in data.recordings)
        converted.append(Found(each.source, replace(data, recordings=ohms, units=board.units)))
    if all(np.isnan(r.values).all() for each in converted for r in each.parts):
        raise EnoseError(
            f"No reading of {found[0].source.title} is within the range of `board` {board_name}. "
            "Check `readings` and the converter in the board file."
        )
    return converted


def with_all_phases(
    found: list[Found], options: ImportOptions, usual: Timing | None, notes: Notes
) -> list[Found]:
    """All recordings as sniffs, or all as streams. Sniffs that lack a phase are left out."""
    recordings = [recording for each in found for recording in each.dataset.recordings]
    bare = [each for each in recordings if each.phase[0] == STREAM]
    phased = [each for each in recordings if _is_whole_sniff(each)]
    results = iter([[each] for each in bare])
    if bare and not options.stream:
        usual = timing_of(phased[0]) if phased else usual
        results = iter(give_phases(bare, options.baseline_s, options.exposure_s, usual, notes))
    kept = []
    for each in found:
        whole = []
        for read in each.dataset.recordings:
            for recording in next(results) if read.phase[0] == STREAM else [read]:
                if recording.phase[0] == STREAM or _is_whole_sniff(recording):
                    whole.append(with_one_amount(recording))
                else:
                    notes.add("Skipped sniffs that lack a baseline or an exposure", recording.name)
        kept += [each.with_recordings(whole)] if whole else []
    if not kept:
        raise EnoseError(
            f"{found[0].source.title} has no sniff with both a baseline and an exposure: its first "
            f"lasts {recordings[0].time_s[-1]:g} s. Check `rate_hz`, `baseline_s` and the "
            "phases in the file, or give `stream`."
        )
    return kept


def _is_whole_sniff(recording: Recording) -> bool:
    return bool(recording.phase[0] == BASELINE and (recording.phase == EXPOSURE).any())
