"""A yardstick: forward selection, which keeps adding the feature that helps most."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from enose.selection.fitness import Masks
from enose.selection.search import Run

_MASKS_AT_ONCE = 256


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
