"""Reading all the sources of one import into recordings or tables with the same columns."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from enose.datasets.columns import Role, choose_columns, distinct_names
from enose.datasets.conforming import in_amount_unit, in_units, renamed, respelled
from enose.datasets.files import NoDataError
from enose.datasets.importing.amounts import with_named_amounts
from enose.datasets.importing.layout import Layout, find_layout
from enose.datasets.importing.log import group_for, label_for, recordings_in
from enose.datasets.importing.options import ImportOptions
from enose.datasets.importing.presets import Preset
from enose.datasets.importing.sources import Source
from enose.datasets.reading.matrices import is_libsvm, read_libsvm, read_matlab
from enose.datasets.reading.sheet import Sheet, parse_sheet, read_pages
from enose.datasets.recording import Dataset, Recording
from enose.datasets.store import open_dataset
from enose.datasets.table import FeatureTable
from enose.datasets.table_reading import amount_column_of, amount_unit_of, named_column, table_of
from enose.datasets.units import unit_named, units_of
from enose.datasets.wording import Notes, listed
from enose.errors import EnoseError
from enose_shared.phases import STREAM

MIN_ROWS_OF_A_RECORDING = 4  # where labels change faster, the rows are not samples in time
_FOR_TEXT = (
    "rate_hz",
    "label_column",
    "group_column",
    "amount_column",
    "phase_column",
    "time_column",
    "time_unit",
    "decimal",
)


class Found(NamedTuple):
    """What one file, worksheet or dataset holds: recordings, or a table."""

    source: Source
    data: Dataset | FeatureTable

    @property
    def table(self) -> FeatureTable | None:
        return self.data if isinstance(self.data, FeatureTable) else None

    @property
    def dataset(self) -> Dataset:
        assert isinstance(self.data, Dataset)
        return self.data

    @property
    def columns(self) -> tuple[str, ...]:
        return self.table.names if self.table else self.dataset.channels

    @property
    def parts(self) -> Sequence[Recording | FeatureTable]:
        return [self.table] if self.table else self.dataset.recordings

    @property
    def simulated(self) -> bool:
        return not self.table and self.dataset.simulated

    @property
    def label(self) -> str:
        return str(self.table.labels[0]) if self.table else self.dataset.recordings[0].label

    def with_recordings(self, recordings: Iterable[Recording]) -> "Found":
        return Found(self.source, replace(self.dataset, recordings=tuple(recordings)))

    def with_columns(self, columns: Sequence[str]) -> "Found":
        """The same data with only these of its columns, in this order and spelling."""
        if (columns := tuple(columns)) == self.columns:
            return self
        names = respelled(self.columns, columns)
        if not self.table:
            return Found(self.source, renamed(self.dataset, names).only(columns))
        places = {name: place for place, name in enumerate(names)}
        values = self.table.values[:, [places[name] for name in columns]]
        return Found(self.source, replace(self.table, values=values, names=columns))

    def in_terms_of(
        self, columns: Sequence[str], units: Sequence[str], amount_unit: str, target: str
    ) -> "Found":
        """The same data with the columns and units of `target`, which it is to join."""
        source = str(self.source.path)
        if sorted(respelled(self.columns, columns)) != sorted(columns):
            raise EnoseError(
                f"{source} has the channels {listed(self.columns)}, but {target} has the channels "
                f"{listed(columns)}. Choose the same with `channels`, or use separate datasets."
            )
        data = self.with_columns(columns).data
        if isinstance(data, FeatureTable):
            return Found(self.source, in_amount_unit(data, amount_unit, source, target))
        data = in_units(data, units or data.units, source, target)
        return Found(self.source, in_amount_unit(data, amount_unit, source, target))


@dataclass
class Gatherer:
    options: ImportOptions
    notes: Notes
    preset: Preset | None = None
    logs_only: bool = False
    wanted: tuple[str, ...] = ()  # the channels to take from each log that has them all
    found: list[Found] = field(default_factory=list)
    refusals: list[NoDataError] = field(default_factory=list)
    # Files with the same header get the same layout, however short or flat one of them is.
    _layouts: dict[tuple, Layout] = field(default_factory=dict)
    _amount_unit: str = ""

    def read(self, source: Source) -> None:
        if source.path.is_dir():
            self._keep(self._from_dataset(source))
        elif source.path.suffix.lower() == ".mat":
            self._keep(self._from_matrix(read_matlab(source.path), source))
        else:
            for page, text in read_pages(source.path).items():
                own = Source(source.path, f"{source.name}/{page}") if page else source
                try:
                    self._keep(self._from_text(text, own, f"{source.path} {page}".strip()))
                except NoDataError as refusal:
                    self.refusals.append(refusal)
                    self.notes.add("Skipped files with no readings", own.below)

    def everything(self) -> list[Found]:
        if not self.found:
            raise self.refusals[0]
        return self.found

    def _from_text(self, text: str, source: Source, title: str) -> Found:
        if is_libsvm(text):
            self.notes.add("Read as", "libsvm")
            return self._from_matrix(read_libsvm(text, title), source)
        sheet = parse_sheet(text, title, self.options.decimal)
        if self.preset:
            sheet = replace(sheet, given_names=self._preset_names(len(sheet.names), title))
        self.notes.add("Read as", f"[{sheet.form}]")
        if self._is_table(sheet):
            options = self.options
            table = table_of(
                sheet,
                self.notes,
                options.label_column,
                options.group_column,
                need_labels=bool(options.label_column or not (options.label or options.set_label)),
                channels=options.channels,
                amount_column=options.amount_column,
            )
            return self._labelled(table, source)
        key = (*sheet.given_names, sheet.numeric.tobytes())
        layout = self._layouts.get(key) or find_layout(sheet, self._options_for(sheet))
        recordings = recordings_in(sheet, layout, source, self.options, self.notes)
        if not recordings:
            raise NoDataError(f"{title} has no stretch of two or more rows with a label.")
        if key not in self._layouts:
            self._layouts[key] = layout
            layout.report(sheet, self.notes)
        channels = tuple(sheet.names[column] for column in layout.channels)
        units = units_of(channels, [sheet.units.get(column, "") for column in layout.channels])
        amount_unit = "" if layout.amount is None else amount_unit_of(sheet, layout.amount)
        return Found(source, Dataset(channels, tuple(recordings), False, units, amount_unit))

    def _options_for(self, sheet: Sheet) -> ImportOptions:
        given = dict(zip(respelled(sheet.names, self.wanted), sheet.given_names, strict=True))
        if self.options.channels is None and self.wanted and all(map(given.get, self.wanted)):
            return replace(self.options, channels=[given[name] for name in self.wanted])
        return self.options

    def _is_table(self, sheet: Sheet) -> bool:
        options = self.options
        if options.table:
            return True
        if self.logs_only or options.are_for_logs:
            return False
        if self.found:
            return self.found[0].table is not None
        label = named_column(sheet, Role.LABEL, options.label_column)
        if label is None:  # without a clock, amounts alone make a table
            has_amounts = amount_column_of(sheet, options.amount_column) is not None
            return has_amounts and not find_layout(sheet, options).times
        dotted = sum(bool(re.search(r"\w\.\w", name)) for name in sheet.names)
        if dotted > 1 and 2 * dotted >= len(sheet.names):
            return not find_layout(sheet, options).times
        labels = sheet.texts(label)
        labels = labels[labels != ""]
        runs = 1 + int((labels[1:] != labels[:-1]).sum())
        return runs > 2 and len(sheet.lines) < MIN_ROWS_OF_A_RECORDING * runs

    def _preset_names(self, width: int, title: str) -> list[str]:
        assert self.preset
        if width != len(self.preset.columns):
            raise EnoseError(
                f"{title} has {width} columns, and --preset {self.options.preset} expects "
                f"{len(self.preset.columns)}. Check the file, or leave the preset out."
            )
        return list(self.preset.columns)

    def _from_matrix(self, table: FeatureTable, source: Source) -> Found:
        if self.preset:
            names = self._preset_names(len(table.names), str(source.path))
            table = replace(table, names=tuple(names))
        if self.options.channels is not None:
            kept = choose_columns(self.options.channels, distinct_names(table.names), source.below)
            names = [table.names[column] for column in kept]
            table = replace(table, values=table.values[:, kept], names=tuple(names))
        return self._labelled(table, source)

    def _labelled(self, table: FeatureTable, source: Source) -> Found:
        cells = np.full(len(table.values), "") if table.groups is None else table.groups
        labels = {
            cell: label_for(source, self.options, cell) for cell in set(table.labels.tolist())
        }
        groups = {cell: group_for(source, self.options, cell) for cell in set(cells.tolist())}
        if self.preset:
            labels = {cell: self.preset.labels.get(label, label) for cell, label in labels.items()}
        table = replace(
            table,
            labels=np.array([labels[cell] for cell in table.labels.tolist()]),
            groups=np.array([groups[c] for c in cells.tolist()]) if all(groups.values()) else None,
        )
        return Found(source, table)

    def _from_dataset(self, source: Source) -> Found:
        options = self.options
        if for_text := [f"`{name}`" for name in _FOR_TEXT if getattr(options, name)]:
            raise EnoseError(
                f"{source.path} is a dataset, which is read as it is. Leave out {listed(for_text)}."
            )
        found = Found(source, open_dataset(source.path))
        if options.channels is not None:
            kept = choose_columns(options.channels, found.columns, str(source.path))
            found = found.with_columns([found.columns[column] for column in kept])
        if found.table:
            return self._labelled(found.table, source)
        new_phases = options.stream or options.timed
        return found.with_recordings(
            replace(
                each,
                label=label_for(Source(source.path, each.name), options, each.label),
                group=group_for(Source(source.path, each.name), options, each.group),
                phase=np.full_like(each.phase, STREAM) if new_phases else each.phase,
            )
            for each in found.dataset.recordings
        )

    def _keep(self, found: Found) -> None:
        """Add a file's content, with the columns and units of the first file's."""
        data = with_named_amounts(found.data, found.source, self.options, self.notes)
        if isinstance(data, Dataset):
            given = unit_named(self.options.unit or "")
            units = tuple(unit or given for unit in units_of(data.channels, data.units))
            data = replace(data, units=units)
        found = Found(found.source, data)
        first = self.found[0] if self.found else found
        if (first.table is None, first.simulated) != (found.table is None, found.simulated):
            raise EnoseError(
                f"{first.source.path} and {found.source.path} hold different kinds of data. "
                "Import them into separate datasets."
            )
        self._amount_unit = self._amount_unit or data.amount_unit
        units = () if first.table else first.dataset.units
        self.found.append(
            found.in_terms_of(first.columns, units, self._amount_unit, str(first.source.path))
        )
