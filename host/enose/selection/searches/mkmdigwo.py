"""MKMDIGWO (Wang and Wang, PLoS ONE 2021, 16(8):e0255307), rebuilt from the paper's prose.

Formula numbers are the paper's. docs/selectors.md says which parts are its own and which are ours.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from enose.selection.fitness import Fitness, Masks
from enose.selection.search import Run
from enose.selection.searches.bgwo import binary_steps
from enose.selection.searches.candidates import Among

AMPLITUDE = 25.0
DAMPING = 0.015
PEAK_TIMES = np.linspace(0, 100, 6)  # where |cos(pi t / 20)| is 1


def patience(n_iterations: int, rng: np.random.Generator) -> list[int]:
    """The six peaks of y = ceil(|A exp(-n t) cos(pi t / 20)| + rand) (42), scaled from T = 100."""
    peaks = AMPLITUDE * np.exp(-DAMPING * PEAK_TIMES) * n_iterations / 100
    return np.ceil(peaks + rng.random(len(peaks))).astype(int).tolist()


def improved_move(
    leaders: Masks, wolves: Masks, progress: float, rng: np.random.Generator
) -> Masks:
    """X = [t1 thrg(x1, x2, x3) + t2 xpre > rand] (37), at l / T = `progress`."""
    t = 1 - progress  # (40)
    x = leaders[:, None].astype(np.int8) - binary_steps(leaders, wolves, 2 * t, rng)
    thrg = np.abs(x.sum(axis=0)) > 3 * np.sin(np.pi * rng.random(wolves.shape))  # (41)
    t2 = t * rng.random(wolves.shape)  # (39)
    t1 = 1 - t2  # (38)
    return t1 * thrg + t2 * wolves > rng.random(wolves.shape)


def mkmdigwo(
    run: Run, n_wolves: int, n_iterations: int, candidates_at: Callable[[float], NDArray[np.intp]]
) -> list[int]:
    """Figure 10. Returns the iterations at which the filter, `candidates_at(t / T)`, was rerun."""

    def new_pack(progress: float) -> tuple[Among, Masks]:
        pack = Among(run, candidates_at(progress))
        wolves = pack.random_masks(n_wolves)
        pack.score_for_leaders(wolves)
        return pack, wolves

    assert isinstance(run.fitness, Fitness), "the schedule watches a classifier's error"
    peaks = patience(n_iterations, run.rng)
    pack, wolves = new_pack(0)
    least_error, savemax = np.inf, 0
    reruns: list[int] = []
    for t in run.iterations(n_iterations):
        if savemax > peaks[min(len(reruns), len(peaks) - 1)]:
            reruns.append(t)
            pack, wolves = new_pack(t / n_iterations)
            savemax = 0
        else:
            wolves = improved_move(pack.leaders, wolves, t / n_iterations, run.rng)
            pack.score_for_leaders(wolves)
        error = run.fitness.error_rates(run.best_mask)[0]
        least_error, savemax = (error, 1) if error < least_error else (least_error, savemax + 1)
    return reruns
