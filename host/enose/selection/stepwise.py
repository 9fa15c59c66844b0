"""Searches that change a feature or two at a time: forward selection, and the polish."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from enose.selection.fitness import Masks
from enose.selection.search import Run

_MASKS_AT_ONCE = 256
_LONG_MASK = 32  # above this, features are first dropped many at a time
_HANDFULS_TRIED = 8
_DROPS_COMPARED = 32
_FEATURES_TRIED = 256  # for one addition or swap; a sample where there are more
_CLEAR_WIN = 0.8  # a second mask that wins by less has probably just fitted the folds


def best_flip(run: Run, mask: Masks, flips: NDArray[np.intp], bound: float) -> tuple[Masks, float]:
    """The best mask, and its score, among those that toggle the features in one row of `flips`.

    The score is infinite if none is at or under `bound`.
    """
    winner, winning_score = mask, math.inf
    for start in range(0, len(flips), _MASKS_AT_ONCE):
        part = flips[start : start + _MASKS_AT_ONCE]
        masks = np.tile(mask, (len(part), 1))
        masks[np.arange(len(part))[:, None], part] = ~mask[part]
        scores = run.score(masks, min(bound, winning_score), best=1)
        if scores.min() < winning_score:
            winner, winning_score = masks[scores.argmin()], float(scores.min())
    return winner, winning_score


def additions(run: Run, patience: int) -> Iterator[None]:
    """Grow a mask from nothing, until `patience` additions in a row fail to help. Yields each."""
    mask = np.zeros(run.n_features, np.bool_)
    best_score, failures = math.inf, 0
    while failures < patience and len(features := run.limits.addable(mask)):
        mask, score = best_flip(run, mask, features[:, None], math.inf)
        best_score, failures = (score, 0) if score < best_score else (best_score, failures + 1)
        yield


def forward(run: Run) -> None:
    """Add up to `max_features`, or with no cap until three in a row fail. The best step wins."""
    for _ in additions(run, run.limits.max_features or 3):
        run.convergence.append(run.best_score)


def polish(run: Run, max_evaluations: int = 4000) -> None:
    """Descend from the best mask, grow a second from nothing, and descend from the winner.

    The second matters where noise features outnumber the useful ones, and hide what any single
    move does. It tries every feature at each step, and is charged for `_FEATURES_TRIED` at most.
    """
    last_evaluation = run.n_evaluations + max_evaluations
    descend(run, last_evaluation - max_evaluations // 2)

    grown = Run(run.fitness, run.rng, run.limits, run.deadline_s)
    step_cost = min(run.n_features, _FEATURES_TRIED)
    n_steps = sum(1 for _ in islice(additions(grown, 2), max_evaluations // 2 // step_cost))
    run.n_evaluations += grown.n_evaluations
    if grown.best_score < _CLEAR_WIN * run.best_score:
        run.n_evaluations -= 1  # that mask was counted when it was found
        run.score(grown.best_mask[None])
    descend(run, last_evaluation + grown.n_evaluations - n_steps * step_cost)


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
