"""A whole file of JSON with the records somewhere inside, as Edge Impulse and Bosch write it."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, ClassVar

from enose.errors import EnoseError
from enose.formats.layout import CERTAIN, Grid, Guess, Layout, Text
from enose.formats.layouts.json_lines import Named, decoded, flattened, keys_of, names_of
from enose.formats.names import Role, role_of_name, time_unit_in, words_of
from enose.formats.numbers import Cells, is_number

MIN_RECORDS = 3
MIN_NESTED_SERIES = 20  # a shorter list inside a record holds the sensors of one moment


class JsonDocument(Layout, tag="json", frozen=True):
    records: str = ""  # the names that lead to them, joined by dots
    by_line: ClassVar[bool] = False

    def in_words(self) -> str:
        return f"JSON, from {self.records or 'the top'} alone"

    @classmethod
    def guess(cls, given: Text) -> Guess | None:
        may_be = re.search(r"(?m)^\s*[{\[]", given.text[:500])
        if not may_be or (found := _candidates(given.text)) is None:
            return None
        sizes = {
            path: len(rows) * sum(map(is_number, _named(*rows[len(rows) // 2][1:]).values()))
            for path, rows in found.items()
        }
        large = [path for path, size in sizes.items() if 2 * size >= max(sizes.values())]
        return Guess(cls(max(large, key=lambda path: len(found[path]), default="")), CERTAIN)

    def read(self, given: Text) -> Grid:
        rows = (_candidates(given.text) or {}).get(self.records, [])
        _candidates.cache_clear()
        if not rows:
            return Grid([], [], [])
        beside, _, first = rows[0]
        if isinstance(first, list) and not any(is_number(str(cell)) for cell in first):
            beside, rows = {"": first}, rows[1:]  # a header
        records = [_named(around, row) for _, around, row in rows]
        keys = keys_of(records)
        names, short = names_of(keys)
        columns: list[Cells] = [[record.get(key, "") for record in records] for key in keys]
        grid = Grid(names, columns, range(1, len(records) + 1), short=short)
        unnamed = [at for at, key in enumerate(keys) if isinstance(key, int) or key == "values"]
        for name, value in beside.items():
            words = words_of(name)
            if isinstance(value, list) and len(value) == len(unnamed):
                _take_names(value, unnamed, grid)
            elif (
                "interval" in words
                and time_unit_in(words)
                and re.fullmatch(r"\d+\.?\d*", str(value))
            ):
                grid.units[len(grid.names)] = time_unit_in(words) or ""
                grid.names.append("time")
                grid.columns.append([repr(row * float(value)) for row in range(len(records))])
        return grid


@lru_cache(maxsize=1)  # guessing and reading need the same
def _candidates(text: str) -> dict[str, list[tuple[dict, Named, Any]]] | None:
    """By path: each record, after the object that holds it and the values that it inherits."""
    if title := re.match(r"(?:[^{\[\n]*\n){1,3}(?=[{\[] *\n)", text):  # or a Markdown fence
        text = "\n" * title[0].count("\n") + text[title.end() :].rstrip("`\n ")
    if not re.match(r"\s*[{\[]", text):
        return None
    found = defaultdict(list)
    try:
        for path, *record in _walk(decoded(text), "", {}, {}, nested=False):
            found[path].append(tuple(record))
    except RecursionError:
        raise EnoseError(" is JSON that is nested too deeply. Save it as CSV.") from None
    except json.JSONDecodeError as error:
        is_open_list = re.match(r"\s*\[ *\n\s*\{.*\},? *\n", text)  # a logger adds a line at a time
        if (
            is_open_list
            or error.msg == "Extra data"
            or not re.match(r"\s*(\{.*[\[{]|[\[{]+) *\n", text)
        ):
            return None
        raise EnoseError(
            f", line {error.lineno}: the JSON is cut or damaged ({error.msg}). Mend it there."
        ) from error
    return dict(found)


def _walk(node: Any, path: str, beside: dict, around: Named, nested: bool) -> Iterator[tuple]:
    if isinstance(node, list):
        for item in node:
            inner = item.values() if isinstance(item, dict) else item
            flat = not isinstance(item, dict | list) or not any(
                isinstance(each, dict | list) for each in inner
            )
            if isinstance(item, dict) or (flat and isinstance(item, list)):
                yield path, beside, around, item
            if not flat:
                yield from _walk(item, path, beside, around, nested=True)
    elif isinstance(node, dict):
        own = {key: value for key, value in node.items() if not isinstance(value, dict | list)}
        kept = {k: v for k, v in own.items() if nested or role_of_name(k, True) == Role.LABEL}
        around = {**around, **dict(flattened(kept))}
        if rows := _as_rows(node, MIN_NESTED_SERIES if nested else MIN_RECORDS):
            yield from ((f"{path}.*".lstrip("."), node, around, row) for row in rows)
        for key, value in node.items():
            yield from _walk(value, f"{path}.{key}".lstrip("."), node, around, nested)


def _as_rows(node: dict, fewest: int) -> list[dict]:
    """The records of an object that has a list for each column, or an object for each record."""
    values = list(node.values())
    if values and all(isinstance(v, dict) and v.keys() == values[0].keys() for v in values):
        if not all(map(str.isdecimal, values[0])):
            return [{"key": key, **row} for key, row in node.items() if len(node) >= fewest]
        node = {name: list(column.values()) for name, column in node.items()}  # as pandas writes
    series = {k: v for k, v in node.items() if isinstance(v, list) and len(v) >= fewest}
    length = max(map(len, series.values()), default=0)
    series = {k: v for k, v in series.items() if len(v) == length}
    if any(isinstance(column[0], dict | list) for column in series.values()):
        return []
    return [dict(zip(series, row, strict=True)) for row in zip(*series.values(), strict=True)]


def _named(around: Named, row: Any) -> Named:
    own = enumerate(cell for _, cell in flattened(row)) if isinstance(row, list) else flattened(row)
    return {**around, **dict(own)}


def _take_names(described: list, columns: list[int], grid: Grid) -> None:
    """From a list beside the records that has a name, or an object with one, for each column."""
    objects = [each if isinstance(each, dict) else {"name": each} for each in described]
    names = [each.get("key") or each.get("name") for each in objects]
    if all(isinstance(name, str) and not is_number(name) for name in names):
        for column, name, each in zip(columns, names, objects, strict=True):
            grid.names[column] = str(name)
            grid.units[column] = str(each.get("unit") or each.get("units") or "")
