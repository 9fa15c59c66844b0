"""Held-out accuracy with fewer features or fewer sensors, and from the baseline alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from enose.datasets.table import FeatureTable, sensor_of
from enose.training.embedding import drift_variance, fit_scaling
from enose.training.fitting import Fit
from enose.training.folds import Folds
from enose.training.recipes import RECIPES, Recipe, Target, fit_recipe
from enose.training.rows import Numbers, Rows, numbered
from enose.training.separation import SeparationFitness, most_telling
from enose.training.validation import hold_out

_MOST_ROWS = 2000
_MOST_FEATURES = 64
_COUNTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)


def tradeoffs(
    table: FeatureTable, folds: Folds, fits: Sequence[Fit], final: Fit, target: Target, seed: int
) -> dict[str, list[dict[str, Any]]]:
    """Each fold prunes its own mask and refits, on a sample of its rows.

    That is quicker and cruder than training with a cap, which searches all the features again.
    """
    all_rows, *fold_rows = [fit.rows.at_most(_MOST_ROWS, seed) for fit in (final, *fits)]
    curves = {}
    for unit in ("features", "sensors"):
        shown = _prunings(all_rows, unit)
        prunings = [_prunings(rows, unit) for rows in fold_rows]
        curves[unit] = [
            {
                "count": count,
                "accuracy": _accuracy(
                    table,
                    folds,
                    [
                        (rows.columns(kept[min(count, len(kept)) - 1]), fit.recipe)
                        for rows, kept, fit in zip(fold_rows, prunings, fits, strict=True)
                    ],
                    target,
                    seed,
                ),
                "sensors": sorted({sensor_of(all_rows.features[i]) for i in shown[count - 1]}),
            }
            for count in (*(n for n in _COUNTS if n < len(shown)), len(shown))
        ]
    return curves


def baseline_accuracy(baselines: FeatureTable, folds: Folds, target: Target, seed: int) -> float:
    """How well the clean air before the gas names the class. Above chance, that is the session."""
    training_sets = [
        (Rows.of(baselines.rows(training)), RECIPES[0]) for training, _ in folds.splits
    ]
    return _accuracy(baselines, folds, training_sets, target, seed)


def _accuracy(
    table: FeatureTable,
    folds: Folds,
    training_sets: list[tuple[Rows, Recipe]],
    target: Target,
    seed: int,
) -> float:
    models = [fit_recipe(rows, recipe, target, seed) for rows, recipe in training_sets]
    return float(hold_out(table, folds.splits, models).right.mean())


def _prunings(rows: Rows, unit: str) -> list[Numbers]:
    """The columns left with 1, 2, 3 ... features or sensors, as the least missed are dropped."""
    scaled = fit_scaling(rows).apply(rows.values)
    columns = most_telling(scaled, rows.classes, _MOST_FEATURES)
    names = [rows.features[column] for column in columns]
    owners = numbered(np.array(names if unit == "features" else [sensor_of(n) for n in names]))
    fitness = SeparationFitness(scaled[:, columns], rows.classes, drift_variance(rows))
    masks = [np.ones(len(columns), np.bool_)]
    while len(left := np.unique(owners[masks[-1]])) > 1:
        options = masks[-1] & (owners != left[:, None])
        masks.append(options[fitness.scores(options).argmin()])
    return [columns[mask] for mask in reversed(masks)]
