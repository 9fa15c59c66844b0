"""The amount head: a ridge regression for each class, with an interval from held-out errors."""

from dataclasses import dataclass, replace
from math import ceil, log2
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import ndtri

from enose.model.budget import amount_units
from enose.model.graph import DOUBLE, FLOAT, Graph, Tensors
from enose.model.grid import Grid, Section, shorts, singles
from enose.model.scatter import ClassScatter
from enose.model.training_set import Indices, TrainingSet, Values, far_apart, numbered
from enose_shared.embedding import MIDDLE
from enose_shared.heads.amount import LARGEST_FEATURE, LINEAR, LOG, NO_AMOUNT, Head

COVERAGE = 0.9

# The ridge, as a variance on each standardised feature and RBF unit. Held-out groups choose.
_NOISES = [(feature, unit) for unit in (1e-5, 1.0) for feature in (0.01, 0.1, 1.0)]
_PER_SD = 1024  # the least that a feature's 15 bits count in one deviation


@dataclass(frozen=True)
class Regression:
    """Of one class. Its target is the amount's log where every amount is above 0."""

    scale: int
    weights: Values  # of the standardised features
    centres: Values  # of the RBF units, embedded
    coefficients: Values
    intercept: float = 0.0
    gamma: float = 0.0
    lowest: float = 0.0
    highest: float = 0.0
    drift_gain: float = 0.0  # the variance of the target, for each unit of the allowance for drift

    @classmethod
    def fit(
        cls, scaled: Values, points: Values, amounts: Values, groups: Indices, most_units: int
    ) -> Self:
        if not len(amounts):
            return cls(NO_AMOUNT, np.zeros(scaled.shape[1]), points, np.empty(0))
        scale = LOG if amounts.min() > 0 else LINEAR
        target = np.log(amounts) if scale == LOG else amounts
        centres = points[
            far_apart(points, min(most_units, len(points) // 3), points.mean(axis=0)[None])
        ]
        gamma = 0.5 / (float(points.var(axis=0).sum()) or 1.0)
        terms = np.c_[scaled, np.exp(-gamma * cdist(points, centres, "sqeuclidean"))]
        counts, folds = [scaled.shape[1], len(centres)], numbered(groups) % 5
        ridges = [np.repeat(noises, counts) for noises in _NOISES]
        errors = np.zeros(len(ridges))
        for held in (folds == fold for fold in range(folds.max() + 1) if folds.any()):
            slopes, intercepts = _solved(terms[~held], target[~held], ridges)
            errors += ((terms[held] @ slopes + intercepts - target[held, None]) ** 2).sum(axis=0)
        slopes, (intercept,) = _solved(terms, target, [ridges[errors.argmin()]])
        weights, coefficients = np.split(slopes[:, 0], counts[:1])
        scatter = ClassScatter.of(scaled, np.zeros_like(groups), 1.0)
        drift_gain = max(float(weights @ (scatter.covariance - scatter.measured) @ weights), 0.0)
        return cls(
            scale, weights, centres, coefficients, intercept, gamma, *_range_of(target), drift_gain
        )


def _solved(terms: Values, target: Values, ridges: list[Values]) -> tuple[Values, Values]:
    """The slopes, in a column for each ridge, and the intercepts."""
    mean = terms.mean(axis=0)
    centred = terms - mean
    covariance, links = centred.T @ centred / len(terms), centred.T @ target / len(terms)
    slopes = np.array([np.linalg.solve(covariance + np.diag(ridge), links) for ridge in ridges]).T
    return slopes, target.mean() - mean @ slopes


def _range_of(target: Values) -> tuple[float, float]:
    """A little wider than it is, so that rounding never puts a trained amount outside."""
    low, high = target.min(), target.max()
    slack = 1e-5 * max(abs(low), abs(high))
    return (low - slack if low else 0.0), high + slack


@dataclass(frozen=True)
class Amount:
    regressions: tuple[Regression, ...]
    unit: str = ""
    half_widths: Values | float = 0.0  # of each class's interval

    @classmethod
    def fit(cls, rows: TrainingSet, scaled: Values, points: Values) -> Self:
        """`scaled` are the rows standardised. One whose amount is NaN is passed over."""
        units, known = amount_units(len(rows.labels)), np.isfinite(rows.amounts)
        return cls(
            tuple(
                Regression.fit(scaled[of], points[of], rows.amounts[of], rows.groups[of], units)
                for of in (known & (rows.y == number) for number in range(len(rows.labels)))
            )
        )

    def errors(self, estimates: Values, amounts: Values, nearest: Indices) -> Values:
        """Of the log or, for a class on a linear scale, as a share of its range."""
        logged = self._column("scale")[nearest] == LOG
        with np.errstate(all="ignore"):
            errors = np.where(logged, np.log(amounts / estimates), amounts - estimates)
            return np.abs(errors) / self._error_units()[nearest]

    def with_interval(self, errors: Values, drift: float) -> Self:
        """One that holds COVERAGE of the held-out `errors`, and of those that `drift` would cause.

        That is a variance on each standardised feature.
        """
        errors = errors[np.isfinite(errors)]
        measured = 0.0
        if len(errors):
            measured = np.quantile(errors, min(1, COVERAGE * (1 + 1 / len(errors))))  # as conformal
        predicted = ndtri((1 + COVERAGE) / 2) * np.sqrt(drift * self._column("drift_gain"))
        return replace(self, half_widths=np.maximum(measured * self._error_units(), predicted))

    def _error_units(self) -> Values:
        return np.where(
            self._column("scale") == LOG, 1, self._column("highest") - self._column("lowest")
        )

    def _column(self, name: str) -> Values:
        return np.array([getattr(each, name) for each in self.regressions])

    def section(self, grid: Grid) -> Section:
        column = self._column
        shifts = np.floor(np.log2(grid.scaled_per_sd / _PER_SD)).clip(0, 28)
        weights = column("weights") * 2**shifts / grid.scaled_per_sd
        steps = np.abs(weights).max(axis=1, keepdims=True) / LARGEST_FEATURE
        sum_shift, units = ceil(log2(len(shifts))), max(len(of.centres) for of in self.regressions)
        centres = np.full((len(weights), units, self.regressions[0].centres.shape[1]), MIDDLE)
        coefficients = np.zeros((len(weights), units))
        for number, each in enumerate(self.regressions):
            centres[number, : len(each.centres)] = grid.place(each.centres)
            coefficients[number, : len(each.centres)] = each.coefficients
        return {
            "stage": "amount",
            "unit": self.unit,
            "features": len(shifts),
            "dimensions": centres.shape[2],
            "units": units,
            "sum_shift": sum_shift,
            "shifts": shorts(shifts),
            "weights": shorts(weights / np.where(steps, steps, 1) + MIDDLE),
            "centres": shorts(centres),
            "coefficients": singles(coefficients),
            "scales": shorts(column("scale")),
            "gains": singles(steps * 2**sum_shift),
            "intercepts": singles(column("intercept") + column("weights") @ grid.origin_row),
            "gammas": singles(column("gamma") / grid.steps_per_unit**2),
            "lowest": singles(column("lowest")),
            "highest": singles(column("highest")),
            "half_widths": singles(np.resize(self.half_widths, len(weights))),
        }


def add_to_graph(graph: Graph, head: Head, tensors: Tensors) -> None:
    def of_class(table: object) -> str:
        """The nearest class's row of a table."""
        rows = np.array(table, float).reshape(head.classes, -1)
        return graph.Flatten(graph.Gather(rows, tensors.nearest))

    narrow = graph.Floor(graph.Div(tensors.scaled, 2.0 ** np.array(head.shifts)))
    narrow = graph.Clip(narrow, -float(LARGEST_FEATURE), float(LARGEST_FEATURE))
    weights = of_class((np.array(head.weights, float) - MIDDLE) / 2**head.sum_shift)
    total = graph.ReduceSum(graph.Floor(graph.Mul(narrow, weights)), [1])
    estimate = graph.Add(of_class(head.intercepts), graph.Mul(of_class(head.gains), total))
    if head.units:
        centres = np.array(head.centres, float).reshape(-1, head.dimensions) - MIDDLE
        squares = graph.square_distances(tensors.point, centres, (centres**2).sum(axis=1))
        kernels = graph.Exp(
            graph.Mul(squares, -np.repeat(np.array(head.gammas, float), head.units))
        )
        owned = np.repeat(np.eye(head.classes), head.units, axis=1) * np.array(head.coefficients)
        estimate = graph.Add(estimate, graph.ReduceSum(graph.Mul(kernels, of_class(owned)), [1]))
    lowest, highest, scale = of_class(head.lowest), of_class(head.highest), of_class(head.scales)
    in_range = graph.And(graph.LessOrEqual(lowest, estimate), graph.LessOrEqual(estimate, highest))
    width = graph.Sub(highest, lowest)
    estimate = graph.Max(graph.Sub(lowest, width), graph.Min(estimate, graph.Add(highest, width)))
    least = graph.Where(graph.Less(lowest, 0.0), -np.inf, 0.0)
    half_width = of_class(head.half_widths)
    named = graph.And(tensors.valid, graph.Not(tensors.unknown))
    has_amount = graph.And(named, graph.Greater(scale, float(NO_AMOUNT)))

    def amount_at(target: str) -> str:
        logged = graph.Greater(scale, float(LINEAR))
        return graph.Where(logged, graph.Exp(target), graph.Max(target, least))

    columns = {
        "amount": amount_at(estimate),
        "amount_low": amount_at(graph.Sub(estimate, half_width)),
        "amount_high": amount_at(graph.Add(estimate, half_width)),
        "amount_in_range": graph.Cast(in_range, to=DOUBLE),
    }
    for name, column in columns.items():
        tensors.outputs[name] = graph.Cast(graph.Where(has_amount, column, np.nan), to=FLOAT)
