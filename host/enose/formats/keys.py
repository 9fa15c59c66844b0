"""One reading a row: a column that says whose reading it is becomes a channel for each value."""

import re
from collections import Counter, defaultdict, deque
from dataclasses import replace
from itertools import pairwise
from typing import Generic, TypeVar

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from enose.errors import EnoseError
from enose.formats.clock import moment_of, read_clock
from enose.formats.description import Field
from enose.formats.limits import MAX_CHANNELS
from enose.formats.names import Role, distinct_names, role_of_name, words_of
from enose.formats.numbers import picked
from enose.formats.series import share_turns, takes_turns
from enose.formats.sheet import Sheet
from enose.formats.text import Note

MAX_READINGS_OF_A_SENSOR = 4  # or twice as many where they have no names, and may be the climate
MAX_SCANS_AHEAD = 8
SAMPLE_ROWS = 5000
_NAMES_A_SENSOR = re.compile(
    r"(?:sensor|channel|ch|entity|device|node|topic|gas index|heater|field|measurement|variable)"
    r"(?: (?:id|index|idx|no|nr|num|number|name|type|address|profile|step))*"
)
_IS_A_SENSOR = re.compile(r"(?i)(?:mq|tgs|gm|mics|sensor|ch|a|s)\W?\d+\w?")
_NAMES_A_CODE = re.compile(r".*\b(?:id|index|addr|address|step|heater|pin)\b.*")
_MAY_BE_KEYS = (Role.GAS, Role.TEXT, Role.INDEX, Role.SETTING, Role.PHASE)
_LAST_RESORTS = (Role.LABEL, Role.CLIMATE)  # beside one reading: its gas, or its heater's degrees

Key = tuple[str, ...]
Item = TypeVar("Item")


def find_keys(sheet: Sheet) -> list[int]:
    """Up to two columns that cycle through a few values beside readings: sensor, heater step."""
    keys: list[int] = []
    scan = np.zeros(min(len(sheet.lines), SAMPLE_ROWS), np.intp)
    for column in 2 * _candidates(sheet):
        if len(keys) < 2 and column not in keys:
            codes = sheet.coded(column)[1][: len(scan)]
            if _is_key(sheet, column, codes, scan, keys):
                keys.append(column)
                scan = codes
    return sorted(keys)


def may_yet_cycle(sheet: Sheet) -> bool:
    """Whether a column could turn out to be a key, once it has gone round twice."""
    for column in set(_candidates(sheet)) - {*sheet.having(Role.KEY)}:
        codes, values = sheet.coded(column)[1], sheet.values[:, column]
        readings = sheet.values[:, [c for c in sheet.having(Role.GAS) if c != column]]
        jumps = np.abs(np.diff(readings, axis=0)) > 0.2 * np.abs(readings[1:])
        few = codes.max() < 16 and not (values >= 16).any() and len(codes) <= 2 * codes.max() + 2
        jumpy = _readings_beside(sheet, column)[1] and (jumps.sum(axis=0) > 0.4 * len(jumps)).any()
        if few and codes.any() and (jumpy or _is_named(sheet, column)):
            return True
    return False


def _is_named(sheet: Sheet, column: int, pattern: re.Pattern[str] = _NAMES_A_SENSOR) -> bool:
    return bool(pattern.fullmatch(" ".join(words_of(sheet.given_names[column]))))


def _readings_beside(sheet: Sheet, *keys: int) -> tuple[list[int], bool]:
    """The other columns of readings, and whether they are as few as one sensor gives."""
    readings = [column for column in sheet.having(Role.GAS) if column not in keys]
    return readings, len(readings) <= MAX_READINGS_OF_A_SENSOR * (2 - any(sheet.given_names))


def _candidates(sheet: Sheet) -> list[int]:
    """Columns of text, or of a few numbers that are small, named as a code, or go round."""
    found, gas = [], sheet.having(Role.GAS)
    are_few = _readings_beside(sheet, *gas[:1])[1]
    for column in sheet.having(*_MAY_BE_KEYS) + sheet.having(*_LAST_RESORTS) * (len(gas) == 1):
        values = sheet.values[:SAMPLE_ROWS, column]
        size = 1 + int(np.argmax(np.append(values[1:MAX_CHANNELS], values[0]) == values[0]))
        goes_round = size > 1 and np.array_equal(values[:size], values[size : 2 * size])
        is_code = (are_few and 0 <= values[0] < 64) or _is_named(sheet, column, _NAMES_A_CODE)
        is_code = (is_code or _is_named(sheet, column)) and not (values % 1 > 0).any()
        is_few = (goes_round or is_code) and len(np.unique(values)) <= MAX_CHANNELS
        is_sensor = _IS_A_SENSOR.fullmatch(sheet.given_names[column])
        if not sheet.numeric[column] or (is_few and not is_sensor):
            found.append(column)
    return found


def _regularity(codes: NDArray[np.intp], within: NDArray[np.intp]) -> float:
    """How often a value is followed by its usual successor, among the rows of another key's."""
    own = codes[np.argsort(within, kind="stable")].tolist()
    best: dict[int, int] = {}
    for (before, after), count in Counter(pairwise(own)).most_common():
        best.setdefault(before, count if before != after else 0)
    return sum(best.values()) / max(len(own) - 1 - within.max(), 1)


def _is_key(sheet: Sheet, column: int, codes: NDArray, scan: NDArray, keys: list[int]) -> bool:
    order = np.argsort(scan, kind="stable")
    changes = np.mean(np.diff(codes[order]) != 0) if len(codes) > 1 else 0
    values = sheet.values[: len(codes), column]
    levels = np.unique(values[~np.isnan(values)]).tolist()
    is_code = not sheet.numeric[column] or _is_named(sheet, column, _NAMES_A_CODE)
    named = _is_named(sheet, column) and (is_code or max(levels, default=0) < 64)
    is_code |= levels in ([*range(first, first + len(levels))] for first in (0, 1))
    if changes < 0.2 or len({*zip(scan, codes, strict=True)}) == scan.max() + 1:
        return _is_sorted_by(sheet, column, named)
    readings, are_few = _readings_beside(sheet, column, *keys)
    if not (readings and 0 < codes.max() < min(MAX_CHANNELS, len(codes) / 2 / (scan.max() + 1))):
        return False
    is_regular = _regularity(codes, scan) > 0.8
    if named and (is_code or is_regular):  # and not the noisy reading in `sensor = 12`
        return True
    turns, own = (scan * (codes.max() + 1) + codes)[order], sheet.values[order][:, readings]
    if is_code and are_few:
        noisy = [each for each in own.T if len(np.unique(each)) > len(levels)]
        differ = any(takes_turns(reading, turns) for reading in noisy)
    else:  # any other numbers could be a sensor's, so the readings must prove it
        differ = share_turns(own, turns)
    if not is_regular:  # only names may come in any order
        counts = np.bincount(codes)
        even = changes > 0.6 and 2 * counts.min() > counts.max()
        return not levels and (share_turns(own, turns) or (differ and even and len(readings) == 1))
    one_small_code = is_code and len(readings) == 1 and codes.max() < (8 if levels else 64)
    return differ or one_small_code or _has_a_stamp_a_round(sheet, codes, own)


def _has_a_stamp_a_round(sheet: Sheet, codes: NDArray, readings: NDArray) -> bool:
    """Whether the time moves on just when the codes start again, beside readings that vary more."""
    ticks = (np.diff(sheet.coded(c)[1][: len(codes)]) != 0 for c in sheet.having(Role.TIME))
    varied = len(np.unique(readings[:, 0])) > 2 * (codes.max() + 1)
    return varied and any(np.mean(own == (codes[1:] == 0)) > 0.95 for own in ticks)


def _is_sorted_by(sheet: Sheet, column: int, is_named: bool) -> bool:
    """Whether the rows of each value follow each other, and cover the same time as the others'."""
    words, codes = sheet.coded(column)
    firsts = np.flatnonzero(np.diff(codes, prepend=-1))
    readings, are_few = _readings_beside(sheet, column)
    is_named = is_named or (len(readings) == 1 and all(map(_IS_A_SENSOR.fullmatch, words)))
    may_be = is_named or (are_few and not sheet.numeric[column])
    if not (may_be and 1 < len(firsts) == len(words)):
        return False
    try:
        clock = sheet.fields[column].role != Role.LABEL and read_clock(sheet)
    except EnoseError:  # raised again if the time is needed
        return False
    if not clock:
        return False
    starts_s, ends_s = (end.reduceat(clock.time_s, firsts) for end in (np.fmin, np.fmax))
    # Recordings that each start from 0 overlap too. Those with dates cannot.
    is_proof = moment_of(starts_s[0]) is not None or (is_named and are_few)
    overlaps = (starts_s[1:] < ends_s[:-1]) & (starts_s[:-1] < ends_s[1:])
    return is_proof and bool(overlaps.mean() > 0.5)


def _start_of_a_round(sheet: Sheet) -> int:
    """A row at which the time stamp changes, if that happens once a round. Otherwise the first."""
    codes = sheet.coded(sheet.having(Role.KEY)[0])[1]
    for column in sheet.having(Role.TIME):
        ticks = 1 + np.flatnonzero(np.diff(sheet.coded(column)[1]))
        if len(ticks) > 1 and np.mean(codes[ticks] == codes[ticks[-1]]) > 0.9:
            return int(ticks[-1])
    return 0


class Pivot(Generic[Item]):
    """Gathers records into scans that hold each key once.

    With two keys, each sensor goes through its steps at a pace of its own, and a scan has one
    round of each sensor. `fields` are the sheet's, with those of readings repeated for each key.
    """

    def __init__(self, sheet: Sheet, on_port: bool = False) -> None:
        self.key_columns = columns = sheet.having(Role.KEY)
        coded = [sheet.coded(column) for column in columns]
        self.keys: list[Key] = list(zip(*(words[at].tolist() for words, at in coded), strict=True))
        counts = Counter(self.keys)
        channels = [key for key, n in counts.items() if n > 1 or len(self.keys) < 2 * len(counts)]
        if sheet.numeric[columns].all():
            channels.sort(key=lambda key: [(len(part), part) for part in key])
        elif len(columns) == 1 and (first := self.keys[_start_of_a_round(sheet)]) in channels:
            channels = channels[channels.index(first) :] + channels[: channels.index(first)]
        if len(channels) > MAX_CHANNELS or len(columns) > 2:
            raise EnoseError(
                f"{sheet.source} has {len(channels):,} different keys in {len(columns)} columns, "
                f"and the limit is {MAX_CHANNELS} in two. Give those another role in `format`."
            )
        self._slots = {key: slot for slot, key in enumerate(channels)}
        codes = [at[:SAMPLE_ROWS] for _, at in coded] + [0 * coded[0][1][:SAMPLE_ROWS]]
        orders = [_regularity(codes[at], codes[1 - at]) for at in range(len(columns))]
        self._step = int(np.argmax(orders))
        self._sizes = Counter(map(self._sensor, channels))
        first_steps = {self._sensor(key): key for key in reversed(channels)}
        self._firsts = set(first_steps.values()) if max(orders) > 0.8 else set()
        # Sensors with heater profiles of different lengths give their newest round.
        even = max(counts.values()) <= 1.1 * min(counts[key] for key in channels) + 2
        ahead = MAX_SCANS_AHEAD if on_port else None if even else 1
        self._open: dict[Key, dict[int, Item]] = defaultdict(dict)
        self._done = {sensor: deque[dict[int, Item]](maxlen=ahead) for sensor in self._sizes}
        self._begun: set[Key] = set()
        self.fields, self.sources = _spread_fields(sheet, channels)

    def _sensor(self, key: Key) -> Key:
        return key[: self._step] + key[self._step + 1 :]

    def add(self, key: Key, item: Item) -> list[list[Item | None]]:
        """The scans that this record ends. Each lists the record for each of `fields`, or None."""
        if (slot := self._slots.get(key)) is None:
            return []
        sensor = self._sensor(key)
        if self._open[sensor] and (slot in self._open[sensor] or key in self._firsts):
            unfinished = self._open.pop(sensor)
            if sensor in self._begun or not self._firsts:  # else the log began in mid-round
                self._done[sensor].append(unfinished)
        self._open[sensor][slot] = item
        if key in self._firsts:
            self._begun.add(sensor)
        if len(self._open[sensor]) == self._sizes[sensor]:
            self._done[sensor].append(self._open.pop(sensor))
        scans = []
        while all(self._done.values()):
            scan = {at: own for done in self._done.values() for at, own in done.popleft().items()}
            middle = scan[sorted(scan)[(len(scan) - 1) // 2]]
            scans.append([middle if at is None else scan.get(at) for at, _ in self.sources])
        return scans


def _spread_fields(
    sheet: Sheet, channels: list[Key]
) -> tuple[list[Field], list[tuple[int | None, int]]]:
    """The fields of a scan, and for each its key (None for the middle record's) and its column."""
    readings, columns = sheet.having(Role.GAS), sheet.having(Role.KEY)
    sources: list[tuple[int | None, int]] = [
        (None, column) for column in range(len(sheet.fields)) if column not in readings
    ]
    fields = [sheet.fields[column] for _, column in sources]
    worded = not sheet.numeric[columns].all()
    for slot, key in enumerate(channels):
        for column in readings:
            named = sheet.given_names[column] or len(readings) > 1
            own = sheet.names[column] if named else sheet.given_names[columns[0]] or "ch"
            stem, unit = re.split(r"(?= ?[(\[][^(\[]*$)|$", own, maxsplit=1)
            name = "_".join([stem, *key]) + unit
            if worded:
                name = "_".join([*key, own] if len(readings) > 1 else key)
            role = role_of_name(" ".join(key)) if worded else None
            role = role if role in (Role.CLIMATE, Role.SETTING, Role.FLAG) else Role.GAS
            fields.append(Field(name, role, sheet.fields[column].unit))
            sources.append((slot, column))
    names = distinct_names([each.name for each in fields])
    return [structs.replace(f, name=name) for f, name in zip(fields, names, strict=True)], sources


def spread(sheet: Sheet, note: Note) -> Sheet:
    """The sheet with a row for each scan, and a column for each key's readings."""
    if not (keys := sheet.having(Role.KEY)):
        return sheet
    if any(_is_sorted_by(sheet, column, True) for column in keys) and (clock := read_clock(sheet)):
        sheet = sheet.rows(np.argsort(clock.time_s, kind="stable"))
    pivot = Pivot[int](sheet)
    scans = [scan for row, key in enumerate(pivot.keys) for scan in pivot.add(key, row)]
    rows = (
        np.nan_to_num(np.array(scans, float), nan=-1).astype(np.intp).reshape(-1, len(pivot.fields))
    )
    if left := len(sheet.lines) - len(np.unique(rows[rows >= 0])):
        note("Left out records that are in no whole scan", f"{left:,} of {sheet.source}")
    columns = [column for _, column in pivot.sources]
    return replace(
        sheet.with_fields(pivot.fields),
        given_names=[each.name for each in pivot.fields],
        columns=[
            picked(sheet.columns[c], np.maximum(rows[:, at], 0)) for at, c in enumerate(columns)
        ],
        values=np.where(rows < 0, np.nan, sheet.values[rows, columns]),
        is_text=sheet.is_text[rows, columns] & (rows >= 0),
        lines=np.maximum.accumulate(sheet.lines[rows[:, 0]]),
    )
