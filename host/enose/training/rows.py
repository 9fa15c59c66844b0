"""Training rows as numbers: classes, groups and recordings, each counted from 0."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from enose.datasets.table import FeatureTable
from enose.selection.splits import even_sample

Numbers = NDArray[np.intp]
Values = NDArray[np.float64]


def numbered(names: NDArray) -> Numbers:
    return np.unique(names, return_inverse=True)[1]


@dataclass(frozen=True)
class Rows:
    values: Values  # none missing
    features: tuple[str, ...]
    labels: tuple[str, ...]
    classes: Numbers  # every label has a row
    groups: Numbers  # all 0 where the data has no groups
    recordings: Numbers
    grouped: bool = True

    @classmethod
    def of(cls, table: FeatureTable) -> Self:
        """A missing value becomes its column's median over these rows, and no others."""
        values = table.values
        missing = ~np.isfinite(values)
        if missing.any():
            values = values.copy()
            for column in np.flatnonzero(missing.any(axis=0)):
                known = values[~missing[:, column], column]
                values[missing[:, column], column] = np.median(known) if len(known) else 0.0
        labels, classes = np.unique(table.labels, return_inverse=True)
        return cls(
            values,
            table.names,
            tuple(labels.tolist()),
            classes,
            np.zeros_like(classes) if table.groups is None else numbered(table.groups),
            np.arange(len(classes)) if table.recordings is None else numbered(table.recordings),
            grouped=table.groups is not None,
        )

    def __len__(self) -> int:
        return len(self.classes)

    @property
    def n_groups(self) -> int:
        return int(self.groups.max()) + 1

    @property
    def cells(self) -> Numbers:
        """The same number for the rows of one class in one group, which tend to err together."""
        return numbered(self.classes * self.n_groups + self.groups)

    @property
    def groups_per_class(self) -> float:
        """How many groups a typical class was seen in."""
        cells = self.cells
        class_of_cell = np.zeros(cells.max() + 1, np.intp)
        class_of_cell[cells] = self.classes
        return float(np.median(np.bincount(class_of_cell)))

    def columns(self, chosen: Numbers) -> Self:
        features = tuple(self.features[column] for column in chosen)
        return replace(self, values=self.values[:, chosen], features=features)

    def take(self, chosen: Numbers) -> Self:
        present, classes = np.unique(self.classes[chosen], return_inverse=True)
        return replace(
            self,
            values=self.values[chosen],
            labels=tuple(self.labels[number] for number in present),
            classes=classes,
            groups=numbered(self.groups[chosen]),
            recordings=numbered(self.recordings[chosen]),
        )

    def at_most(self, count: int, seed: int) -> Self:
        if len(self) <= count:
            return self
        return self.take(even_sample(self.classes, count, np.random.default_rng(seed)))
