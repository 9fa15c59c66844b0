"""A feature table in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray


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

    def rows(self, chosen: NDArray[np.intp] | NDArray[np.bool_]) -> "FeatureTable":
        return replace(
            self,
            values=self.values[chosen],
            labels=self.labels[chosen],
            groups=None if self.groups is None else self.groups[chosen],
            recordings=None if self.recordings is None else self.recordings[chosen],
            amounts=None if self.amounts is None else self.amounts[chosen],
        )


def join_tables(tables: Sequence[FeatureTable]) -> FeatureTable:
    """Tables with the same columns, one below the other."""
    if len(tables) == 1:
        return tables[0]
    groups = recordings = None
    if any(table.groups is not None for table in tables):
        groups = np.concatenate(
            [np.full(len(t.values), "") if t.groups is None else t.groups for t in tables]
        )
    if any(table.recordings is not None for table in tables):
        numbers = [
            np.arange(len(t.values)) if t.recordings is None else t.recordings for t in tables
        ]
        starts = np.cumsum([0, *(own.max() + 1 for own in numbers[:-1])])
        recordings = np.concatenate(
            [own + start for own, start in zip(numbers, starts, strict=True)]
        )
    values = np.concatenate([table.values for table in tables])
    labels = np.concatenate([table.labels for table in tables])
    return FeatureTable(values, tables[0].names, labels, groups, recordings)
