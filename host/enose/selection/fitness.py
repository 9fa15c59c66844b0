"""The score of a feature mask: a weighted sum of a classifier's error rate and the mask's size."""

import copy
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from itertools import compress, pairwise, repeat
from typing import Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike, NDArray

from enose.errors import EnoseError
from enose.selection.kernels.knn import Hints, count_blocks, race_knn
from enose.selection.kernels.knn_block import new_block
from enose.selection.kernels.leaves import build_leaves, build_queries
from enose.selection.kernels.race import Race, run_in_threads
from enose.selection.kernels.svm import race_svm
from enose.selection.kernels.svm_solver import Machine, new_solver
from enose.selection.splits import Indices, check_splits

Masks = NDArray[np.bool_]
Scores = NDArray[np.float64]
IndexPairs = Iterable[tuple[ArrayLike, ArrayLike]]

_MASKS_PER_RACE = 128
_RECORD_BYTES = 64 << 20
_STEPS_WORTH_A_THREAD = 1_500_000  # about a millisecond; a step is one feature of one leaf
_LARGEST_VALUE = 1e15  # sums of squares must fit single precision


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or the deadline came during a batch. `scores` has those that were finished."""

    def __init__(self, scores: Scores) -> None:
        super().__init__(scores)
        self.scores = scores


class Fitness(ABC):
    """error_weight * error rate + (1 - error_weight) * share of features kept. Lower is better.

    `values` are used as given, so scale them first. `splits` are pairs of training and test row
    numbers, and errors are pooled over all test rows; with `balanced`, each class counts
    equally. Scores don't depend on `n_jobs` or on earlier calls, and threads may share a fitness.
    """

    _n_blocks: int

    def __init__(
        self,
        values: ArrayLike,
        classes: ArrayLike,
        splits: IndexPairs,
        error_weight: float,
        balanced: bool,
        n_jobs: int | None,
    ) -> None:
        values = np.asarray(values)
        numbers = np.unique(classes, return_inverse=True)[1].astype(np.int64)
        if values.ndim != 2 or not values.size or numbers.shape != values.shape[:1]:
            raise EnoseError("Give `values` as rows x features, and one class for each row.")
        if not -_LARGEST_VALUE < float(values.min()) <= float(values.max()) < _LARGEST_VALUE:
            raise EnoseError("Some values are missing or huge. Fill them in, and scale them.")
        if not 0 < error_weight <= 1:
            raise EnoseError(f"`error_weight` is {error_weight}. Give above 0, and at most 1.")
        self.n_features = values.shape[1]
        self.error_weight = error_weight
        self._trainings, tests = zip(*check_splits(splits, len(values)), strict=True)
        self._classes = numbers
        # Copied, so that the kernels see one array type whatever the caller holds.
        self._queries = build_queries(
            np.array(values, np.float32, order="C"), numbers, tests, balanced
        )
        self._total_weight = int(self._queries.weights.sum())
        self._error_cost = error_weight / self._total_weight
        self._feature_cost = (1 - error_weight) / self.n_features
        self._n_threads = effective_n_jobs(n_jobs)
        self.forget()

    @abstractmethod
    def _worker(self) -> Callable[[Race], None]:
        """What each thread of the next race runs."""

    @abstractmethod
    def _steps(self, sizes: Indices) -> int:
        """Roughly the most work that masks of these sizes can take."""

    def scores(
        self,
        masks: ArrayLike,
        bound: ArrayLike = math.inf,
        best: int | None = None,
        *,
        best_of_batch: bool = False,
        deadline_s: float = math.inf,
    ) -> Scores:
        """The exact score of each mask, or infinity for one that is empty or not wanted.

        A mask is not wanted, and is dropped as early as can be, if its score is above `bound`
        (one for all, or one each) or outside the `best` few different scores of this batch. With
        `best_of_batch`, the batch's best is wanted whatever its bound.
        """
        masks = self._checked(masks)
        bounds = np.empty(len(masks))
        bounds[:] = bound
        n_best = best or (len(masks) if best_of_batch else 0)
        # Ranks must not depend on which masks their own bounds stop.
        raced = np.full_like(bounds, bounds.max(initial=0)) if n_best else bounds
        if len(self._floors) * (self.n_features // 8 + 200) > _RECORD_BYTES:
            self.forget()
        scores = np.full(len(masks), np.inf)
        # With nothing to beat, one mask goes ahead whatever the deadline. It gives the search a
        # result, and shows which rows are hard.
        ahead = int(np.isinf(raced[:1]).any())
        cuts = range(ahead or _MASKS_PER_RACE, len(masks), _MASKS_PER_RACE)
        for start, end in pairwise([0, *cuts, len(masks)]):
            if start and time.monotonic() > deadline_s:
                raise Interrupted(scores)
            part, end_s = slice(start, end), math.inf if end == ahead else deadline_s
            try:
                self._race(masks[part], raced[part], n_best, best_of_batch, end_s, scores[part])
            except KeyboardInterrupt:
                raise Interrupted(scores) from None
        # Which of the unwanted masks happened to finish depends on timing, so none is shown.
        wanted = scores <= bounds
        if n_best and len(masks):
            ranked = sorted(set(scores.tolist()))
            wanted &= scores <= ranked[:n_best][-1]
            wanted |= best_of_batch & (scores == ranked[0])
        return np.where(wanted, scores, np.inf)

    def count_errors(self, masks: ArrayLike) -> NDArray[np.int64]:
        """Each mask's misclassified test rows (in weighted units, if balanced). All, if empty."""
        masks = self._checked(masks)
        errors = (self.scores(masks) - self._feature_cost * masks.sum(axis=1)) / self._error_cost
        return np.rint(np.minimum(errors, self._total_weight)).astype(np.int64)

    def error_rates(self, masks: ArrayLike) -> Scores:
        return self.count_errors(masks) / self._total_weight

    def forget(self) -> None:
        """Empty the record of masks already scored."""
        self._scores: dict[bytes, float] = {}
        self._floors: dict[bytes, float] = {}  # what a mask scored before it was dropped

    def _checked(self, masks: ArrayLike) -> Masks:
        masks = np.atleast_2d(np.asarray(masks, np.bool_))
        if masks.shape[1:] != (self.n_features,):
            raise EnoseError(f"A mask needs one flag for each of the {self.n_features} features.")
        return masks

    def _race(
        self,
        masks: Masks,
        bounds: Scores,
        n_best: int,
        best_of_batch: bool,
        deadline_s: float,
        scores: Scores,
    ) -> None:
        """Fill in `scores` for the masks that finish, even when interrupted."""
        keys = _keys(masks)
        # One entry for each different mask, under the loosest bound that it was given.
        entries = {keys[at]: at for at in np.argsort(bounds).tolist()}
        chosen = np.fromiter(entries.values(), np.intp)
        masks, bounds = masks[chosen], bounds[chosen]
        known = np.fromiter(map(self._scores.get, entries, repeat(np.inf)), np.float64)
        floors = np.fromiter(map(self._floors.get, entries, repeat(0.0)), np.float64)
        sizes = masks.sum(axis=1)
        size_costs = self._feature_cost * sizes
        lost = (np.maximum(floors, size_costs) > bounds) & (not best_of_batch)
        skipped = lost | (known < np.inf) | (sizes == 0)
        race = Race(
            masks,
            size_costs,
            self._error_cost,
            bounds,
            n_best,
            best_of_batch,
            self._n_blocks,
            claimed=skipped * self._n_blocks,
            reported=np.zeros(len(masks), np.int64),
            errors=np.zeros(len(masks), np.int64),
            scores=known,
            stop=np.zeros(1, np.bool_),
        )
        try:
            if self._steps(sizes[~skipped]) >= _STEPS_WORTH_A_THREAD:
                run_in_threads(self._worker(), race, self._n_threads, deadline_s)
            elif not skipped.all():
                self._worker()(race)
        finally:
            found = dict(zip(entries, race.scores.tolist(), strict=True))
            scores[:] = list(map(found.get, keys))
            floors = np.maximum(floors, size_costs + self._error_cost * race.errors)
            self._floors.update(zip(entries, floors.tolist(), strict=True))
            self._scores.update(compress(found.items(), (race.scores < np.inf).tolist()))


def _keys(masks: Masks) -> list[bytes]:
    packed = np.ascontiguousarray(np.packbits(masks, axis=1))
    return packed.view(f"V{packed.shape[1]}").ravel().tolist()


class KnnFitness(Fitness):
    """The fitness under a vote of the `k` nearest training rows, in single precision.

    Of rows equally near, the earlier counts. Of classes with equal votes, the first in order wins.
    """

    def __init__(
        self,
        values: ArrayLike,
        classes: ArrayLike,
        splits: IndexPairs,
        k: int = 5,
        *,
        error_weight: float = 0.99,
        balanced: bool = False,
        n_jobs: int | None = -1,
    ) -> None:
        super().__init__(values, classes, splits, error_weight, balanced, n_jobs)
        if k < 1:
            raise EnoseError(f"`k` is {k}. Give 1 neighbour or more.")
        self.k = min(k, max(map(len, self._trainings)))
        self._index = build_leaves(self._queries.values, self._classes, self._trainings)
        n_queries = len(self._queries.rows)
        self._n_blocks = count_blocks(n_queries)
        homes = self._index.first_leaves[self._queries.classes].clip(max=len(self._index.lows) - 1)
        self._hints = Hints(homes, np.zeros(n_queries, np.float32), np.zeros(1, np.int64))

    def __setstate__(self, state: dict) -> None:
        # joblib hands large arrays to its workers read-only, and hints are written to.
        self.__dict__.update(state, _hints=Hints(*map(np.array, state["_hints"])))

    def _worker(self) -> Callable[[Race], None]:
        # Hard queries come first, to show a loser early. Among equals, near ones share a block.
        levels = (8 * np.sqrt(np.sqrt(self._hints.hardness))).astype(np.int64)
        order = np.argsort(self._hints.homes - levels * len(self._index.lows))
        shared = (self._index, self._queries, self._hints, order)
        return lambda race: race_knn(race, *shared, new_block(self.n_features, self.k))

    def _steps(self, sizes: Indices) -> int:
        per_query = sizes.sum() * (len(self._index.lows) + 2) + 100 * len(sizes)
        return int(per_query) * len(self._queries.rows)


class SvmFitness(Fitness):
    """The fitness under an RBF support vector machine, as scikit-learn's `SVC` trains it.

    `gamma=None` is one over the number of features kept: `SVC`'s "auto".
    """

    _n_blocks = 1

    def __init__(
        self,
        values: ArrayLike,
        classes: ArrayLike,
        splits: IndexPairs,
        C: float = 1.0,
        gamma: float | None = None,
        *,
        error_weight: float = 0.99,
        balanced: bool = False,
        n_jobs: int | None = -1,
    ) -> None:
        super().__init__(values, classes, splits, error_weight, balanced, n_jobs)
        queries = self._queries
        # Test rows get slots as one more training set, so that kernel rows reach them.
        sets = [*self._trainings, np.unique(queries.rows)]
        self._index = build_leaves(queries.values, self._classes, sets)
        slot_of_row = np.zeros(len(self._classes), np.int64)
        slot_of_row[self._index.rows] = np.arange(len(self._index.rows))
        split_starts = np.searchsorted(queries.splits, np.arange(len(sets)))
        self._machine = Machine(1.0, 0.0, slot_of_row[queries.rows], split_starts)
        self._set(C, gamma)

    def with_settings(self, C: float, gamma: float | None) -> Self:
        """The same data and splits under another C and gamma. Nothing is rebuilt."""
        other = copy.copy(self)
        other._set(C, gamma)
        return other

    def _set(self, C: float, gamma: float | None) -> None:
        if not (0 < C < math.inf and (gamma is None or 0 < gamma < math.inf)):
            raise EnoseError(f"`C` is {C} and `gamma` is {gamma}. Give numbers above 0.")
        self.C, self.gamma = C, gamma
        self._machine = self._machine._replace(C=float(C), gamma=float(gamma or 0))
        self.forget()

    def _worker(self) -> Callable[[Race], None]:
        shared = (self._index, self._queries, self._machine)
        return lambda race: race_svm(race, *shared, new_solver(self._index, self._machine))

    def _steps(self, sizes: Indices) -> int:
        per_leaf = sizes.sum() + 50 * len(sizes) * len(self._trainings)
        return int(per_leaf) * len(self._index.rows) * len(self._index.lows)
