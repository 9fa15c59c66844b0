"""Training rows as numbers: X, and the classes, groups and recordings, each counted from 0."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from enose.datasets.table import FeatureTable
from enose.selection.splits import even_sample

Indices = NDArray[np.intp]
Values = NDArray[np.float64]


def numbered(names: NDArray) -> Indices:
    return np.unique(names, return_inverse=True)[1]


def filled(X: Values, medians: Values) -> Values:
    return np.where(np.isfinite(X), X, medians)


@dataclass(frozen=True)
class TrainingSet:
    X: Values  # none missing
    features: tuple[str, ...]
    labels: tuple[str, ...]
    y: Indices  # every label has a row
    groups: Indices  # all 0 where the data has no groups
    recordings: Indices
    grouped: bool = True

    @classmethod
    def of(cls, table: FeatureTable) -> Self:
        return cls.from_arrays(
            table.values, table.names, table.labels, table.groups, table.recordings
        )

    @classmethod
    def from_arrays(
        cls,
        X: Values,
        features: tuple[str, ...],
        labels: NDArray,
        groups: NDArray | None = None,
        recordings: NDArray | None = None,
    ) -> Self:
        """A missing value becomes its column's median over these rows, and no others."""
        if not np.isfinite(X).all():
            X = filled(X, np.ma.median(np.ma.masked_invalid(X), axis=0).filled(0.0))
        names, y = np.unique(labels, return_inverse=True)
        return cls(
            X,
            features,
            tuple(map(str, names)),
            y,
            np.zeros_like(y) if groups is None else numbered(groups),
            np.arange(len(y)) if recordings is None else numbered(recordings),
            grouped=groups is not None,
        )

    def __len__(self) -> int:
        return len(self.y)

    @property
    def n_groups(self) -> int:
        return int(self.groups.max()) + 1

    @property
    def cells(self) -> Indices:
        """The same number for the rows of one class in one group, which tend to err together."""
        return numbered(self.y * self.n_groups + self.groups)

    @property
    def groups_per_class(self) -> float:
        """How many groups a typical class was seen in."""
        cells = self.cells
        class_of_cell = np.zeros(cells.max() + 1, np.intp)
        class_of_cell[cells] = self.y
        return float(np.median(np.bincount(class_of_cell)))

    def columns(self, chosen: Indices) -> Self:
        features = tuple(self.features[column] for column in chosen)
        return replace(self, X=self.X[:, chosen], features=features)

    def take(self, chosen: Indices) -> Self:
        present, classes = np.unique(self.y[chosen], return_inverse=True)
        return replace(
            self,
            X=self.X[chosen],
            labels=tuple(self.labels[number] for number in present),
            y=classes,
            groups=numbered(self.groups[chosen]),
            recordings=numbered(self.recordings[chosen]),
        )

    def at_most(self, count: int, seed: int) -> Self:
        if len(self) <= count:
            return self
        return self.take(even_sample(self.y, count, np.random.default_rng(seed)))
