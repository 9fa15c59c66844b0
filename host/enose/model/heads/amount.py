"""The amount head: a regression for each class, with an interval from held-out errors."""

from dataclasses import dataclass, replace
from math import ceil, log2
from typing import Self

import numpy as np

from enose.model.deployment.grid import Grid, Section, shorts, singles
from enose.model.heads.amount_regression import Regression, fit_regressions
from enose.model.onnx.graph import DOUBLE, FLOAT, Graph, Tensors
from enose.model.training_set import Indices, TrainingSet, Values
from enose_shared.embedding import FAR, MIDDLE
from enose_shared.heads.amount import LARGEST_FEATURE, LARGEST_LOG, LINEAR, LOG, NO_AMOUNT, Head

COVERAGE = 0.9

_PER_SD = 1024  # the least that a feature's 15 bits count in one deviation
_ROUNDING = 1e-5  # the narrowest interval, so that it holds an amount that is always the same


@dataclass(frozen=True)
class Amount:
    regressions: tuple[Regression, ...]
    half_width: float  # of the interval, as a relative error
    near: float = np.inf  # beyond this novelty score, the interval grows in proportion to it
    unit: str = ""

    @classmethod
    def fit(cls, rows: TrainingSet, scaled: Values, projection: Values) -> Self:
        """As `fit_regressions`. Its interval has one width, until `with_interval` is called."""
        regressions, errors = fit_regressions(rows, scaled, projection)
        return cls(regressions, _covering(errors))

    def errors(self, estimates: Values, amounts: Values, nearest: Indices) -> Values:
        """Relative errors: of the log, or as a share of the class's typical amount."""
        logged = self._column("scale")[nearest] == LOG
        offsets = self._column("offset")[nearest]
        with np.errstate(all="ignore"):
            ratios = (amounts + offsets) / (estimates + offsets)
            errors = np.where(logged, np.log(ratios), amounts - estimates)
            return np.abs(errors) / self._column("size")[nearest]

    def with_interval(self, errors: Values, novelty: Values, groups_per_class: float) -> Self:
        """One that holds COVERAGE of the `errors` of held-out rows with these `novelty` scores.

        Errors grow with the distance from the training rows, within a day and across days alike,
        so the interval does too. It is never narrower than for the nearest tenth of these rows.
        A few groups understate how groups differ, so it is widened as a prediction interval is.
        """
        errors, novelty = errors[np.isfinite(errors)], novelty[np.isfinite(errors)]
        if not novelty.any():
            return self
        near = float(np.quantile(novelty[novelty > 0], 1 - COVERAGE))
        half_width = _covering(errors / np.maximum(novelty / near, 1))
        if groups_per_class >= 2:
            half_width *= np.sqrt((groups_per_class + 1) / (groups_per_class - 1))
        return replace(self, half_width=half_width, near=near)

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
        logs = np.c_[column("lowest"), column("highest")][column("scale") == LOG]
        return {
            "stage": "amount",
            "unit": self.unit,
            "features": len(shifts),
            "dimensions": centres.shape[2],
            "units": units,
            "sum_shift": sum_shift,
            "near_square": int(np.clip((self.near * grid.steps_per_unit) ** 2, 1, FAR)),
            "log_reach": float(np.float32(np.ptp(logs))) if len(logs) else 0.0,
            "log_offset": float(column("offset").max()),
            "shifts": shorts(shifts),
            "weights": shorts(weights / np.where(steps, steps, 1) + MIDDLE),
            "centres": shorts(centres),
            "coefficients": singles(coefficients),
            "scales": shorts(column("scale")),
            "gains": singles(steps * 2**sum_shift),
            "intercepts": singles(column("intercept")),
            "gammas": singles(column("gamma") / grid.steps_per_unit**2),
            "lowest": singles(column("lowest")),
            "highest": singles(column("highest")),
            "half_widths": singles(max(self.half_width, _ROUNDING) * column("size")),
        }


def _covering(errors: Values) -> float:
    """What a new error stays under with the chance COVERAGE, as in conformal prediction."""
    if not len(errors):
        return 0.0
    return float(np.quantile(errors, min(1, COVERAGE * (1 + 1 / len(errors)))))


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
    not_below, not_above = graph.LessOrEqual(lowest, estimate), graph.LessOrEqual(estimate, highest)
    logged = graph.Greater(scale, float(LINEAR))
    width = graph.Max(graph.Sub(highest, lowest), graph.Where(logged, head.log_reach, 0.0))
    estimate = graph.Max(graph.Sub(lowest, width), graph.Min(estimate, graph.Add(highest, width)))
    least = graph.Where(graph.Less(lowest, 0.0), -np.inf, 0.0)
    growth = graph.Sqrt(graph.Max(graph.Div(tensors.square_distance, float(head.near_square)), 1.0))
    half_width = graph.Mul(of_class(head.half_widths), growth)
    named = graph.And(tensors.valid, graph.Not(tensors.unknown))
    has_amount = graph.And(named, graph.Greater(scale, float(NO_AMOUNT)))

    def amount_at(target: str) -> str:
        unlogged = graph.Sub(graph.Exp(graph.Min(target, LARGEST_LOG)), head.log_offset)
        return graph.Where(logged, graph.Max(unlogged, 0.0), graph.Max(target, least))

    in_range = graph.And(not_above, graph.Or(not_below, graph.Equal(amount_at(lowest), 0.0)))
    columns = {
        "amount": amount_at(estimate),
        "amount_low": amount_at(graph.Sub(estimate, half_width)),
        "amount_high": amount_at(graph.Add(estimate, half_width)),
        "amount_in_range": graph.Cast(in_range, to=DOUBLE),
    }
    for name, column in columns.items():
        tensors.outputs[name] = graph.Cast(graph.Where(has_amount, column, np.nan), to=FLOAT)
