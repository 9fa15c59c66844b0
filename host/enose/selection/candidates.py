"""A filter's ranking as the start of a search: its best columns, and a run confined to them."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from enose.selection.fitness import Masks, Scores
from enose.selection.search import Run


def leading_columns(ranking: Iterable[int], count: int, run: Run) -> NDArray[np.intp]:
    """The first `count` columns that fit the run's caps together. It reads no further."""
    mask = np.zeros(run.n_features, np.bool_)
    addable = run.limits.addable(mask)
    columns = []
    for column in ranking:
        if column in addable:
            columns.append(column)
            mask[column] = True
            addable = run.limits.addable(mask)
            if len(columns) == count or not len(addable):
                break
    return np.array(columns, np.intp)


def prefixes(columns: NDArray[np.intp], n_features: int) -> Masks:
    """The masks of the first column, the first two, and so on."""
    masks = np.zeros((len(columns), n_features), np.bool_)
    masks[:, columns] = np.tri(len(columns), dtype=np.bool_)
    return masks


class Among(Run):
    """A run seen through some of its columns, so that any rule can search among just those."""

    def __init__(self, whole: Run, columns: NDArray[np.intp]) -> None:
        self.whole, self.columns = whole, columns
        self.rng, self.n_features = whole.rng, len(columns)
        whole.forget_leaders()
        self._follow_leaders()

    def _follow_leaders(self) -> None:
        self.leaders = self.whole.leaders[:, self.columns]
        self.leader_positions = self.whole.leader_positions.take(self.columns, axis=1)
        self.leader_scores = self.whole.leader_scores
        self._best = (self.leader_scores[0], self.leaders[0])

    def iterations(self, count: int) -> Iterator[int]:
        return self.whole.iterations(count)

    def score(
        self,
        masks: Masks,
        bound: ArrayLike = math.inf,
        best: int | None = None,
        priority: NDArray | None = None,
        **options: Any,
    ) -> Scores:
        wide = np.zeros((len(masks), self.whole.n_features), np.bool_)
        wide_priority = np.full(wide.shape, -np.inf, np.float32)
        wide[:, self.columns] = masks
        wide_priority[:, self.columns] = (
            self.rng.random(masks.shape) if priority is None else priority
        )
        scores = self.whole.score(wide, bound, best, wide_priority, **options)
        masks[:] = wide[:, self.columns]
        self._follow_leaders()
        return scores
