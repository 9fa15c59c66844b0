"""What each field of a log is for, as its values and its name tell."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
from msgspec import structs

from enose.errors import EnoseError
from enose.formats import series
from enose.formats.choices import Choices, as_chosen
from enose.formats.description import Format
from enose.formats.doubts import LABEL_IF_TEXT, ask_where_in_doubt, may_be_labels
from enose.formats.keys import find_keys
from enose.formats.layout import looks_like_time
from enose.formats.limits import MAX_CHANNELS, check_channels
from enose.formats.markers import find_switches, phases_in
from enose.formats.names import Role, names_a_gas, role_of_name, words_of
from enose.formats.runs import ask_about_runs, with_given_runs, with_runs
from enose.formats.series import MIN_ROWS_TO_JUDGE, is_clock, is_counter
from enose.formats.sheet import Sheet
from enose.formats.unnamed import without_stamps_and_labels

MIN_STEP_OF_A_STAMP = 20  # in milliseconds
# Such a name tells only with the values: NO is also a gas, and T also a time.
_COUNTER_NAME = re.compile(r"(?i)(?:no|num|number|n|i|count)\.?")
_TIME_OR_TEMPERATURE = re.compile(r"(?i)t(?: ?[(\[].*)?")
# No reading, if it never changes: `Ro: 10.0`, the 1023 in `412 of 1023`, or a tag, `[gas:94]`.
_CONSTANT = re.compile(
    r"(?i)(min|max|threshold|limit|r[o0l]|v ?ref|(out )?of|at|to|with|.*\[[^]]*)(_\d+)?"
)
_TRUTH = re.compile("(?i)true|false|yes|no")
_REMARKS = re.compile("comment|note|remark|event|message|level|quality|alarm|unit")


def describe(
    sheets: Sequence[Sheet],
    choices: Choices,
    witness: Callable[[Sheet], dict[int, Role]] | None = None,
) -> Format:
    """One format for sheets with the same columns. A port's `witness` corrects the roles."""
    sheet = max(sheets, key=lambda each: len(each.lines))
    pooled = np.concatenate([each.values for each in sheets]) if sheets[1:] else sheet.values
    if not sheet.has_roles:
        sheet = _inferred(sheet, pooled)
        sheet = sheet.with_roles(witness(sheet)) if witness else sheet
    if choices.runs:
        sheet = with_given_runs(sheet, choices.runs)
    sheet = as_chosen(sheet, choices)
    if choices.channels is None and not sheet.has_roles:
        ask_where_in_doubt(sheet)
        if not witness:  # a port gives one run
            ask_about_runs(sheet)
    if (missing := sheet.format.missing) is None:
        readings = sheet.having(Role.GAS, Role.CLIMATE)
        found = {marker for c in readings for marker in series.missing_markers(pooled[:, c])}
        missing = tuple(sorted(found)) or None
    markers = sheet.format.markers or find_switches(sheet)
    return structs.replace(sheet.format, missing=missing, markers=markers)


def _inferred(sheet: Sheet, pooled: np.ndarray) -> Sheet:
    if (most := int((~np.isnan(sheet.values[:20])).any(axis=0).sum())) > 8 * MAX_CHANNELS:
        check_channels(most, sheet.source)  # before each column is examined
    sheet = sheet.with_roles({c: _by_itself(sheet, c) for c in range(len(sheet.fields))})
    sheet = without_stamps_and_labels(sheet.with_roles(_short_names(sheet)), pooled)
    keys = find_keys(sheet)
    sheet = sheet.with_roles(dict.fromkeys(keys, Role.KEY))
    sheet = sheet.with_roles(_clocks(sheet, keys))
    sheet = sheet.with_roles(_shared_by_keys(sheet, keys) | _copies(sheet) | _flags(sheet, pooled))
    sheet = sheet.with_roles(_phase(sheet))
    return with_runs(sheet.with_roles(_label(sheet) | _cycles(sheet)))


def _by_itself(sheet: Sheet, column: int) -> Role:
    name, unit = sheet.given_names[column], sheet.fields[column].unit
    values = sheet.values[:, column]
    role = role_of_name(f"{name} ({'°C' if unit == 'C' else unit})" if unit else name)
    if not sheet.numeric[column]:
        if looks_like_time(sheet.cell(column)):
            return Role.TIME
        if role == Role.LABEL and not column and {*sheet.coded(column)[0]} == {"DATA"}:
            return Role.TEXT  # LABEL and DATA only say what kind of line it is, as for PLX-DAQ
        return role or (Role.FLAG if _TRUTH.fullmatch(sheet.cell(column)) else Role.TEXT)
    if role in (Role.PHASE, Role.FLAG) and len(np.unique(values[~np.isnan(values)])) > 10:
        measured = name == "state" or (role == Role.FLAG and names_a_gas(name + unit))
        return Role.GAS if measured or (values % 1 > 0).any() else role
    if name:
        may_count = _COUNTER_NAME.fullmatch(name) or not (role or names_a_gas(name))
        return Role.INDEX if may_count and is_counter(values) else role or Role.GAS
    if np.isnan(values).all() and {*sheet.coded(column)[0]} <= {"", "-", "--"}:
        return Role.EMPTY
    if not column and sheet.header_line:  # as pandas writes its index
        return Role.TIME if is_clock(values) and not is_counter(values) else Role.INDEX
    return Role.TIME if series.is_unix_time(values) else role or Role.GAS


def _short_names(sheet: Sheet) -> dict[int, Role]:
    """`T`, `t2`, `H`, `Min` or a bare percentage, which tell only with their values or company."""
    names, roles = [name.lower() for name in sheet.given_names], {}
    has_t = "t" in names and "f" not in names  # and no sensors called A to T
    for column in sheet.having(Role.GAS):
        name, values = names[column], sheet.values[:, column]
        is_percentage = not name and sheet.fields[column].unit == "%"
        if _TIME_OR_TEMPERATURE.fullmatch(name):
            rises = np.count_nonzero(np.diff(values) > 0) > 0.9 * (len(values) - 1)
            is_time = rises or (not sheet.having(Role.TIME) and is_clock(values))
            roles[column] = Role.TIME if is_time else Role.CLIMATE
        elif (name in ("h", "p") and has_t) or (is_percentage and sheet.having(Role.CLIMATE)):
            roles[column] = Role.CLIMATE
        elif (name == "min" and "sec" in names) or (
            re.fullmatch(r"t\d", name) and is_clock(values)
        ):
            roles[column] = Role.TIME
    if "month" in names and "day" in names:  # and no batch
        roles[names.index("day")] = Role.TIME
    return roles


def _clocks(sheet: Sheet, keys: list[int]) -> dict[int, Role]:
    """Columns that rise steadily. Sensors can all drift up, so the first needs the least proof."""
    names, values = sheet.given_names, sheet.values
    for key in keys:
        values = values[values[:, key] == values[0, key]] if sheet.numeric[key] else values
    filled = [c for c in sheet.having(Role.GAS) if not np.isnan(values[:, c]).all()]
    long = len(sheet.lines) >= MIN_ROWS_TO_JUDGE
    clocks = [column for column in filled if is_clock(values[:, column])]
    rising = [
        column for column in filled if long and series.is_uneven_clock(sheet.values[:, column])
    ]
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
            # In `mq2:5003:311`, the name is that of the reading behind the stamp.
            is_bare = column + 1 in {*filled} - {*clocks} and not names[column + 1]
            step = values[1, column] - values[0, column]
            is_one |= is_bare and not sheet.header_line and step >= MIN_STEP_OF_A_STAMP
        else:
            # A board's milliseconds may start high each time, after its warm-up.
            creeps = np.nanmedian(np.diff(values[:, column])) < MIN_STEP_OF_A_STAMP
            swings = creeps and series.is_sawtooth(values[:, column])
            is_one = first or ((proven or beside_counter) and not swings)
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
        if any(series.restates(values[:, column], values[:, other]) for other in named)
    }


def _flags(sheet: Sheet, pooled: np.ndarray) -> dict[int, Role]:
    """Columns of two or three values in all the logs. A name like a gas's needs more proof."""
    gas, flags = sheet.having(Role.GAS), {}
    for column in gas:
        name, values = sheet.given_names[column], pooled[:, column]
        is_switch = series.is_switch(values) and not sheet.fields[column].unit
        is_on_or_off = is_switch and np.nanmax(values) == 1
        if _CONSTANT.fullmatch(name) and not np.ptp(sheet.values[:, column]):
            flags[column] = Role.SETTING
        elif name and not names_a_gas(name):
            rests = sheet.cell(column).isdecimal() and values[0] <= 1 and not np.ptp(values)
            if rests or is_on_or_off or (is_switch and len(values) >= 10):
                flags[column] = Role.FLAG
        elif is_on_or_off and (not name or len(values) >= MIN_ROWS_TO_JUDGE):
            flags |= {} if may_be_labels(sheet, column) else {column: Role.FLAG}
    return flags if len(flags) < len(gas) else {}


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
    return {texts[0]: Role.LABEL} if (changes and not verdict) or name in LABEL_IF_TEXT else {}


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
