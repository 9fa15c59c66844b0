"""The embedding, in which distances are measured: logs, scaling and a linear projection."""

from dataclasses import dataclass

import numpy as np

from enose.model.deployment.fixed_point import LARGEST_WEIGHT, embedding_section, scaling_table
from enose.model.deployment.grid import Grid, Section
from enose.model.scatter import class_means
from enose.model.training_set import TrainingSet, Values

_KNEE = 0.3  # of a feature's median size. Above the knee, ratios count; below it, noise would
_LEAST_SCALED_PER_SD = 1024  # for heads that read a feature which the point hardly depends on


@dataclass(frozen=True)
class Embedding:
    log_knee: Values  # where above 0, x becomes sign(x) * log(1 + |x| / knee)
    centre: Values
    scale: Values
    projection: Values | None = None  # features x dimensions

    def apply(self, values: Values) -> Values:
        logged = self.log_knee > 0
        knee = np.where(logged, self.log_knee, 1.0)
        warped = np.where(logged, np.sign(values) * np.log1p(np.abs(values) / knee), values)
        standard = (warped - self.centre) / self.scale
        return standard if self.projection is None else standard @ self.projection

    def grid(self, steps_per_unit: float) -> Grid:
        """With the features scaled finely enough for these steps."""
        steps_per_sd = np.abs(self._directions()).max(axis=1) * steps_per_unit
        least_per_sd = np.maximum(steps_per_sd / LARGEST_WEIGHT, _LEAST_SCALED_PER_SD)
        table, scaled_per_sd = scaling_table(self.log_knee, self.centre, self.scale, least_per_sd)
        return Grid(steps_per_unit, table, scaled_per_sd)

    def section(self, grid: Grid) -> Section:
        weights = self._directions() * grid.steps_per_unit / grid.scaled_per_sd[:, None]
        return embedding_section(grid, weights, self.projection is not None)

    def _directions(self) -> Values:
        return np.ones((len(self.centre), 1)) if self.projection is None else self.projection


def fit_scaling(rows: TrainingSet) -> Embedding:
    """Standardise each feature, on a log scale if that makes its classes more nearly normal."""
    values, n_features = rows.X, len(rows.features)
    sizes = np.abs(values)
    knees = np.median(sizes, axis=0)
    knees = np.where(knees > 0, knees, sizes.mean(axis=0))
    knees = _KNEE * np.where(knees > 0, knees, 1.0)
    logs = Embedding(knees, np.zeros(n_features), np.ones(n_features)).apply(values)

    def spread(columns: Values) -> Values:
        return (columns - class_means(columns, rows.y)[rows.y]).std(axis=0)

    # Box and Cox's test: compare the spreads once the log's stretching is undone.
    stretch = np.exp(np.log(knees + sizes).mean(axis=0))
    logged = spread(logs) * stretch < spread(values)
    warped = np.where(logged, logs, values)
    centre, scale = warped.mean(axis=0), warped.std(axis=0)
    flat = scale <= 1e-9 * np.abs(centre)
    scale[flat] = np.where(centre[flat] == 0, 1.0, np.abs(centre[flat]))
    return Embedding(np.where(logged, knees, 0.0), centre, scale)
