"""Grey wolf optimisation with two binary transforms and an adaptive restart (ARGWO).

Equation numbers are those of Zhang, Wang and Pan, Sensors 2020, 20(15):4065.
"""

import math
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from enose.selection.fitness import Masks
from enose.selection.kernels.race import kernel, step
from enose.selection.search import Run

Positions = NDArray[np.float32]
# A draw stands for a uniform number in 0 to 1. Drawing takes longer than all the arithmetic,
# so each has 16 bits, and one call of the generator makes four.
Draws = NDArray[np.uint16]
_LEVELS = 2**16


def draw(rng: np.random.Generator, *shape: int) -> Draws:
    count = math.prod(shape)
    words = rng.integers(2**64, size=-(-count // 4), dtype=np.uint64)
    return words.view(np.uint16)[:count].reshape(shape)


@step
def _uniform(draws: Any) -> Any:
    return (draws + np.float32(0.5)) * np.float32(1 / _LEVELS)


@cache
def _normal_quantiles() -> Positions:
    return ndtri(_uniform(np.arange(_LEVELS))).astype(np.float32)


@step
def _pull(leader: Any, position: Any, a: Any, rand1: Any, rand2: Any) -> Any:
    two = np.float32(2)
    A = two * a * rand1 - a  # (3)
    C = two * rand2  # (4)
    return A * abs(C * leader - position)  # A * D (1)


def pulls(leaders: NDArray, positions: NDArray, a: float, rng: np.random.Generator) -> NDArray:
    """A * D for each leader, wolf and feature."""
    rand1, rand2 = rng.random((2, len(leaders), *positions.shape), np.float32)
    return _pull(leaders[:, None], positions, a, rand1, rand2)


@kernel
def move(
    leaders: Positions, a: np.float32, draws: Draws, positions: Positions, moves: Positions
) -> None:
    """Fill in each leader's move, X_leader - A * D, and put each wolf at their mean (6 to 9)."""
    for wolf in range(len(positions)):
        position = positions[wolf]
        for rank in range(3):
            leader, moved = leaders[rank], moves[rank, wolf]
            draws1, draws2 = draws[0, rank, wolf], draws[1, rank, wolf]
            for d in range(len(position)):
                rand1, rand2 = _uniform(draws1[d]), _uniform(draws2[d])
                moved[d] = leader[d] - _pull(leader[d], position[d], a, rand1, rand2)
        x1, x2, x3 = moves[0, wolf], moves[1, wolf], moves[2, wolf]
        for d in range(len(position)):
            position[d] = (abs(x1[d]) + abs(x2[d]) + abs(x3[d])) / np.float32(3)


def transform_1(moves: Positions, draws: Draws) -> Masks:
    """Each leader's move votes with its normal probability, and two votes win (11 to 14)."""
    x1, x2, x3 = moves >= _normal_quantiles().take(draws)  # the same as Phi(move) >= rand
    return x1 & x2 | x3 & (x1 | x2)


def transform_2(positions: Positions, draws: Draws) -> Masks:
    """A feature's chance is its place between the wolf's least and greatest value (15, 16)."""
    masks = np.empty(positions.shape, np.bool_)
    _compare(positions, positions.min(axis=1), positions.max(axis=1), draws, masks)
    return masks


@kernel
def _compare(
    positions: Positions, lowest: Positions, highest: Positions, draws: Draws, masks: Masks
) -> None:
    for wolf in range(len(positions)):
        low, span = lowest[wolf], highest[wolf] - lowest[wolf]
        for d in range(positions.shape[1]):
            masks[wolf, d] = positions[wolf, d] - low >= span * _uniform(draws[wolf, d])


def restart_count(n_wolves: int, best_now: float, best_before: float) -> int:
    """The wolves to scatter after an iteration that was no better than the one before (17)."""
    return int(n_wolves * best_now + 0.5) if best_now >= best_before else 0


def grey_wolves(
    run: Run, n_wolves: int = 40, n_iterations: int = 30, approach: int = 2, restart: bool = True
) -> None:
    """Algorithm 2. Positions stay continuous; only the masks drawn from them are binary."""
    rng = np.random.Generator(np.random.SFC64(run.rng.integers(2**63)))  # NumPy's fastest
    pack = (n_wolves, run.n_features)
    positions = rng.random(pack, np.float32)
    moves = np.empty((3, *pack), np.float32)
    masks = positions >= 0.5 if approach == 1 else transform_2(positions, draw(rng, *pack))
    best_now = run.score_for_leaders(masks, positions).min()

    for t in run.iterations(n_iterations):
        a = np.float32(2 - 2 * t / n_iterations)  # (5)
        move(run.leader_positions, a, draw(rng, 2, 3, *pack), positions, moves)
        if approach == 1:
            masks = transform_1(moves, draw(rng, 3, *pack))
        else:
            masks = transform_2(positions, draw(rng, *pack))
        scores = run.score_for_leaders(masks, positions, best_of_batch=restart)

        best_before, best_now = best_now, scores.min()
        if restart and (count := restart_count(n_wolves, best_now, best_before)):
            scattered = rng.permutation(n_wolves)[:count]
            positions[scattered] = rng.random((count, run.n_features), np.float32)


search = partial(grey_wolves, restart=False)
