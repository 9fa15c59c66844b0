"""What deployed models say of rows that they never saw, and the scores of that."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from natsort import natsorted
from numpy.typing import NDArray

from enose.datasets.table import FeatureTable
from enose.export.fitted import Fitted, Knn
from enose.features.extraction import columns_of
from enose.model.deployed import deploy
from enose.selection.splits import Split
from enose.training.folds import Folds
from enose.training.rows import Numbers, Values, numbered

_Z_95 = 1.96


@dataclass(frozen=True)
class HeldOut:
    """One entry for each row that was tested."""

    rows: Numbers
    fold: Numbers
    truth: NDArray[np.str_]
    nearest: NDArray[np.str_]  # empty where a feature was missing
    margin: Values
    remoteness: Values  # the distance to the model, where 1 is its limit for `unknown`
    by_knn: NDArray[np.bool_]

    @property
    def right(self) -> NDArray[np.bool_]:
        return self.truth == self.nearest


def hold_out(table: FeatureTable, splits: Sequence[Split], models: Sequence[Fitted]) -> HeldOut:
    """Classify each split's test rows with its model, in the board's own arithmetic."""
    parts = []
    for fold, ((_, test), fitted) in enumerate(zip(splits, models, strict=True)):
        columns = columns_of(table.names, fitted.features)
        verdicts = deploy(fitted).classify(table.values[test][:, columns])
        with np.errstate(invalid="ignore"):
            remoteness = verdicts.distance / fitted.unknown_distance
        parts.append(
            (
                test,
                np.full(len(test), fold),
                table.labels[test],
                np.array([*fitted.labels, ""])[verdicts.nearest],
                verdicts.margin,
                remoteness,
                np.full(len(test), isinstance(fitted.classifier, Knn)),
            )
        )
    return HeldOut(*map(np.concatenate, zip(*parts, strict=True)))


def scores(table: FeatureTable, folds: Folds, held: HeldOut) -> dict[str, Any]:
    """Accuracies are of the nearest class. A row that got no class counts as wrong."""
    labels = np.unique(table.labels)
    truth = np.searchsorted(labels, held.truth)
    named = np.where(held.nearest == "", len(labels), np.searchsorted(labels, held.nearest))
    confusion = np.zeros((len(labels), len(labels) + 1), np.intp)
    np.add.at(confusion, (truth, named), 1)
    counts = confusion.sum(axis=1)
    by_group = {}
    if table.groups is not None:
        groups, numbers = np.unique(table.groups[held.rows], return_inverse=True)
        sizes = np.bincount(numbers)
        shares = np.bincount(numbers, held.right) / sizes
        by_group = {
            group: {"accuracy": float(share), "rows": int(size)}
            for group, share, size in natsorted(zip(groups.tolist(), shares, sizes, strict=True))
        }
    return {
        "accuracy": float(held.right.mean()),
        "balanced_accuracy": float(np.mean(confusion.diagonal()[counts > 0] / counts[counts > 0])),
        "accuracy_interval": accuracy_interval(held.right, folds.units[held.rows], truth),
        "chance": float(counts.max() / counts.sum()),
        "held_out": folds.held_out,
        "folds": len(folds.splits),
        "tested_rows": len(held.rows),
        "untested_labels": labels[counts == 0].tolist(),
        "duplicates": folds.duplicates,
        "confusion": {"labels": labels.tolist(), "counts": confusion.tolist()},
        "by_group": by_group,
    }


def accuracy_interval(right: NDArray[np.bool_], units: Numbers, classes: Numbers) -> list[float]:
    """Wilson's 95% interval, with the rows counted only as far as they are independent."""
    units = numbered(units)
    n_units, share = units.max() + 1, float(right.mean())
    variance = np.sum(np.bincount(units, right - share) ** 2) / len(right) ** 2
    variance *= n_units / max(n_units - 1, 1)
    # With no spread to go by, the rows of one class in one unit count as a single trial.
    cells = len(np.unique(units * (classes.max() + 1) + classes))
    count = min(len(right), share * (1 - share) / variance) if variance > 1e-12 else cells
    centre = share + _Z_95**2 / (2 * count)
    spread = _Z_95 * np.sqrt(share * (1 - share) / count + (_Z_95 / (2 * count)) ** 2)
    bounds = np.array([centre - spread, centre + spread]) / (1 + _Z_95**2 / count)
    return np.clip(bounds, [0, share], [share, 1]).tolist()
