"""Reading all the sources of one import into recordings or tables with the same columns."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from msgspec import structs

from enose.datasets.conforming import respelled
from enose.datasets.importing.amounts import with_named_amounts
from enose.datasets.importing.found import Found
from enose.datasets.importing.log import NoTime, group_for, label_for, recordings_in
from enose.datasets.importing.options import ImportOptions
from enose.datasets.importing.presets import Preset
from enose.datasets.importing.sources import Source
from enose.datasets.matrices import is_libsvm, read_libsvm, read_matlab
from enose.datasets.recording import Dataset, Recording
from enose.datasets.store import open_dataset
from enose.datasets.table import FeatureTable
from enose.datasets.table_reading import amount_column_of, amount_unit_of, named_column, table_of
from enose.datasets.units import unit_named, units_of
from enose.datasets.wording import Notes, listed
from enose.errors import EnoseError
from enose.formats.description import Field, Format, given_format, save_format, stored_format
from enose.formats.layout import looks_like_time
from enose.formats.limits import check_channels
from enose.formats.names import Role, choose_columns, distinct_names, role_of_name
from enose.formats.parsing import read_sheet
from enose.formats.roles import channel_columns, describe, with_roles
from enose.formats.rows import explained, first_rows, samples_of
from enose.formats.sheet import Sheet
from enose.formats.text import NoDataError, read_pages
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
    "format",
)


@dataclass
class Gatherer:
    """Reads the sources, and then gives logs with the same columns the same roles."""

    options: ImportOptions
    notes: Notes
    preset: Preset | None = None
    known_format: str = ""  # of the dataset or model that the data is for
    wanted: tuple[str, ...] = ()  # its channels
    for_model: bool = False  # so only logs, and of those only the wanted channels
    model_rate_hz: float | None = None  # for logs with no clock
    current: Source | None = None  # the one that an error is about
    _read: list[Found | tuple[Source, Sheet]] = field(default_factory=list)
    _refusals: list[NoDataError] = field(default_factory=list)
    _amount_unit: str = ""

    def __post_init__(self) -> None:
        options = self.options
        given = given_format(options.format, options.decimal)
        fields = given.fields or (
            _fields_of(self.preset, options.unit or "") if self.preset else ()
        )
        self._given = structs.replace(given, fields=fields)
        self._known = stored_format(self.known_format)

    def read(self, source: Source) -> None:
        self.current = source
        if source.path.is_dir():
            self._read.append(self._from_dataset(source))
        elif source.path.suffix.lower() == ".mat":
            self._read.append(self._from_matrix(read_matlab(source.path), source))
        else:
            for page, text in read_pages(source.path).items():
                own = source._replace(below=f"{source.name}/{page}") if page else source
                with self._skipping_if_empty(own):
                    self._read.append(self._from_text(text, own, f"{source.title} {page}".strip()))

    def everything(self) -> list[Found]:
        """What was read, with the columns and units of the first."""
        alike = defaultdict(list)
        for each in self._read:
            if not isinstance(each, Found):
                alike[_columns_key(each[1])].append(each)
        found: list[Found] = []
        formats: dict[tuple, Format] = {}
        for each in self._read:
            self.current = each[0]
            with self._skipping_if_empty(each[0]):
                if not isinstance(each, Found):
                    if is_first := (key := _columns_key(each[1])) not in formats:
                        formats[key] = self._described(alike.pop(key), save=not formats)
                    each = self._from_log(*each, formats[key], explain=is_first or not found)
                found.append(self._like(each, found[0] if found else None))
        if not found:
            raise self._refusals[0]
        return found

    @contextmanager
    def _skipping_if_empty(self, source: Source) -> Iterator[None]:
        try:
            yield
        except NoDataError as refusal:
            self._refusals.append(refusal)
            self.notes.add("Skipped files with no readings", source.below)

    def _from_text(self, text: str, source: Source, title: str) -> Found | tuple[Source, Sheet]:
        if not self._given.layout and is_libsvm(text):
            self.notes.add("Read as", "libsvm")
            return self._from_matrix(read_libsvm(text, title), source)
        sheet = read_sheet(text, title, self._given, self._known)
        if any(each.column in self.wanted for each in sheet.fields if not each.run):
            sheet = sheet.named(
                [f.column if f.column in self.wanted else f.name for f in sheet.fields]
            )
        return self._from_table(sheet, source) if self._is_table(sheet) else (source, sheet)

    def _from_table(self, sheet: Sheet, source: Source) -> Found:
        options = self.options
        if options.format and sheet.has_roles:  # the options come first
            given: dict[str, Any] = {"channels": [sheet.names[c] for c in sheet.having(Role.GAS)]}
            for column in sheet.having(Role.LABEL, Role.GROUP, Role.AMOUNT):
                given[f"{sheet.fields[column].role}_column"] = sheet.names[column]
            options = replace(options, **{k: getattr(options, k) or v for k, v in given.items()})
        for marker in sheet.format.missing or ():
            sheet.values[sheet.values == marker] = np.nan
        table = table_of(
            sheet,
            self.notes,
            options.label_column,
            options.group_column,
            need_labels=bool(options.label_column or not (options.label or options.set_label)),
            channels=options.channels,
            amount_column=options.amount_column,
        )
        if options.save_format and not self._read:
            roles = {
                c: Role.IGNORE for c, name in enumerate(sheet.names) if name not in table.names
            }
            for role in (Role.LABEL, Role.GROUP, Role.AMOUNT):
                word = getattr(options, f"{role}_column")
                if (found := named_column(sheet, role, word)) is not None:
                    roles[found] = role
            save_format(with_roles(sheet, roles).format, options.save_format)
        return self._labelled(table, source)

    def _described(self, logs: list[tuple[Source, Sheet]], save: bool) -> Format:
        self.current, longest = max(logs, key=lambda log: len(log[1].lines))
        options = self._options_for(longest)
        try:
            described = describe([sheet for _, sheet in logs], options)
        except EnoseError:
            if save and options.save_format:  # for the user to say what each field is
                save_format(longest.format, options.save_format)
            raise
        if save and options.save_format:
            save_format(described, options.save_format)
        return described

    def _from_log(self, source: Source, sheet: Sheet, described: Format, explain: bool) -> Found:
        options = self._options_for(sheet)
        recordings: list[Recording] = []
        for run, samples in samples_of(sheet, described, self.notes.add).items():
            raw = sheet.with_fields(described.fields)
            channels = channel_columns(
                raw, samples.names, samples.having(Role.GAS), options.channels
            )
            if not channels or not len(samples.lines):
                raise NoDataError(f"{sheet.source} has no gas channel. Name some with `channels`.")
            check_channels(len(channels), sheet.source)
            if explain and not recordings:
                for line in explained(described, samples.fields, first_rows(samples)):
                    self.notes.add(line)
            own = source._replace(below=f"{source.name}/{run}") if run else source
            try:
                recordings += recordings_in(samples, channels, own, options, self.notes)
            except NoTime:
                if not self.model_rate_hz:
                    raise
                at_rate = replace(options, rate_hz=self.model_rate_hz)
                recordings += recordings_in(samples, channels, own, at_rate, self.notes)
        if not recordings:
            raise NoDataError(f"{sheet.source} has no stretch of two or more rows with a label.")
        names = tuple(samples.names[column] for column in channels)
        units = units_of(names, [samples.fields[column].unit for column in channels])
        amount = samples.only(Role.AMOUNT)
        amount_unit = "" if amount is None else amount_unit_of(samples, amount)
        text = described.as_text() if explain else ""  # the first is stored
        return Found(source, Dataset(names, tuple(recordings), False, units, amount_unit, text))

    def _options_for(self, sheet: Sheet) -> ImportOptions:
        given = dict(zip(respelled(sheet.names, self.wanted), sheet.names, strict=True))
        chosen = self.options.channels is not None or sheet.has_roles
        if (
            self.for_model
            and not chosen
            and any(sheet.given_names)
            and all(map(given.get, self.wanted))
        ):
            return replace(self.options, channels=[given[name] for name in self.wanted] or None)
        return self.options

    def _is_table(self, sheet: Sheet) -> bool:
        options = self.options
        if options.table:
            return True
        if self.for_model or options.are_for_logs:
            return False
        if self._read:
            return isinstance(self._read[0], Found) and self._read[0].table is not None
        label = named_column(sheet, Role.LABEL, options.label_column)
        if label is None:  # without a clock, amounts alone make a table
            has_amounts = amount_column_of(sheet, options.amount_column) is not None
            return has_amounts and not _has_clock(sheet)
        dotted = sum(bool(re.search(r"\w\.\w", name)) for name in sheet.names)
        if dotted > 1 and 2 * dotted >= len(sheet.names):
            return not _has_clock(sheet)
        labels = sheet.texts(label)
        labels = labels[labels != ""]
        runs = 1 + int((labels[1:] != labels[:-1]).sum())
        return runs > 2 and len(sheet.lines) < MIN_ROWS_OF_A_RECORDING * runs

    def _from_matrix(self, table: FeatureTable, source: Source) -> Found:
        if self.preset:
            if len(table.names) != len(self.preset.columns):
                raise EnoseError(
                    f"{source.title} has {len(table.names)} columns, and this `preset` expects "
                    f"{len(self.preset.columns)}. Check the file, or leave the preset out."
                )
            table = replace(table, names=self.preset.columns)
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
                f"{source.title} is a dataset, read as it is. Leave out {listed(for_text)}."
            )
        found = Found(source, open_dataset(source.path))
        if options.channels is not None:
            kept = choose_columns(options.channels, found.columns, source.title)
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

    def _like(self, found: Found, first: Found | None) -> Found:
        """A file's content, with the columns and units of the first file's."""
        data = with_named_amounts(found.data, found.source, self.options, self.notes)
        if isinstance(data, Dataset):
            given = unit_named(self.options.unit or "")
            units = tuple(unit or given for unit in units_of(data.channels, data.units))
            data = replace(data, units=units)
        found = Found(found.source, data)
        first = first or found
        if (first.table is None, first.simulated) != (found.table is None, found.simulated):
            raise EnoseError(
                f"{first.source.title} and {found.source.title} hold different kinds of data. "
                "Import them into separate datasets."
            )
        self._amount_unit = self._amount_unit or data.amount_unit
        units = () if first.table else first.dataset.units
        return found.in_terms_of(first.columns, units, self._amount_unit, first.source.title)


def _fields_of(preset: Preset, unit: str) -> tuple[Field, ...]:
    pairs = [(name, role_of_name(name)) for name in preset.columns]
    return tuple(Field(name, role or Role.GAS, "" if role else unit) for name, role in pairs)


def _columns_key(sheet: Sheet) -> tuple:
    return *sheet.given_names, sheet.numeric.tobytes(), sheet.has_roles


def _has_clock(sheet: Sheet) -> bool:
    named = [role_of_name(name) for name in sheet.given_names if "." not in name]  # not S.time_90
    worded = [sheet.cell(column) for column in np.flatnonzero(~sheet.numeric).tolist()]
    return Role.TIME in named or "t" in sheet.names or any(map(looks_like_time, worded))
