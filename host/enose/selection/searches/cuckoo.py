"""Cuckoo search: Levy flights through the unit cube, where a coordinate over 0.5 is a 1."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from enose.selection.search import Run

STEP = 0.1
ABANDONED_SHARE = 0.25
LEVY_INDEX = 1.5
LEVY_SCALE = 0.6966  # Mantegna's sigma for that index


def lay_eggs(nests: NDArray[np.float64], rng: Generator) -> NDArray[np.float64]:
    """x + STEP u / |v|^(1 / index), for normal u and v: many short steps and a few long ones."""
    u, v = rng.standard_normal((2, *nests.shape))
    return (nests + STEP * LEVY_SCALE * u / np.abs(v) ** (1 / LEVY_INDEX)).clip(0, 1)


def search(run: Run, n_agents: int, n_iterations: int) -> None:
    nests = (run.random_masks(n_agents) + run.rng.random((n_agents, run.n_features))) / 2
    scores = run.score(nests > 0.5, priority=nests)
    for _ in run.iterations(n_iterations):
        eggs = lay_eggs(nests, run.rng)
        abandoned = np.argsort(-scores, kind="stable")[: int(ABANDONED_SHARE * n_agents)]
        eggs[abandoned] = run.rng.random((len(abandoned), run.n_features))
        scores[abandoned] = np.inf
        egg_scores = run.score(eggs > 0.5, bound=scores, priority=eggs)
        better = egg_scores < scores
        nests[better], scores[better] = eggs[better], egg_scores[better]
