"""Counts, tables and notes as they stand in messages."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath

from enose.formats.text import listed, tidy
from enose.terminal import note

_STRAY_ENDING = re.compile(r"(?<=\w)(?:\.0| ?[.,;:]+)$")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def common_spellings(names: Iterable[str]) -> dict[str, str]:
    """For each name, the commonest of those that differ only as `Tea.` from `tea`, `1.0` from `1`.

    Of equally common ones it is the first.
    """
    counts = Counter(names)
    plain = {name: unicodedata.normalize("NFKC", name).casefold() for name in counts}
    keys = {name: _STRAY_ENDING.sub("", " ".join(text.split())) for name, text in plain.items()}
    commonest = {keys[name]: name for name, _ in reversed(counts.most_common())}
    return {name: commonest[key] for name, key in keys.items()}


def aligned(columns: Sequence[str], rows: Sequence[Mapping[str, object]]) -> str:
    """A plain table with one line a row, however wide, so that it can be searched and piped."""
    lines = [columns, *([tidy(_shown(row[name])) for name in columns] for row in rows)]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def _shown(cell: object) -> str:
    return "" if cell is None else str(cell)


class Notes:
    """What was understood and what was skipped: each remark once, with the cases it is about."""

    def __init__(self) -> None:
        self._cases: dict[str, dict[str, None]] = {}

    def add(self, remark: str, *cases: str) -> None:
        self._cases.setdefault(remark, {}).update(dict.fromkeys(cases))

    def add_lines(self, remark: str, source: str, lines: Iterable[tuple[int, str, bool]]) -> None:
        for number, text, _ in lines:
            self.add(remark, f"{PurePath(source).name}:{number} {text[:30]!r}")

    def extend(self, other: "Notes") -> None:
        for remark, cases in other._cases.items():
            self.add(remark, *cases)

    def add_respellings(self, spellings: Mapping[str, str]) -> None:
        for name, common in spellings.items():
            if name != common:
                self.add("Taken as the same name", f'"{name}" as "{common}"')

    def tell(self) -> None:
        for line in self.lines():
            note(line)

    def lines(self) -> list[str]:
        return [
            tidy(f"{remark}: {listed(list(cases), 5)}" if cases else remark)
            for remark, cases in self._cases.items()
        ]
