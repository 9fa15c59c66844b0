"""Held-out accuracy with fewer features or fewer sensors, and from the baseline alone."""

from collections.abc import Sequence

import numpy as np

from enose.datasets.table import FeatureTable, sensor_of
from enose.evaluation.folds import Folds
from enose.evaluation.result import Tradeoff
from enose.evaluation.validation import hold_out
from enose.model.budget import Budget
from enose.model.embedding import drift_variance, fit_scaling
from enose.model.hyperparameters import CANDIDATES, Hyperparameters, fit_stages
from enose.model.method import Fit
from enose.model.separation import SeparationFitness, most_telling
from enose.model.training_set import Indices, TrainingSet, numbered

_MOST_ROWS = 2000
_MOST_FEATURES = 64
_NO_BOARD = Budget(2**20)  # a control is never flashed
_COUNTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)


def tradeoffs(
    table: FeatureTable, folds: Folds, fits: Sequence[Fit], final: Fit, budget: Budget, seed: int
) -> dict[str, list[Tradeoff]]:
    """Each fold prunes its own mask and refits, on a sample of its rows.

    That is quicker and cruder than training with a cap, which searches all the features again.
    """
    all_rows, *fold_rows = [fit.data.at_most(_MOST_ROWS, seed) for fit in (final, *fits)]
    curves = {}
    for unit in ("features", "sensors"):
        shown = _prunings(all_rows, unit)
        prunings = [_prunings(rows, unit) for rows in fold_rows]
        curves[unit] = [
            Tradeoff(
                count,
                _accuracy(
                    table,
                    folds,
                    [
                        (rows.columns(kept[min(count, len(kept)) - 1]), fit.hyperparameters)
                        for rows, kept, fit in zip(fold_rows, prunings, fits, strict=True)
                    ],
                    budget,
                    seed,
                ),
                sorted({sensor_of(all_rows.features[i]) for i in shown[count - 1]}),
            )
            for count in (*(n for n in _COUNTS if n < len(shown)), len(shown))
        ]
    return curves


def baseline_accuracy(baselines: FeatureTable, folds: Folds, seed: int) -> float:
    """How well the clean air before the gas names the class. Above chance, that is the session."""
    training_sets = [
        (TrainingSet.of(baselines.rows(training)), CANDIDATES[0]) for training, _ in folds.splits
    ]
    return _accuracy(baselines, folds, training_sets, _NO_BOARD, seed)


def _accuracy(
    table: FeatureTable,
    folds: Folds,
    training_sets: list[tuple[TrainingSet, Hyperparameters]],
    budget: Budget,
    seed: int,
) -> float:
    models = [
        fit_stages(rows, hyperparameters, budget, seed) for rows, hyperparameters in training_sets
    ]
    return float(hold_out(table, folds.splits, models).right.mean())


def _prunings(rows: TrainingSet, unit: str) -> list[Indices]:
    """The columns left with 1, 2, 3 ... features or sensors, as the least missed are dropped."""
    scaled = fit_scaling(rows).apply(rows.X)
    columns = most_telling(scaled, rows.y, _MOST_FEATURES)
    names = [rows.features[column] for column in columns]
    owners = numbered(np.array(names if unit == "features" else [sensor_of(n) for n in names]))
    fitness = SeparationFitness(scaled[:, columns], rows.y, drift_variance(rows))
    masks = [np.ones(len(columns), np.bool_)]
    while len(left := np.unique(owners[masks[-1]])) > 1:
        options = masks[-1] & (owners != left[:, None])
        masks.append(options[fitness.scores(options).argmin()])
    return [columns[mask] for mask in reversed(masks)]
