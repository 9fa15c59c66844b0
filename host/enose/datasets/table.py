"""A feature table in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from enose.datasets.wording import Notes, common_spellings

_SUMMARY_ROWS = ("total", "totals", "sum", "mean", "average")
UNGROUPED = "ungrouped"  # the one group of all rows that have none, where others have one


def sensor_of(feature_name: str) -> str:
    """The sensor of a column `SENSOR.FEATURE`. A column with no dot is a sensor of its own."""
    return feature_name.rpartition(".")[0] or feature_name


@dataclass(frozen=True)
class FeatureTable:
    """One row of features for each sniff, or for each window of a stream."""

    values: NDArray[np.float64]  # rows x features; NaN where missing
    names: tuple[str, ...]
    labels: NDArray[np.str_]  # empty text where the data has no label
    groups: NDArray[np.str_] | None = None
    recordings: NDArray[np.int64] | None = None  # rows that share a number share a recording
    amounts: NDArray[np.float64] | None = None  # NaN where a row has none
    amount_unit: str = ""

    @property
    def columns(self) -> tuple[str, ...]:
        return self.names

    def only(self, names: tuple[str, ...]) -> "FeatureTable":
        """The same rows with only these features, in this order."""
        places = {name: place for place, name in enumerate(self.names)}
        return replace(self, values=self.values[:, [places[name] for name in names]], names=names)

    def ends_in_totals(self) -> bool:
        """Whether the last row is a spreadsheet's sums."""
        last = str(self.labels[-1])
        return last.lower().rstrip(":") in _SUMMARY_ROWS and last not in self.labels[:-1]

    def rows(self, chosen: NDArray[np.intp] | NDArray[np.bool_]) -> "FeatureTable":
        return replace(
            self,
            values=self.values[chosen],
            labels=self.labels[chosen],
            groups=None if self.groups is None else self.groups[chosen],
            recordings=None if self.recordings is None else self.recordings[chosen],
            amounts=None if self.amounts is None else self.amounts[chosen],
        )


def spelled_alike(table: FeatureTable, notes: Notes) -> FeatureTable:
    """The table with one spelling for each label and each group."""

    def alike(names: NDArray[np.str_]) -> NDArray[np.str_]:
        spellings = common_spellings(names.tolist())
        notes.add_respellings(spellings)
        return np.array([spellings[name] for name in names.tolist()], np.str_)

    groups = None if table.groups is None else alike(table.groups)
    return replace(table, labels=alike(table.labels), groups=groups)


def join_tables(tables: Sequence[FeatureTable]) -> FeatureTable:
    """Tables with the same columns and unit of amounts, one below the other."""
    if len(tables) == 1:
        return tables[0]
    groups = recordings = amounts = None
    if any(table.groups is not None for table in tables):
        groups = np.concatenate(
            [np.full(len(t.values), UNGROUPED) if t.groups is None else t.groups for t in tables]
        )
    if any(table.recordings is not None for table in tables):
        numbers = [
            np.arange(len(t.values)) if t.recordings is None else t.recordings for t in tables
        ]
        starts = np.cumsum([0, *(own.max() + 1 for own in numbers[:-1])])
        recordings = np.concatenate(
            [own + start for own, start in zip(numbers, starts, strict=True)]
        )
    if any(table.amounts is not None for table in tables):
        amounts = np.concatenate(
            [np.full(len(t.values), np.nan) if t.amounts is None else t.amounts for t in tables]
        )
    values = np.concatenate([table.values for table in tables])
    labels = np.concatenate([table.labels for table in tables])
    unit = next((table.amount_unit for table in tables if table.amount_unit), "")
    return FeatureTable(values, tables[0].names, labels, groups, recordings, amounts, unit)
