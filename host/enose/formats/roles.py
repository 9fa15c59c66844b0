"""What each field of a log is for: told by its values and its name, or chosen by the user."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
from msgspec import structs

from enose.errors import EnoseError
from enose.formats.choices import Choices
from enose.formats.description import Format
from enose.formats.keys import find_keys
from enose.formats.layout import looks_like_time
from enose.formats.limits import MAX_CHANNELS, check_channels
from enose.formats.markers import find_switches, phases_in
from enose.formats.names import (
    Role,
    choose_columns,
    find_column,
    names_a_gas,
    role_of_name,
    words_of,
)
from enose.formats.numbers import picked
from enose.formats.runs import with_runs
from enose.formats.series import (
    MIN_ROWS_TO_JUDGE,
    holds_several_sensors,
    is_clock,
    is_counter,
    is_switch,
    is_uneven_clock,
    missing_markers,
    restates,
    share_turns,
)
from enose.formats.sheet import Sheet
from enose.formats.text import Question

MAX_CLASS_NUMBER = 50
# Such a name tells only with the values: NO is also a gas, and T also a time.
_COUNTER_NAME = re.compile(r"(?i)(?:no|num|number|n|i|count)\.?")
_TIME_OR_TEMPERATURE = re.compile(r"(?i)t(?: ?[(\[].*)?")
# No reading, if it never changes: `Ro: 10.0`, or the 1023 in `412 of 1023`.
_CONSTANT = re.compile(
    r"(?i)(?:min|max|threshold|limit|r[o0l]|v ?ref|(?:out )?of|at|to|with)(?:_\d+)?"
)
_CLIMATE_UNIT = re.compile("°?C|°F|%RH|[hk]?Pa")
_GAS_UNIT = re.compile("(?i)pp[mb]|.*(?:ohms?|\u03a9)")
_TRUTH = re.compile("(?i)true|false|yes|no")
_REMARKS = re.compile("comment|note|remark|event|message|level|quality|alarm|unit")
_LABEL_IF_TEXT = {"gas", "sample", "name", "type", "sample name", "sample type"}


def describe(
    sheets: Sequence[Sheet],
    choices: Choices,
    witness: Callable[[Sheet], dict[int, Role]] = lambda sheet: {},
) -> Format:
    """One format for sheets with the same columns. A `witness` corrects the inferred roles."""
    sheet = max(sheets, key=lambda each: len(each.lines))
    if not sheet.has_roles:
        sheet = _inferred(sheet, sheets)
        sheet = with_roles(sheet, witness(sheet))
    sheet = as_chosen(sheet, choices)
    if choices.channels is None and not sheet.has_roles:
        _ask_where_in_doubt(sheet)
    missing = sheet.format.missing
    if missing is None:
        readings = sheet.having(Role.GAS, Role.CLIMATE)
        columns = (np.concatenate([each.values[:, c] for each in sheets]) for c in readings)
        missing = tuple(sorted({m for own in columns for m in missing_markers(own)})) or None
    markers = sheet.format.markers or find_switches(sheet)
    return structs.replace(sheet.format, missing=missing, markers=markers)


def with_roles(sheet: Sheet, roles: dict[int, Role]) -> Sheet:
    fields = list(sheet.fields)
    for column, role in roles.items():
        if role != fields[column].role:
            fields[column] = structs.replace(fields[column], role=role)
    return sheet.with_fields(fields) if roles else sheet


def _inferred(sheet: Sheet, sheets: Sequence[Sheet]) -> Sheet:
    if (most := int((~np.isnan(sheet.values[:20])).any(axis=0).sum())) > 8 * MAX_CHANNELS:
        check_channels(most, sheet.source)  # before each column is examined
    sheet = with_roles(sheet, {c: _by_itself(sheet, c) for c in range(len(sheet.fields))})
    keys = find_keys(sheet)
    sheet = with_roles(sheet, dict.fromkeys(keys, Role.KEY))
    sheet = with_roles(sheet, _clocks(sheet, keys))
    sheet = with_roles(sheet, _shared_by_keys(sheet, keys) | _copies(sheet) | _flags(sheet, sheets))
    sheet = with_roles(sheet, _phase(sheet))
    return with_runs(with_roles(sheet, _label(sheet) | _cycles(sheet)))


def _by_itself(sheet: Sheet, column: int) -> Role:
    name, values = sheet.given_names[column], sheet.values[:, column]
    role = role_of_name(name) if name else None
    if not sheet.numeric[column]:
        if looks_like_time(sheet.cell(column)):
            return Role.TIME
        return role or (Role.FLAG if _TRUTH.fullmatch(sheet.cell(column)) else Role.TEXT)
    unit, letters = sheet.fields[column].unit, {*map(str.lower, sheet.given_names)}
    if (
        _GAS_UNIT.fullmatch(unit)
        and role in (Role.FLAG, Role.SETTING)
        and "conc" not in name.lower()
    ):
        return Role.GAS
    if _CLIMATE_UNIT.fullmatch(unit) or (unit == "%" and not name and _has_temperature(sheet)):
        return role or Role.CLIMATE
    if np.isnan(values).all() and not name and {*sheet.coded(column)[0]} <= {"", "-", "--"}:
        return Role.EMPTY
    if role in (Role.PHASE, Role.FLAG) and len(np.unique(values[~np.isnan(values)])) > 10:
        measured = name == "state" or (role == Role.FLAG and names_a_gas(name))
        return Role.GAS if measured or (values % 1 > 0).any() else role
    if re.fullmatch(r"(?i)amount(?:[ _(\[].{0,8})?", name):
        return Role.AMOUNT
    if not role and _TIME_OR_TEMPERATURE.fullmatch(name):
        rises = np.count_nonzero(np.diff(values) > 0) > 0.9 * (len(values) - 1)
        alone = Role.TIME not in map(role_of_name, sheet.given_names)
        return Role.TIME if rises or (alone and is_clock(values)) else Role.CLIMATE
    if name.lower() in ("h", "p") and {"t", "f"} & letters == {"t"}:  # and not sensors A to T
        return Role.CLIMATE
    if (name.lower() == "min" and "sec" in letters) or (
        re.fullmatch(r"(?i)t\d", name) and is_clock(values)
    ):
        return Role.TIME
    may_count = _COUNTER_NAME.fullmatch(name) or (name and not role and not names_a_gas(name))
    if may_count and is_counter(values):
        return Role.INDEX
    if not name and values[0] > 1e9 and np.ptp(values) < 0.02 * values[0] and is_clock(values):
        return Role.TIME
    if not column and not name and sheet.header_line:  # as pandas writes its index
        return Role.TIME if is_clock(values) and not is_counter(values) else Role.INDEX
    return role or Role.GAS


def _has_temperature(sheet: Sheet) -> bool:
    return any(each.unit in ("C", "°C", "°F") for each in sheet.fields)


def _clocks(sheet: Sheet, keys: list[int]) -> dict[int, Role]:
    """Columns that rise steadily. Sensors can all drift up, so the first needs the least proof."""
    names, values = sheet.given_names, sheet.values
    for key in keys:
        values = values[values[:, key] == values[0, key]] if sheet.numeric[key] else values
    filled = [c for c in sheet.having(Role.GAS) if not np.isnan(values[:, c]).all()]
    long = len(sheet.lines) >= MIN_ROWS_TO_JUDGE
    clocks = [column for column in filled if is_clock(values[:, column])]
    rising = [column for column in filled if long and is_uneven_clock(sheet.values[:, column])]
    if len(rising) == 1 < len(filled) and rising[0] not in clocks:
        clocks += rising
    proven = long and len(clocks) <= 2 and len(clocks) < len(filled)
    roles: dict[int, Role] = {}
    for column in clocks:
        first = column == (1 if keys == [0] else 0) and len(filled) > 1
        beside_counter = column == 1 and roles.get(0) == Role.INDEX and clocks == [0, 1] != filled
        if names[column]:  # a sensor that warms up does not start from nothing
            from_nothing = 2 * values[0, column] <= values[1, column]
            is_one = proven and clocks == [0] and (from_nothing or not names_a_gas(names[column]))
        else:
            is_one = first or proven or beside_counter
        if is_one:
            counts = is_counter(values[:, column]) and values[0, column] < 1e9
            roles[column] = Role.INDEX if counts else Role.TIME
    return roles


def _shared_by_keys(sheet: Sheet, keys: list[int]) -> dict[int, Role]:
    """Beside a key, a column with no name is no gas if it reads about the same for every key."""
    spreads = {}
    for column in sheet.having(Role.GAS) if keys else ():
        values, codes = sheet.values[:, column], sheet.coded(keys[0])[1]
        levels = np.bincount(codes, np.nan_to_num(values)) / np.bincount(codes)
        spreads[column] = np.ptp(levels) / (np.abs(levels).max() or 1)
    least = min(0.1, max(spreads.values(), default=0) / 3)
    return {
        c: Role.SHARED for c, own in spreads.items() if own < least and not sheet.given_names[c]
    }


def _copies(sheet: Sheet) -> dict[int, Role]:
    """Among named readings, a number with no name that only says one of them again."""
    gas = sheet.having(Role.GAS)
    named = [column for column in gas if sheet.given_names[column]]
    if sheet.header_line or (len(named) < 2 and 2 * len(named) < len(gas)):
        return {}
    values = sheet.values[:1000]
    return {
        column: Role.COPY
        for column in set(gas) - set(named)
        if any(restates(values[:, column], values[:, other]) for other in named)
    }


def _flags(sheet: Sheet, sheets: Sequence[Sheet]) -> dict[int, Role]:
    """Columns of two or three values, or of only 0 or only 1, in all of the sheets."""
    gas, flags = sheet.having(Role.GAS), {}
    for column in gas:
        name = sheet.given_names[column]
        if _CONSTANT.fullmatch(name) and not np.ptp(sheet.values[:, column]):
            flags[column] = Role.SETTING
        elif name and not names_a_gas(name):
            values = np.concatenate([each.values[:, column] for each in sheets])
            steady = sheet.cell(column).isdecimal() and values[0] <= 1 and not np.ptp(values)
            if steady or (is_switch(values) and (len(values) >= 10 or values.max() == 1)):
                flags[column] = Role.FLAG
        elif not sheet.fields[column].unit and _is_on_or_off(sheet, sheets, column):
            flags[column] = Role.FLAG
    return flags if len(flags) < len(gas) else {}


def _is_on_or_off(sheet: Sheet, sheets: Sequence[Sheet], column: int) -> bool:
    values = np.concatenate([each.values[:, column] for each in sheets])
    enough = len(values) >= MIN_ROWS_TO_JUDGE or not sheet.given_names[column]
    return (
        enough
        and is_switch(values)
        and np.nanmax(values) == 1
        and not _may_be_labels(sheet, column)
    )


def _phase(sheet: Sheet) -> dict[int, Role]:
    """A column called state or valve, or any column of text, counts only if it reads as phases."""
    named = sheet.having(Role.PHASE)
    found = [column for column in named if "phase" in words_of(sheet.names[column])]
    worded = [column for column in sheet.having(Role.TEXT, Role.FLAG) if not sheet.numeric[column]]
    for column in sorted(named + worded):
        with suppress(EnoseError):
            if len(set(phases_in(sheet, column).tolist())) >= (2 if column in named else 3):
                found.append(column)
    return dict.fromkeys(named, Role.SETTING) | dict.fromkeys(found[:1], Role.PHASE)


def _holds_for_a_while(sheet: Sheet, column: int) -> bool:
    rows_a_sample = math.prod(len(sheet.coded(key)[0]) for key in sheet.having(Role.KEY))
    changes = int(np.count_nonzero(np.diff(sheet.coded(column)[1])))
    return 3 * rows_a_sample * changes < len(sheet.lines)


def _label(sheet: Sheet) -> dict[int, Role]:
    """The one column of text, if its name fits or its text changes now and then."""
    texts = [c for c in sheet.having(Role.TEXT, Role.INDEX) if not sheet.numeric[c]]
    if sheet.having(Role.LABEL) or len(texts) != 1 or not _holds_for_a_while(sheet, texts[0]):
        return {}
    name, words = " ".join(words_of(sheet.given_names[texts[0]])), sheet.coded(texts[0])[0]
    changes = len(words) > 1 and "" not in words and not _REMARKS.search(name)
    # A phrase beside a sketch's named readings is its own verdict, such as `Gas detected`.
    verdict = not name and any(sheet.given_names) and not sheet.header_line
    verdict &= any(" " in word or "!" in word for word in words)
    return {texts[0]: Role.LABEL} if (changes and not verdict) or name in _LABEL_IF_TEXT else {}


def _cycles(sheet: Sheet) -> dict[int, Role]:
    """A column that numbers the recordings holds each value for a while."""
    roles = {}
    for column in sheet.having(Role.CYCLE, Role.BATCH, Role.INDEX):
        sample = words_of(sheet.names[column])[:1] in (["sample"], ["measurement"])
        if sheet.fields[column].role != Role.INDEX:
            if not _holds_for_a_while(sheet, column):
                roles[column] = Role.INDEX
        elif sample and sheet.numeric[column] and _holds_for_a_while(sheet, column):
            roles[column] = Role.CYCLE
    return roles


def as_chosen(sheet: Sheet, choices: Choices) -> Sheet:
    """The sheet with the roles that the user's options give."""
    roles: dict[int, Role] = {}
    if choices.channels is not None and (chosen := chosen_fields(sheet, choices.channels)):
        roles = dict.fromkeys(sheet.having(Role.GAS), Role.IGNORE) | dict.fromkeys(chosen, Role.GAS)
    for role in (Role.TIME, Role.LABEL, Role.GROUP, Role.PHASE, Role.AMOUNT):
        if (word := getattr(choices, f"{role}_column")) is not None:
            column = find_column(word, sheet.names, f"`{role}_column`", sheet.source)
            if {role, roles.get(column)} == {Role.LABEL, Role.GROUP}:
                raise EnoseError("`label_column` and `group_column` are the same. Change one.")
            if role == Role.AMOUNT and np.isnan(sheet.values[:, column]).all():
                raise EnoseError(f"{sheet.source}: `amount_column` {word} holds no number.")
            roles = dict.fromkeys(sheet.having(role), Role.IGNORE) | roles | {column: role}
    sheet = with_roles(sheet, roles)
    if not choices.time_unit:
        return sheet
    times = sheet.having(Role.TIME) or sheet.having(Role.INDEX)[:1]
    timed = {"role": Role.TIME, "unit": choices.time_unit}
    fields = enumerate(sheet.fields)
    return sheet.with_fields([structs.replace(f, **timed) if c in times else f for c, f in fields])


def chosen_fields(sheet: Sheet, channels: str | Sequence[str | int]) -> list[int]:
    """The columns that `channels` means, or none if it means those that keys or runs will give."""
    with suppress(EnoseError):
        return choose_columns(channels, [f.column or f.name for f in sheet.fields], sheet.source)
    if sheet.having(Role.KEY) or any(each.run for each in sheet.fields):
        return []
    return choose_columns(channels, sheet.names, sheet.source)


def channel_columns(
    sheet: Sheet, names: Sequence[str], gas: list[int], channels: str | Sequence[str | int] | None
) -> list[int]:
    """The channels among the `names` of a sheet's samples, in the order of `channels` if given."""
    chosen = [] if channels is None else chosen_fields(sheet, channels)
    if channels is not None and not chosen:
        return choose_columns(channels, names, sheet.source)
    return list(filter({*gas}.__contains__, chosen)) if chosen and names == sheet.names else gas


def _ask_where_in_doubt(sheet: Sheet) -> None:
    gas = sheet.having(Role.GAS)
    for column in sheet.having(Role.TEXT):
        sheet.refuse_damaged_numbers(column)
        if not sheet.given_names[column] and _hides_a_reading(sheet, column):
            sheet.refuse_text([column], "Describe the lines with `format`, or choose `channels`.")
    for column in gas[:1] + gas[-1:]:
        if _may_be_labels(sheet, column):
            raise Question(
                f"{sheet.source}: column {column + 1} holds a few whole numbers in long runs, as "
                "labels or phases do.",
                *({f"{role}_column": str(column + 1)} for role in ("label", "phase")),
                {"channels": ",".join(str(other + 1) for other in gas if other != column)},
            )
    if gas and not sheet.having(Role.KEY):
        _refuse_sensors_in_rows(sheet, gas)


def _hides_a_reading(sheet: Sheet, column: int) -> bool:
    """Whether there is a number in a column's text that goes up and down, and is no checksum."""
    cells = picked(sheet.columns[column], range(min(len(sheet.lines), 50)))
    found = [re.fullmatch(r"(?!0x|\*).*?(\d{1,9})\D*", cell[:40]) for cell in cells]
    steps = np.diff([int(each[1]) for each in found if each])
    return bool(min((steps > 0).sum(), (steps < 0).sum()) > len(cells) / 6 and len({*steps}) > 3)


def _may_be_labels(sheet: Sheet, column: int) -> bool:
    """As a channel, a first or last column of class numbers would hand the model its answer."""
    gas, values = sheet.having(Role.GAS), sheet.values[:, column]
    may_be = sheet.given_names[column].lower() in {"", "y", "output", "result", *_LABEL_IF_TEXT}
    if not (may_be and len(gas) > 1 and column in (gas[0], gas[-1])):
        return False
    if not np.isin(values, range(MAX_CLASS_NUMBER + 1)).all():
        return False
    others = sheet.values[:, [other for other in gas if other != column]]
    runs = np.diff(np.flatnonzero(np.diff(values)), prepend=-1, append=len(values) - 1)
    fewest_changes = np.count_nonzero(np.diff(others, axis=0), axis=0).min()
    return bool(0 < len(runs) - 1 < fewest_changes / 10 and runs.min() >= 5)


def _refuse_sensors_in_rows(sheet: Sheet, gas: list[int]) -> None:
    """Stop where the rows are not moments: they are sensors, or several take turns in them."""
    values = sheet.values[:1000, gas]
    values = values[~np.isnan(values).any(axis=1)]
    if len(gas) >= MIN_ROWS_TO_JUDGE and 1 < len(values) < len(gas) / 2:
        down, across = (np.median(np.abs(np.diff(values, axis=axis))) for axis in (0, 1))
        if 0 < 4 * across < down:
            raise EnoseError(
                f"{sheet.source} seems to have a sensor in each row, with time running across. "
                "Transpose it. If it is a log as it is, give `channels`, or if features, `table`."
            )
    for count in range(2, min(17 if len(gas) == 1 else 5, len(values) // 3)):
        turns = np.arange(len(values)) % count
        if share_turns(values, turns) if gas[1:] else holds_several_sensors(values[:, 0], turns):
            raise EnoseError(
                f"{sheet.source}: {sheet.names[gas[0]]} takes turns between {count} levels, as if "
                f"{count} sensors shared it with nothing to tell them apart. Print their names, "
                f"or list {count} lines in `format`. If it is one, give `channels`."
            )
