"""The binary bat algorithm, with a V-shaped transfer function."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from enose.selection.fitness import Masks
from enose.selection.search import Run

Reals = NDArray[np.float64]

MAX_FREQUENCY = 2.0
MAX_PULSE_RATE = 0.9
FADING = 0.9  # of the loudness at each success, and of the pulse rate's gap at each iteration


def fly(
    bats: Masks, velocities: Reals, best: Masks, pulse_rate: float, rng: Generator
) -> tuple[Masks, Reals]:
    """v += f (x - best), and a bit flips with chance |2/pi atan(pi/2 v)|.

    A bat that does not pulse searches near the best mask instead, flipping one bit on average.
    """
    frequencies = MAX_FREQUENCY * rng.random((len(bats), 1))
    velocities = velocities + frequencies * (bats.astype(float) - best)
    flown = bats ^ (rng.random(bats.shape) < np.abs(2 / np.pi * np.arctan(np.pi / 2 * velocities)))
    near_best = best ^ (rng.random(bats.shape) < 1 / len(best))
    return np.where(rng.random((len(bats), 1)) < pulse_rate, flown, near_best), velocities


def search(run: Run, n_agents: int, n_iterations: int) -> None:
    bats = run.random_masks(n_agents)
    scores = run.score(bats)
    velocities, loudness = np.zeros(bats.shape), np.ones(n_agents)
    for t in run.iterations(n_iterations):
        pulse_rate = MAX_PULSE_RATE * (1 - FADING ** (t + 1))
        moved, velocities = fly(bats, velocities, run.best_mask, pulse_rate, run.rng)
        moved_scores = run.score(moved, bound=scores)
        accepted = (moved_scores < scores) & (run.rng.random(n_agents) < loudness)
        bats[accepted], scores[accepted] = moved[accepted], moved_scores[accepted]
        loudness[accepted] *= FADING
