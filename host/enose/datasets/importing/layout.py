"""Which column of a log is a gas channel, and which is the time, label, group or phase."""

import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from enose.datasets.columns import Role, choose_columns, find_column, roles_of, words_of
from enose.datasets.importing.clock import looks_like_time
from enose.datasets.importing.cycles import phases_in
from enose.datasets.importing.options import ImportOptions
from enose.datasets.limits import MAX_CHANNELS, check_channels
from enose.datasets.reading.sheet import Sheet
from enose.datasets.table_reading import amount_column_of, named_column
from enose.datasets.wording import Notes
from enose.errors import EnoseError

_REMARKS = re.compile(
    "status|comment|note|remark|event|message|error|flag|level|quality|alarm|unit"
)
MAX_CLASS_NUMBER = 50
_LABEL_IF_TEXT = {"", "gas", "sample", "name", "type", "sample name", "sample type"}


@dataclass(frozen=True)
class Layout:
    channels: list[int]
    times: list[int]
    label: int | None
    group: int | None
    phase: int | None
    cycles: list[int]
    unused: dict[int, Role]
    amount: int | None
    climate: list[int]

    def report(self, sheet: Sheet, notes: Notes) -> None:
        keys = {
            "Label": self.label,
            "Group": self.group,
            "Phase": self.phase,
            "Amount": self.amount,
        }
        for role, column in keys.items():
            if column is not None:
                notes.add(f"{role} from the column", sheet.names[column])
        hints = {Role.TEXT: "; see --label-column", Role.BATCH: "; see --group-column"}
        for column, why in self.unused.items():
            notes.add(f"Not channels ({why}{hints.get(why, '')})", sheet.names[column])


def find_layout(sheet: Sheet, options: ImportOptions) -> Layout:
    asked = options.channels is not None
    if not asked and (most := int((~np.isnan(sheet.values)).any(axis=0).sum())) > 2 * MAX_CHANNELS:
        check_channels(most, sheet.source)  # before each column is examined
    roles = roles_of(sheet.given_names, sheet.values)
    for column in np.flatnonzero(~sheet.numeric).tolist():
        if looks_like_time(sheet.cells(column)[len(sheet.lines) // 2].as_py()):
            roles[column] = Role.TIME
        elif roles[column] in (None, Role.TIME):
            roles[column] = roles[column] or Role.TEXT
    empty = np.isnan(sheet.values).all(axis=0) & sheet.numeric
    for column in np.flatnonzero(empty).tolist():
        if not sheet.given_names[column] and not any(sheet.texts(column)):
            roles[column] = Role.EMPTY

    channels = choose_columns(options.channels or "", sheet.names, sheet.source) if asked else []
    phase = _phase_column(sheet, roles, options)
    group = named_column(sheet, Role.GROUP, options.group_column)
    label = None
    if options.label_column or not (options.label or options.set_label):
        label = named_column(sheet, Role.LABEL, options.label_column)
        label = _text_label(sheet, roles, {phase, group}) if label is None else label
        if label is not None and not any(sheet.texts(label)):
            roles[label], label = Role.EMPTY, None
    if options.time_column is not None:
        times = [find_column(options.time_column, sheet.names, "--time-column", sheet.source)]
    else:
        times = [c for c, role in enumerate(roles) if role == Role.TIME and c not in channels]
        if not times and options.time_unit:
            times = [c for c, role in enumerate(roles) if role == Role.INDEX][:1]
    cycles = [
        column
        for column, role in enumerate(roles)
        if (role in (Role.CYCLE, Role.BATCH) or _names_a_sample(sheet, column, role))
        and column not in channels
        and _holds_for_a_while(sheet, column)
    ]
    amount = amount_column_of(sheet, options.amount_column)
    amount = None if amount in channels and not options.amount_column else amount
    channels = [column for column in channels if column != amount]
    keys = {label, group, phase, amount, *times}
    if not asked:
        channels = [c for c, role in enumerate(roles) if role is None and c not in keys]
        _refuse_one_reading_a_row(sheet, roles, channels)
        _refuse_codes(sheet, channels)
        for column, role in enumerate(roles):
            if role == Role.TEXT and column not in keys:
                sheet.refuse_damaged_numbers(column)
    unused: dict[int, Role] = {
        column: role
        for column, role in enumerate(roles)
        if role and role != Role.EMPTY and column not in keys and column not in channels
    }
    climate = [column for column, role in unused.items() if role == Role.CLIMATE]
    return Layout(channels, times, label, group, phase, cycles, unused, amount, climate)


def _phase_column(sheet: Sheet, roles: list[Role | None], options: ImportOptions) -> int | None:
    if options.phase_column is not None:
        return find_column(options.phase_column, sheet.names, "--phase-column", sheet.source)
    if options.stream or options.timed:
        return None
    for column, role in enumerate(roles):
        if role == Role.PHASE and "phase" in words_of(sheet.names[column]):
            return column
    # A column called state or valve, or any column of text, counts only if it reads as phases.
    for column, role in enumerate(roles):
        if role in (Role.PHASE, Role.TEXT):
            with suppress(EnoseError):
                if len(set(phases_in(sheet, column).tolist())) > (1 if role == Role.PHASE else 2):
                    return column
    return None


def _text_label(sheet: Sheet, roles: list[Role | None], taken: set[int | None]) -> int | None:
    """The one column of text, if its name fits or its text changes now and then."""
    texts = [
        column
        for column, role in enumerate(roles)
        if role in (Role.TEXT, Role.INDEX) and not sheet.numeric[column] and column not in taken
    ]
    if len(texts) != 1 or not _holds_for_a_while(sheet, texts[0]):
        return None
    name = " ".join(words_of(sheet.given_names[texts[0]]))
    cells = set(sheet.texts(texts[0]).tolist())
    changes = len(cells) > 1 and "" not in cells and not _REMARKS.search(name)
    fits = changes or (name and name in _LABEL_IF_TEXT)
    return texts[0] if fits else None


def _refuse_one_reading_a_row(sheet: Sheet, roles: list[Role | None], channels: list[int]) -> None:
    """Rows of `time, sensor, value` would otherwise become one channel that mixes all sensors."""
    for column, role in enumerate(roles):
        names_sensors = words_of(sheet.names[column])[:1] in (["sensor"], ["channel"])
        if 0 < len(channels) <= 2 and (role == Role.TEXT or names_sensors):
            cells = sheet.texts(column)
            kinds = len(set(cells))
            changing = (
                np.mean(cells[1:] != cells[:-1]) > 0.9 if 1 < kinds <= len(cells) / 3 else False
            )
            if changing and np.mean(cells[kinds:] == cells[:-kinds]) > 0.9:
                raise EnoseError(
                    f"{sheet.source} has one reading a row, with the sensors taking turns in "
                    f"column {sheet.names[column]}. Pivot it so that each sensor has a column."
                )


def _refuse_codes(sheet: Sheet, channels: list[int]) -> None:
    """As a channel, a column of class numbers would hand the model its answer."""
    changes = np.count_nonzero(np.diff(sheet.values[:, channels], axis=0), axis=0)
    for place in {0, len(channels) - 1} if len(channels) > 1 else ():
        column, values = channels[place], sheet.values[:, channels[place]]
        runs = np.diff(np.flatnonzero(np.diff(values)), prepend=-1, append=len(values) - 1)
        seldom = 0 < changes[place] < np.delete(changes, place).min() / 10 and runs.min() >= 5
        may_be = sheet.given_names[column].lower() in {"y", "output", "result", *_LABEL_IF_TEXT}
        if may_be and seldom and np.isin(values, range(MAX_CLASS_NUMBER + 1)).all():
            raise EnoseError(
                f"{sheet.source}: column {column + 1} holds a few whole numbers in long runs, as "
                f"labels or phases do. Give --label-column {column + 1} or --phase-column "
                f"{column + 1}, or choose the sensors with --channels."
            )


def _names_a_sample(sheet: Sheet, column: int, role: Role | None) -> bool:
    return role == Role.INDEX and words_of(sheet.names[column])[:1] in (["sample"], ["measurement"])


def _holds_for_a_while(sheet: Sheet, column: int) -> bool:
    cells = sheet.texts(column)
    return 3 * int((cells[1:] != cells[:-1]).sum()) < len(cells)
