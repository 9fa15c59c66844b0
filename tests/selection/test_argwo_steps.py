"""ARGWO's equations on numbers worked by hand, and the loop around them."""

import numpy as np
import pytest

from enose.selection.fitness import KnnFitness
from enose.selection.limits import Limits
from enose.selection.search import run_search
from enose.selection.searches import gwo
from enose.selection.stepwise import forward, polish


def floats(values):
    return np.array(values, np.float32)


class TableFitness:
    """Scores from a plain function of the kept features, all in full."""

    def __init__(self, n_features, score):
        self.n_features, self.score = n_features, score

    def scores(self, masks, bound=np.inf, *_, best_of_batch=False, **__):
        scores = np.array([self.score(set(np.flatnonzero(mask).tolist())) for mask in masks])
        return np.where((scores <= bound) | best_of_batch, scores, np.inf)


def test_one_move():
    # a = 1, wolf at 0.5.   A      C     D = |C x leader - 0.5|   leader - A x D
    # alpha 0.8            0.5    1.0   0.3                       0.65
    # beta  0.2           -0.5    0.5   0.4                       0.4
    # delta 0.1            0.8    1.5   0.35                     -0.18
    rand1, rand2 = [0.75, 0.25, 0.9], [0.5, 0.25, 0.75]
    positions = floats([[0.5]])
    leaders = floats([[0.8], [0.2], [0.1]])
    moves = gwo.move(leaders, positions, 1, floats([rand1, rand2]).reshape(2, 3, 1, 1))
    assert moves.ravel() == pytest.approx([0.65, 0.4, -0.18], abs=1e-4)
    assert positions.item() == pytest.approx((0.65 + 0.4 + 0.18) / 3, abs=1e-4)


def test_approach_1_takes_two_votes_of_three():
    # Phi(0) = 0.5, Phi(1) = 0.841, Phi(-1) = 0.159
    moves = floats([[[0, 0, 0, 0]], [[1, 1, 1, 1]], [[-1, -1, -1, -1]]])
    rand = [[[0.49, 0.51, 0.51, 0.49]], [[0.83, 0.83, 0.83, 0.85]], [[0.17, 0.17, 0.15, 0.17]]]
    assert gwo.transform_1(moves, floats(rand)).tolist() == [[True, False, True, False]]


def test_approach_2_scales_each_wolf_by_its_own_range():
    # Both wolves give the chances 0, 0.25, 0.5 and 1.
    positions = floats([[1, 2, 3, 5], [0.1, 0.2, 0.3, 0.5]])
    rand = floats([[0.01, 0.24, 0.51, 0.99], [0.01, 0.26, 0.49, 0.99]])
    assert gwo.transform_2(positions, rand).astype(int).tolist() == [[0, 1, 0, 1], [0, 0, 1, 1]]


@pytest.mark.parametrize(
    ("now", "before", "count"),
    [(0.2, 0.2, 8), (0.21, 0.2, 8), (0.19, 0.2, 0), (0.0126, 0.01, 1), (0.0124, 0.01, 0)],
)
def test_restart_count(now, before, count):
    assert gwo.restart_count(40, now, before) == count


@pytest.mark.parametrize(("restart", "scattered"), [(True, 10), (False, 0)])
def test_a_stall_scatters_wolves_before_their_next_move(restart, scattered, monkeypatch):
    arrivals = []

    def move_to_five(leaders, positions, a, rand):
        arrivals.append((a, int((positions < 5).all(axis=1).sum())))
        positions[:] = 5

    monkeypatch.setattr(gwo, "move", move_to_five)
    stalled = TableFitness(6, lambda kept: 0.25)
    run_search(lambda run: gwo.grey_wolves(run, 40, 4, restart=restart), stalled)
    assert arrivals == [(2, 40), (1.5, scattered), (1, scattered), (0.5, scattered)]


@pytest.mark.parametrize("approach", [1, 2])
def test_stopping_lost_wolves_changes_nothing(approach):
    rng = np.random.default_rng(0)
    data = rng.normal(size=(400, 20)), rng.integers(3, size=400), [(range(150), range(150, 400))]
    plain = KnnFitness(*data)
    in_full = TableFitness(20, lambda kept: plain.scores(np.isin(range(20), list(kept)))[0])
    stopped, whole = (
        run_search(lambda run: gwo.grey_wolves(run, 12, 15, approach), fitness, seed=0)
        for fitness in (KnnFitness(*data), in_full)
    )
    assert stopped.mask.tolist() == whole.mask.tolist()
    assert stopped.convergence.tolist() == whole.convergence.tolist()


def test_leaders_are_the_three_best_different_masks():
    def rule(run):
        run.score(np.eye(5, dtype=bool)[[3, 3]], priority=np.full((2, 5), 7.0))
        assert run.leaders.argmax(axis=1).tolist() == [3, 3, 3]
        run.score(np.eye(5, dtype=bool)[[4, 1, 1, 3, 2]], priority=np.arange(25.0).reshape(5, 5))
        assert run.leaders.argmax(axis=1).tolist() == [1, 2, 3]
        assert run.leader_positions[:, 0].tolist() == [5, 20, 7]

    assert run_search(rule, TableFitness(5, min)).score == 1


def test_forward_is_greedy_and_the_polish_swaps_its_way_out():
    table = {(0,): 0.3, (0, 1): 0.2, (1, 2): 0.1}
    fitness = TableFitness(4, lambda kept: table.get(tuple(sorted(kept)), 0.5))
    greedy = run_search(forward, fitness)
    assert greedy.mask.tolist() == [True, True, False, False]
    assert greedy.convergence.tolist() == [0.3, 0.2, 0.2, 0.2]
    polished = run_search(lambda run: (forward(run), polish(run)), fitness, limits=Limits(2))
    assert polished.mask.tolist() == [False, True, True, False]


@pytest.mark.parametrize("budget", [0, 7, 900])
def test_the_polish_keeps_to_its_budget(budget):
    rng = np.random.default_rng(0)
    endless = TableFitness(100, lambda kept: rng.random())
    result = run_search(lambda run: (run.score(run.random_masks(1)), polish(run, budget)), endless)
    assert min(budget, 7) <= result.n_evaluations - 1 <= budget


def test_mending_keeps_the_features_and_sensors_of_highest_priority():
    masks = np.array([[1, 1, 1, 1, 1, 0], [0, 0, 0, 0, 0, 0], [1, 0, 0, 0, 1, 0]], bool)
    priority = np.tile([0.1, 0.9, 0.5, 0.2, 0.6, 1.0], (3, 1))
    Limits(2, 2, np.array([0, 0, 1, 1, 2, 2])).mend(masks, priority, None)
    assert [np.flatnonzero(mask).tolist() for mask in masks] == [[1, 4], [5], [0, 4]]
