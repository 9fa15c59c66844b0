"""Kennedy and Eberhart's binary particle swarm (1997)."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import expit

from enose.selection.fitness import Masks
from enose.selection.search import Run

C1 = C2 = 2.0  # the ARGWO paper's Table 5
MAX_VELOCITY = 6.0  # leaves every bit one chance in 400 of flipping


def fly(
    particles: Masks, velocities: NDArray[np.float64], own_best: Masks, best: Masks, rng: Generator
) -> tuple[Masks, NDArray[np.float64]]:
    """v += c1 r1 (own best - x) + c2 r2 (best - x), and then x = [sigmoid(v) > rand]."""
    x = particles.astype(float)
    r1, r2 = rng.random((2, *x.shape))
    velocities = velocities + C1 * r1 * (own_best - x) + C2 * r2 * (best - x)
    velocities = velocities.clip(-MAX_VELOCITY, MAX_VELOCITY)
    return expit(velocities) > rng.random(x.shape), velocities


def search(run: Run, n_agents: int, n_iterations: int) -> None:
    particles = run.random_masks(n_agents)
    own_scores = run.score(particles)
    own_best = particles.copy()
    velocities = np.zeros(particles.shape)
    for _ in run.iterations(n_iterations):
        particles, velocities = fly(particles, velocities, own_best, run.best_mask, run.rng)
        scores = run.score(particles, bound=own_scores, priority=velocities)
        better = scores < own_scores
        own_best[better], own_scores[better] = particles[better], scores[better]
