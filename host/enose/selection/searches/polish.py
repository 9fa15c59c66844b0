"""A local search from the best mask so far: drop, add and swap features while that helps."""

import math
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from enose.selection.fitness import Masks
from enose.selection.search import Run
from enose.selection.searches.forward import additions, best_flip

_LONG_MASK = 32  # above this, features are first dropped many at a time
_HANDFULS_TRIED = 8
_DROPS_COMPARED = 32
_FEATURES_TRIED = 256  # for one addition or swap; a sample where there are more
_CLEAR_WIN = 0.8  # a rival that wins by less has probably just fitted the folds


def polish(run: Run, max_evaluations: int = 4000) -> None:
    """Descend from the best mask, grow a rival from nothing, and descend from the winner.

    The rival matters where noise features outnumber the useful ones, and hide what any single
    move does. It tries every feature at each step, and is charged for `_FEATURES_TRIED` at most.
    """
    last_evaluation = run.n_evaluations + max_evaluations
    descend(run, last_evaluation - max_evaluations // 2)

    rival = Run(run.fitness, run.rng, run.limits, run.deadline_s)
    step_cost = min(run.n_features, _FEATURES_TRIED)
    n_steps = sum(1 for _ in islice(additions(rival, 2), max_evaluations // 2 // step_cost))
    run.n_evaluations += rival.n_evaluations
    if rival.best_score < _CLEAR_WIN * run.best_score:
        run.n_evaluations -= 1  # the rival's mask was counted when it was found
        run.score(rival.best_mask[None])
    descend(run, last_evaluation + rival.n_evaluations - n_steps * step_cost)


def descend(run: Run, last_evaluation: int) -> None:
    """Stop where no single drop, addition or swap scores better, or at `last_evaluation`."""

    def improve(start: Masks, flips: NDArray[np.intp]) -> bool:
        affordable = flips[: max(0, last_evaluation - run.n_evaluations)]
        better = math.nextafter(run.best_score, -math.inf)
        return best_flip(run, start, affordable, better)[1] < math.inf

    def kept() -> NDArray[np.intp]:
        return run.rng.permutation(np.flatnonzero(run.best_mask))

    def drop() -> bool:
        features = kept()[:, None]
        starts = range(0, len(features) if len(features) > 1 else 0, _DROPS_COMPARED)
        return any(improve(run.best_mask, features[i : i + _DROPS_COMPARED]) for i in starts)

    def add_to(mask: Masks) -> bool:
        features = run.rng.permutation(run.limits.addable(mask))
        return improve(mask, features[:_FEATURES_TRIED, None])

    share = 2
    while (size := len(kept())) > _LONG_MASK and size // share > 1:
        handfuls = np.array([kept()[: size // share] for _ in range(_HANDFULS_TRIED)])
        if not improve(run.best_mask, handfuls):
            share *= 2

    before = math.inf
    while run.best_score < before:
        before = run.best_score
        while drop() or add_to(run.best_mask):
            pass
        for feature in kept():
            if run.n_evaluations >= last_evaluation:
                return
            without = run.best_mask.copy()
            without[feature] = False
            add_to(without)
