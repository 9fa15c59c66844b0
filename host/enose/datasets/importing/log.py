"""From a sheet of readings to its recordings."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from enose.datasets.climate import find_climate
from enose.datasets.files import NoDataError
from enose.datasets.importing.clock import from_zero, in_order, moment_of, read_clock
from enose.datasets.importing.cycles import (
    Markers,
    Phases,
    labels_in,
    phases_in,
    read_markers,
    split_cycles,
)
from enose.datasets.importing.layout import Layout
from enose.datasets.importing.options import ImportOptions
from enose.datasets.importing.sources import Source, captured
from enose.datasets.limits import check_channels
from enose.datasets.reading.grid import split_line
from enose.datasets.reading.sheet import Sheet
from enose.datasets.recording import Recording
from enose.datasets.table_reading import NO_TEXT
from enose.datasets.wording import Notes, tidy
from enose.errors import EnoseError
from enose_shared.phases import EXPOSURE, STREAM

# Past this share of damaged lines the file is not what it seems to be.
MAX_DAMAGED_SHARE = 0.2
ALWAYS_TOLERATED_LINES = 2  # the first and the last of a serial log


class NoTimeError(EnoseError):
    """The log has no clock, and no rate was given."""


def recordings_in(
    sheet: Sheet, layout: Layout, source: Source, options: ImportOptions, notes: Notes
) -> list[Recording]:
    """The recordings, as streams where the file gives no phases."""
    if not layout.channels:
        raise NoDataError(f"{sheet.source} has no gas channel. Name some with --channels.")
    check_channels(len(layout.channels), sheet.source)
    sound, markers = _sound_rows(sheet, layout, notes)
    time_s = _times(sheet, layout, options, notes)
    timed = in_order(time_s)
    untimed = sound.copy()
    untimed[timed] = False
    for row in np.flatnonzero(untimed).tolist():
        notes.add("Skipped rows with no usable time", sheet.place(row))
    rows = timed[sound[timed]]
    phase = markers.phase if layout.phase is None else phases_in(sheet, layout.phase)
    if options.stream or options.timed:
        phase = None
    elif phase is not None and layout.phase is None:
        notes.add("Phases from marker lines")
    labels = None if layout.label is None else _filled_down(sheet.texts(layout.label))
    groups = None if layout.group is None else _filled_down(sheet.texts(layout.group))

    # With phases, a label may change inside a cycle: air, coffee, air.
    marker_rows = sorted(markers.starts)
    stretch = np.searchsorted(marker_rows, np.arange(len(time_s)), "right")
    keys: list[NDArray | None]
    keys = [stretch, groups, *map(sheet.texts, layout.cycles), labels if phase is None else None]
    amounts = None if layout.amount is None else sheet.values[:, layout.amount]
    if amounts is not None and options.timed:  # then each stretch is one sniff
        keys.append(np.nan_to_num(amounts))
    titles = [f"{name} {sheet.units.get(place, '')}" for place, name in enumerate(sheet.names)]
    climate = find_climate(titles, layout.climate, sheet.values)
    air = climate and climate.of(sheet.values)
    if climate:
        notes.add("Kept the air's temperature or humidity beside the channels")
    breaks = np.diff(time_s[rows]) < 0
    if breaks.any():
        notes.add("Split where the clock starts again", source.below)
    for key in keys:
        if key is not None:
            breaks |= key[rows[1:]] != key[rows[:-1]]
    if stretch.max() > stretch.min():
        notes.add("Split at marker lines", source.below)

    said = labels_in(markers)
    pieces = _pieces(rows, breaks, phase)
    recordings = []
    for number, (own, own_phase) in enumerate(pieces, 1):
        row = own[np.argmax(own_phase == EXPOSURE)] if len(own) else 0
        if len(own) < 2 or time_s[own[0]] == time_s[own[-1]]:
            notes.add("Skipped stretches of a single moment", sheet.place(row))
            continue
        if labels is not None and labels[row] in NO_TEXT:
            notes.add("Skipped stretches with no label", sheet.place(row))
            continue
        marker = markers.starts[marker_rows[stretch[row] - 1]] if stretch[row] else ""
        label_cell = said[stretch[row]] if labels is None else str(labels[row])
        group_cell = None if groups is None else str(groups[row])
        recordings.append(
            Recording(
                source.name if len(pieces) == 1 else f"{source.name} #{number}",
                label_for(source, options, label_cell, marker),
                group_for(source, options, group_cell, marker),
                from_zero(time_s[own]),
                own_phase,
                sheet.values[own[:, None], layout.channels],
                climate=None if air is None else air[own],
                sample_amounts=None if amounts is None else amounts[own],
                made=moment_of(time_s[own[0]]),
            )
        )
    return recordings


def label_for(source: Source, options: ImportOptions, cell: str | None, marker: str = "") -> str:
    if options.set_label:
        return tidy(options.set_label)
    if options.label is None:
        return tidy(cell or "") or source.folder_name or "unlabelled"
    texts = [cell or ""] if options.label_column else [source.below, marker]
    return tidy(captured("label", options.label, *texts))


def group_for(
    source: Source, options: ImportOptions, cell: str | None, marker: str = ""
) -> str | None:
    if options.set_group:
        return tidy(options.set_group)
    if options.group is None:
        return cell or None
    texts = [cell or ""] if options.group_column else [source.below, marker]
    return tidy(captured("group", options.group, *texts))


def _pieces(
    rows: NDArray[np.intp], breaks: NDArray[np.bool_], phase: Phases | None
) -> list[tuple[NDArray[np.intp], Phases]]:
    pieces = []
    for start, end in pairwise([0, *(np.flatnonzero(breaks) + 1).tolist(), len(rows)]):
        own = rows[start:end]
        if phase is None:
            pieces.append((own, np.full(len(own), STREAM, np.uint8)))
        else:
            pieces += [(own[part], cycle) for part, cycle in split_cycles(phase[own])]
    return pieces


def _filled_down(cells: NDArray[np.str_]) -> NDArray[np.str_]:
    """A name that stands only on the first row of its stretch holds for the rest."""
    filled = cells != ""
    if not filled[0] or (filled[1:] & filled[:-1]).any():
        return cells
    return cells[np.flatnonzero(filled)[np.cumsum(filled) - 1]]


def _sound_rows(sheet: Sheet, layout: Layout, notes: Notes) -> tuple[NDArray[np.bool_], Markers]:
    """The rows with no damaged reading, and what the other lines say."""
    broken = list(filter(sheet.is_broken_row, sheet.asides))
    remarks = sorted({*sheet.asides} - {*broken})
    for remark in remarks:
        cells = split_line(remark.text, sheet.separator or ",")
        if cells != sheet.given_names and sorted(cells) == sorted(sheet.given_names):
            raise EnoseError(
                f"{sheet.source}, line {remark.line} puts the columns in another order. "
                "Split the file there."
            )
    sound = np.ones(len(sheet.lines), bool)
    for column in layout.channels:
        if not (texts := sheet.is_text[:, column]).any():
            continue
        if texts.sum() > max(MAX_DAMAGED_SHARE * len(texts), 1):
            sheet.require_whole([column])
        # A word such as ERR is one lost reading. Digits run together spoil the whole line.
        cells = sheet.texts(column).tolist()
        for row in np.flatnonzero(texts).tolist():
            sound[row] &= cells[row].replace(" ", "").isalpha()
            fate = "Read as missing" if sound[row] else "Skipped lines that are cut or garbled"
            notes.add_lines(fate, sheet.source, [(sheet.lines[row], cells[row])])
    if len(broken) > max(MAX_DAMAGED_SHARE * (len(sound) + len(broken)), ALWAYS_TOLERATED_LINES):
        raise EnoseError(
            f"{sheet.source} has {len(sound):,} rows of {len(sheet.names)} cells and "
            f"{len(broken):,} of another length, the first on line {broken[0].line}. "
            "Give every row the same columns, or split the file."
        )
    markers = read_markers(sheet, remarks)
    notes.add_lines("Skipped lines that are cut or garbled", sheet.source, broken)
    notes.add_lines("Skipped lines of text", sheet.source, markers.others)
    return sound, markers


def _times(
    sheet: Sheet, layout: Layout, options: ImportOptions, notes: Notes
) -> NDArray[np.float64]:
    if options.rate_hz:
        notes.add(f"Time from the rate, {options.rate_hz:g} Hz")
        for column in layout.times:
            notes.add("Times in the file not used, since the rate is given", sheet.names[column])
        return np.arange(len(sheet.lines)) / options.rate_hz
    if len(sheet.lines) < 2:
        raise NoDataError(f"{sheet.source} has only one row. Give a log with more.")
    clock = read_clock(sheet, layout.times, options.time_unit)
    if clock is None:
        raise NoTimeError(
            f"{sheet.source} has no column of time. Give --rate with the rows per second, or "
            "--time-column, or --table if each row is a sniff's features."
        )
    notes.add("Time from", clock.description)
    return clock.time_s
