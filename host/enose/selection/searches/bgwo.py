"""Binary grey wolf optimisation in Emary, Zawbaa and Hassanien's second form (2016)."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import expit

from enose.selection.fitness import Masks
from enose.selection.search import Run
from enose.selection.searches.gwo import pulls

Move = Callable[[Masks, Masks, float, Generator], Masks]


def fires(z: NDArray[np.floating], rng: Generator) -> Masks:
    """[S(z) >= rand], where S(z) = 1 / (1 + exp(-10 (z - 0.5)))."""
    return expit(10 * (z - 0.5)) >= rng.random(z.shape)


def _pulls(leaders: Masks, wolves: Masks, a: float, rng: Generator) -> NDArray[np.float32]:
    return pulls(leaders, wolves, a, rng.random((2, len(leaders), *wolves.shape), np.float32))


def binary_steps(leaders: Masks, wolves: Masks, a: float, rng: Generator) -> Masks:
    """bstep = [S(A D) >= rand], as leaders x wolves x features."""
    return fires(_pulls(leaders, wolves, a, rng), rng)


def move_by_sigmoid(leaders: Masks, wolves: Masks, a: float, rng: Generator) -> Masks:
    """The bit is [S(mean of the three moves |leader - A D|) >= rand]."""
    moves = np.abs(leaders[:, None] - _pulls(leaders, wolves, a, rng))
    return fires(moves.mean(axis=0), rng)


def search(run: Run, n_agents: int, n_iterations: int, move: Move = move_by_sigmoid) -> None:
    wolves = run.random_masks(n_agents)
    run.score_for_leaders(wolves)
    for t in run.iterations(n_iterations):
        wolves = move(run.leaders, wolves, 2 - 2 * t / n_iterations, run.rng)
        run.score_for_leaders(wolves)
