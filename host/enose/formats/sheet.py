"""Text as named columns of numbers, with the lines that are not data set aside."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from enose.errors import EnoseError
from enose.formats.csv_text import from_text
from enose.formats.description import Field, Format
from enose.formats.layout import Cutter, NonDataLine
from enose.formats.names import Role, distinct_names
from enose.formats.numbers import CellReader, Cells, distinct, picked
from enose.formats.text import Question, listed, tidy

_NEARLY_NUMBER = re.compile(r"\W{0,3}\d+[.,]\d+\D{0,8}")


@dataclass(frozen=True)
class Sheet:
    source: str  # for messages
    format: Format  # with a field for each column
    given_names: list[str]  # as in the text; empty where a column has none
    columns: list[Cells]
    values: NDArray[np.float64]  # rows x columns; NaN where a cell is no number
    is_text: NDArray[np.bool_]  # rows x columns: neither a number nor a missing one
    lines: NDArray[np.int64]
    non_data: list[NonDataLine] = field(default_factory=list)
    lost_lines: Sequence[int] = ()  # of rows that were garbled, and still took their time
    header_line: int = 0
    has_roles: bool = False  # from a format that was given
    new_cutter: Callable[[], Cutter] | None = None  # with `readers`, for the lines that follow
    readers: Sequence[CellReader] = ()

    @property
    def fields(self) -> tuple[Field, ...]:
        return self.format.fields

    @cached_property
    def names(self) -> list[str]:
        return [each.name for each in self.fields]

    @cached_property
    def numeric(self) -> NDArray[np.bool_]:
        return self.is_text.sum(axis=0) <= (~np.isnan(self.values)).sum(axis=0)

    @property
    def separator(self) -> str:
        """Empty unless the text is a table."""
        return self.format.layout.table_separator() if self.format.layout else ""

    def having(self, *roles: Role) -> list[int]:
        return [column for column, each in enumerate(self.fields) if each.role in roles]

    def only(self, role: Role) -> int | None:
        """The column with this role, if any. Of several, the one that is called as the role is."""
        found = self.having(role)
        found = [column for column in found if self.names[column].lower() == role] or found
        if len(found) > 1:
            names = [self.names[column] for column in found]
            doubt = f"{self.source}: the {role} could be in {listed(names)}."
            raise Question(doubt, *({f"{role}_column": name} for name in names[:3]))
        return found[0] if found else None

    def coded(self, column: int) -> tuple[NDArray[np.str_], NDArray[np.intp]]:
        """The different texts of a column in the order of their first row, and each row's."""
        cells, codes = distinct(self.columns[column])
        if (joined := "".join(cells)).isascii() and joined.isprintable() and "'" not in joined:
            words, same = distinct(list(map(str.strip, cells)))
        else:
            words, same = distinct([from_text(tidy(cell)) for cell in cells])
        return np.array(words, str), same[codes]

    def texts(self, column: int) -> NDArray[np.str_]:
        words, codes = self.coded(column)
        return words[codes]

    def cell(self, column: int, row: int | None = None) -> str:
        """The text in this row, or in the middle one."""
        return picked(self.columns[column], [len(self.lines) // 2 if row is None else row])[0]

    def place(self, row: int) -> str:
        return f"{self.source}, line {self.lines[row]}"

    def with_fields(self, fields: Sequence[Field]) -> "Sheet":
        return replace(self, format=structs.replace(self.format, fields=tuple(fields)))

    def with_roles(self, roles: Mapping[int, Role]) -> "Sheet":
        fields = list(self.fields)
        for column, role in roles.items():
            if role != fields[column].role:
                fields[column] = structs.replace(fields[column], role=role)
        return self.with_fields(fields) if roles else self

    def rows(self, rows: NDArray[np.intp]) -> "Sheet":
        columns = [picked(c, rows) if isinstance(c, list) else c.take(rows) for c in self.columns]
        cut = {name: getattr(self, name)[rows] for name in ("values", "is_text", "lines")}
        return replace(self, columns=columns, **cut)

    def find_all(self, names: Sequence[str]) -> list[int]:
        """The columns of these names, which must all be there."""
        found = places_of(names, self.names)
        if absent := [name for name, place in zip(names, found, strict=True) if place is None]:
            raise EnoseError(
                f"{self.source} lacks {listed(absent)}: its columns are {listed(self.names)}. "
                "Name the columns in its first line."
            )
        return [place for place in found if place is not None]

    def named(self, names: Sequence[str]) -> "Sheet":
        pairs = zip(self.fields, distinct_names(names), strict=True)
        fields = [structs.replace(each, name=name) for each, name in pairs]
        return replace(self.with_fields(fields), given_names=list(names))

    def require_whole(self, columns: list[int]) -> None:
        """Stop at text in these columns, and at a row of another width."""
        self.refuse_text(columns)
        for line, text, damaged in self.non_data:
            cells = [cell.strip() for cell in re.split(r"[,;|\t]", text) if cell.strip()]
            wide = len(cells) > max(1, len(self.names) / 2) and cells != self.given_names
            below = line > (self.header_line or self.lines[0]) and text[0] != "#"
            if line > self.header_line and (damaged or (wide and below)):
                raise EnoseError(
                    f"{self.source}, line {line} is not a row of {len(self.names)} cells "
                    f"with numbers like the others: {text[:60]!r}. Mend or remove it."
                )

    def refuse_text(
        self, columns: list[int], cure: str = "Mend it, or leave the cell empty."
    ) -> None:
        """Stop at the first cell of these columns that should be a number and is none."""
        for row, at in np.argwhere(self.is_text[:, columns])[:1].tolist():
            raise EnoseError(
                f"{self.place(row)}: {self.cell(columns[at], row)[:40]!r} in column "
                f"{self.names[columns[at]]} is not a number. {cure}"
            )

    def refuse_damaged_numbers(self, column: int) -> None:
        """Stop at a column of text that is more likely one of readings, and must not be dropped."""
        numbers = np.mean(~np.isnan(self.values[:, column]))
        if numbers > 0.25 or _NEARLY_NUMBER.fullmatch(self.cell(column)):
            self.refuse_text([column], "Leave only numbers there, or choose other `channels`.")


def places_of(names: Sequence[str], among: Sequence[str]) -> list[int | None]:
    """Where each name stands, in any letter case if not as it is."""
    places = {name.casefold(): place for place, name in enumerate(among)}
    places |= {name: place for place, name in enumerate(among)}
    return [places.get(name, places.get(name.casefold())) for name in map(tidy, names)]
