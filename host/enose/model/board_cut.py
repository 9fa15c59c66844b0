"""Cutting a mask down to what a board has the time and memory for."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import partial

import numpy as np

from enose.features.costs import sample_cost_us
from enose.model.axes import Axes
from enose.model.budget import Budget, max_vectors, spare_bytes
from enose.model.separation import SeparationFitness
from enose.model.training_set import Indices, TrainingSet, Values
from enose.selection.limits import Limits

_LEAST_SAMPLE_US = 2_500  # data faster than a board can follow still gets a useful model
_MOST_PRICED = 24  # candidates for one step, since pricing is slow


class Allowance:
    """Features may take half of a sample's period, and the memory that the vectors can spare.

    Vectors need room for every row, or else a quarter of what they would have with no features.
    """

    def __init__(self, rows: TrainingSet, classifier: str, budget: Budget) -> None:
        self._rows, self._classifier, self._budget = rows, classifier, budget

    def spare(self, features: Sequence[str]) -> Values:
        """What these features leave of each kind of memory, and of time."""
        rows, budget = self._rows, self._budget
        shape = Axes.of(len(features), len(rows.labels)), rows.labels, budget, rows.has_amounts
        whole = max_vectors(self._classifier, (), *shape)
        vectors = max(len(rows.labels), min(len(rows), whole // 4))
        spare: list[float] = [*spare_bytes(self._classifier, features, *shape, vectors)]
        if plan := budget.plan:
            allowed_us = max(1e6 / plan.rate_hz / 2, _LEAST_SAMPLE_US)
            spare.append(allowed_us - sample_cost_us(features, plan))
        return np.array(spare)

    def fits(self, features: Sequence[str]) -> bool:
        return len(features) == 1 or self.spare(features).min() >= 0


def cut_to_board(
    kept: Indices,
    fitness: SeparationFitness,
    limits: Limits,
    names: Sequence[str],
    allowance: Allowance,
) -> Indices:
    """`kept` if it fits, or else the best mask found that does. `names` are the columns'.

    A feature is cheap if others have paid for its code, its track or its state. So the mask is
    grown by gain for cost: from the part of `kept` that fits, and from the best one alone.
    """

    def fits(columns: Indices) -> bool:
        return allowance.fits([names[column] for column in columns])

    if fits(kept):
        return kept
    smaller = list(fitness.shrinking(kept))
    starts = smaller[bisect_left(smaller, True, key=fits)], fitness.grown([], Limits(1))
    masks = (
        fitness.grown(start, limits, partial(_best_buy, names, allowance, set()))
        for start in starts
    )
    return min(masks, key=fitness.score)


def _best_buy(
    names: Sequence[str],
    allowance: Allowance,
    too_costly: set[int],
    kept: list[int],
    options: Indices,
    gains: Values,
) -> int | None:
    """The place of the option that gains most for its share of the room that is left."""
    features = [names[column] for column in kept]
    spare, worth = allowance.spare(features), {}
    for place in np.argsort(-gains)[: np.count_nonzero(gains > 0)].tolist():
        if options[place] in too_costly:
            continue
        left = allowance.spare([*features, names[options[place]]])
        if left.min() < 0:
            too_costly.add(options[place])
            continue
        worth[place] = gains[place] / ((spare - left) / (spare + 1)).max()
        if len(worth) == _MOST_PRICED:
            break
    return max(worth, key=worth.__getitem__, default=None)
