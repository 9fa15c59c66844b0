"""Cutting a mask down to what a board has the time and memory for."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from enose.features.costs import Part, parts_by_feature, sample_cost_us
from enose.model.axes import Axes
from enose.model.deployment.budget import Budget, max_vectors, part_bytes, spare_bytes
from enose.model.masks.separation import SeparationFitness
from enose.model.training_set import Indices, TrainingSet, Values
from enose.selection.limits import Limits

_LEAST_SAMPLE_US = 2_500  # data faster than a board can follow still gets a useful model


class Allowance:
    """Features may take half of a sample's period, and the memory that the vectors can spare.

    Vectors need room for every row, or else a quarter of what they would have with no features.
    """

    def __init__(self, rows: TrainingSet, classifier: str, budget: Budget) -> None:
        self._rows, self._classifier, self._budget = rows, classifier, budget
        self._vectors: dict[Axes, int] = {}

    def spare(self, features: Sequence[str]) -> Values:
        """What these features leave of each kind of memory, and of time."""
        rows, budget = self._rows, self._budget
        axes = Axes.of(len(features), len(rows.labels))
        shape = axes, rows.labels, budget, rows.has_amounts
        if axes not in self._vectors:
            whole = max_vectors(self._classifier, (), *shape)
            self._vectors[axes] = max(len(rows.labels), min(len(rows), whole // 4))
        spare: list[float] = [*spare_bytes(self._classifier, features, *shape, self._vectors[axes])]
        if plan := budget.plan:
            allowed_us = max(1e6 / plan.rate_hz / 2, _LEAST_SAMPLE_US)
            spare.append(allowed_us - sample_cost_us(features, plan))
        return np.array(spare)

    def fits(self, features: Sequence[str]) -> bool:
        return len(features) == 1 or self.spare(features).min() >= 0

    def parts(self, features: Sequence[str]) -> tuple[csr_array, Values]:
        """Which parts each feature needs, and what each part takes of each item of `spare`."""
        plan = self._budget.plan
        needed = parts_by_feature(features, plan) if plan else [()] * len(features)
        numbers: dict[Part, int] = {}
        columns = [numbers.setdefault(part, len(numbers)) for parts in needed for part in parts]
        edges = np.cumsum([0, *map(len, needed)])
        needs = csr_array((np.ones(len(columns)), columns, edges), (len(features), len(numbers)))
        costs = [(*part_bytes(part, self._budget), part.sample_us) for part in numbers]
        return needs, np.array(costs or np.empty((0, 1)))


def cut_to_board(
    kept: Indices,
    fitness: SeparationFitness,
    limits: Limits,
    names: Sequence[str],
    allowance: Allowance,
) -> Indices:
    """`kept` if it fits, or else the best mask found that does. `names` are the columns'.

    A feature is cheap if others have paid for its code, its track or its state. So the mask is
    grown by gain for cost: from the part of `kept` that fits, and if that is small from the best
    feature alone too.
    """

    def fits(columns: Indices) -> bool:
        return allowance.fits([names[column] for column in columns])

    if fits(kept):
        return kept
    starts = [next(filter(fits, fitness.shrinking(kept)))]
    if 2 * len(starts[0]) < len(kept):
        starts.append(fitness.grown([], Limits(1)))
    choose = _BestBuy(names, allowance)
    return min((fitness.grown(start, limits, choose) for start in starts), key=fitness.score)


class _BestBuy:
    """Chooses the option that gains most for its share of the room that is left."""

    def __init__(self, names: Sequence[str], allowance: Allowance) -> None:
        self._names, self._allowance = names, allowance
        self._needs, self._costs = allowance.parts(names)

    def __call__(self, kept: list[int], options: Indices, gains: Values) -> int | None:
        features, allowance = [self._names[column] for column in kept], self._allowance
        spare = allowance.spare(features)
        own_cost = spare - allowance.spare(features + features[:1])  # of one with no new part
        is_unpaid = np.bincount(kept, minlength=len(self._names)) @ self._needs == 0
        prices = own_cost + (self._needs @ (self._costs * is_unpaid[:, None]))[options]
        worth = np.where(
            (prices <= spare).all(axis=1), gains / (prices / (spare + 1)).max(axis=1), 0
        )
        # A price leaves out the length of the name, so the last word is the allowance's.
        places = np.argsort(-worth)[: np.count_nonzero(worth > 0)].tolist()
        return next(
            (at for at in places if allowance.fits([*features, self._names[options[at]]])), None
        )
