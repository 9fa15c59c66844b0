"""The embedding, in which distances are measured: logs, scaling and a linear projection."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import scipy.linalg

from enose.model.fixed_point import LARGEST_WEIGHT, embedding_section, scaling_table
from enose.model.grid import Grid, Section
from enose.model.training_set import Indices, TrainingSet, Values

Projection = Literal["none", "lda", "whiten"]

# Drift is modelled as noise on the standardised features. These are its variances.
UNSEEN_DRIFT = 0.5
LEAST_DRIFT = 0.003
_OWN_SHARE = 0.1  # of a feature's drift; it has the rest in common with its near copies
_LIKENESS_POWER = 17  # a correlation of 0.96 becomes a half. Odd, so a covariance stays one
_ROWS_FOR_HALF_TRUST = 50  # among few rows, a search finds features that correlate by chance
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

    def reachable(self, point: Values) -> Values:
        """The nearest point that some row is embedded at."""
        return point if self.projection is None else self._row_at(point) @ self.projection

    def grid(self, origin: Values, steps_per_unit: float) -> Grid:
        """The grid about `origin`, with the features scaled finely enough for it."""
        row = self._row_at(origin)
        steps_per_sd = np.abs(self._directions()).max(axis=1) * steps_per_unit
        centre = self.centre + row * self.scale
        least_per_sd = np.maximum(steps_per_sd / LARGEST_WEIGHT, _LEAST_SCALED_PER_SD)
        return Grid(
            origin,
            steps_per_unit,
            row,
            *scaling_table(self.log_knee, centre, self.scale, least_per_sd),
        )

    def section(self, grid: Grid) -> Section:
        weights = self._directions() * grid.steps_per_unit / grid.scaled_per_sd[:, None]
        return embedding_section(grid, weights, self.projection is not None)

    def _directions(self) -> Values:
        return np.ones((len(self.centre), 1)) if self.projection is None else self.projection

    def _row_at(self, point: Values) -> Values:
        if self.projection is None:
            return point
        return np.asarray(np.linalg.lstsq(self.projection.T, point, rcond=1e-6)[0], np.float64)


def drift_variance(rows: TrainingSet) -> float:
    """The drift to allow for. The more groups, the more of it the data already shows."""
    return max(LEAST_DRIFT, UNSEEN_DRIFT / rows.groups_per_class**3)


def drift_covariance(scatter: Values, n_rows: int, drift: float) -> Values:
    """Features that move as one within a class drift as one, so more of them average little away.

    Correlation across classes would not do: among few classes, unrelated features have it too.
    """
    own = min(drift, max(LEAST_DRIFT, _OWN_SHARE * drift))
    spreads = np.maximum(np.sqrt(np.diag(scatter)), 1e-9)
    correlation = scatter / np.outer(spreads, spreads)
    trust = n_rows**2 / (n_rows**2 + _ROWS_FOR_HALF_TRUST**2)
    covariance = (
        trust * (drift - own) * np.copysign(np.abs(correlation) ** _LIKENESS_POWER, correlation)
    )
    np.fill_diagonal(covariance, drift)
    return covariance


def class_means(values: Values, classes: Indices) -> Values:
    return np.array([values[classes == number].mean(axis=0) for number in range(classes.max() + 1)])


def class_scatter(values: Values, classes: Indices, drift: float) -> tuple[Values, Values]:
    """Each class's mean, and the covariance about those means with the drift added."""
    means = class_means(values, classes)
    residuals = values - means[classes]
    scatter = residuals.T @ residuals / len(values)
    return means, scatter + drift_covariance(scatter, len(values), drift)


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


def with_projection(
    scaling: Embedding, scaled: Values, classes: Indices, projection: Projection, drift: float
) -> Embedding:
    """Add a projection under which each class, drift included, has unit spread.

    "lda" keeps only the directions in which the class means differ; "whiten" keeps all.
    """
    if projection == "none":
        return scaling
    means, within = class_scatter(scaled, classes, drift)
    offsets = means - means.mean(axis=0)
    directions = scipy.linalg.eigh(offsets.T @ offsets, within)[1][:, ::-1]
    if projection == "lda":
        directions = directions[:, : len(means) - 1]
    return replace(scaling, projection=np.ascontiguousarray(directions))


def typical_move(embedding: Embedding, rows: TrainingSet, drift: float) -> float:
    """How far this much drift moves one of these rows, in embedded units."""
    projection = embedding.projection
    if projection is None:
        return float(np.sqrt(drift * len(embedding.centre)))
    scaled = replace(embedding, projection=None).apply(rows.X)
    covariance = drift_covariance(class_scatter(scaled, rows.y, 0.0)[1], len(rows), drift)
    return float(np.sqrt(np.sum(projection * (covariance @ projection))))
