"""One step of each rule, worked by hand from given random numbers."""

import numpy as np
import pytest

from enose.selection import hybrid_selectors
from enose.selection.candidates import Among
from enose.selection.fitness import KnnFitness
from enose.selection.limits import Limits
from enose.selection.search import run_search
from enose.selection.searches import SEARCH_NAMES, bat, bgwo, bgwo1, bpso, cuckoo, find_search, ga


class Given:
    """Stands in for a random generator, and hands out these numbers in order."""

    def __init__(self, *draws):
        self.draws = list(draws)

    def random(self, shape, dtype=float):
        return np.broadcast_to(np.array(self.draws.pop(0), dtype), shape)

    standard_normal = random


def bits(*rows):
    return np.array([[digit == "1" for digit in row] for row in rows])


LEADERS = bits("1100", "1000", "1010")
WOLF = bits("0101")
# With a = 2, these make A = 1 and C = 1, so A D = |leader - wolf|: 1001, 1101 and 1111.
A_AND_C_OF_1 = np.reshape([0.75, 0.5], (2, 1, 1, 1))


def test_the_sigmoid_is_emarys():
    z = np.array([0.0, 0.5, 0.6, 1.0])
    s = np.array([0.00669, 0.5, 0.73106, 0.99331])
    assert bgwo.fires(z, Given(s - 1e-4)).all()
    assert not bgwo.fires(z, Given(s + 1e-4)).any()


@pytest.mark.parametrize(("draw", "expected"), [(0.3, "1101"), (0.5, "1101"), (0.7, "1111")])
def test_bgwo_form_1_draws_one_leaders_bit_or_its_step(draw, expected):
    # Leader OR bstep: 1100|1001, 1000|1101 and 1010|1111.
    moved = bgwo1.move_by_crossover(LEADERS, WOLF, 2, Given(A_AND_C_OF_1, 0.5, draw))
    assert np.array_equal(moved, bits(expected))


def test_bgwo_form_1_without_steps_is_a_crossover_of_the_leaders():
    moved = bgwo1.move_by_crossover(LEADERS, WOLF, 2, Given(A_AND_C_OF_1, 1, [0, 0.5, 0.9, 0]))
    assert np.array_equal(moved, bits("1010"))


@pytest.mark.parametrize(("draw", "expected"), [(0.5, "0101"), (0.006, "1111"), (0.995, "0000")])
def test_bgwo_form_2_takes_the_sigmoid_of_the_mean_move(draw, expected):
    # |leader - A D| is 0101 for all three, so S gives 0.0067, 0.9933, 0.0067, 0.9933.
    moved = bgwo.move_by_sigmoid(LEADERS, WOLF, 2, Given(A_AND_C_OF_1, draw))
    assert np.array_equal(moved, bits(expected))


def test_bgwo_form_2_at_the_end_follows_the_leaders_vote():
    # a = 0 leaves the leaders' mean, 1, 1/3, 1/3, 0, and S(1/3) = 0.159.
    moved = bgwo.move_by_sigmoid(LEADERS, WOLF, 0, Given(0.9, [0.9, 0.15, 0.17, 0.1]))
    assert np.array_equal(moved, bits("1100"))


def test_bpso_step():
    velocities = np.array([[0.5, 0.0, 5.5, -1.0]])
    draws = Given(np.reshape([0.25, 0.5], (2, 1, 1)), [0.88, 0.38, 0.9, 0.13])
    moved, velocities = bpso.fly(WOLF, velocities, bits("1010"), bits("1110")[0], draws)
    # 0.5 + 0.5 + 1; 0 - 0.5 + 0; 5.5 + 0.5 + 1, clipped; -1 - 0.5 - 1.
    assert velocities[0] == pytest.approx([2, -0.5, 6, -2.5])
    assert np.array_equal(moved, bits("1010"))  # sigmoids 0.881, 0.378, 0.998, 0.076


def test_ga_step():
    parents, scores = bits("1111", "0000", "1010"), np.array([0.2, 0.1, 0.3])
    # Mothers: 0 v 2, 2 v 2, 0 v 1. Fathers: 1 v 2, 0 v 2, 1 v 1.
    contests = (np.array([[[0, 2, 0], [1, 0, 1]], [[2, 2, 1], [2, 2, 1]]]) + 0.5) / 3
    mutations = [[1, 1, 1, 1], [1, 1, 1, 1], [0.021, 1, 1, 0.019]]
    children = ga.breed(parents, scores, Given(contests, [0.1, 0.1, 0.9, 0.9], mutations))
    assert np.array_equal(children, bits("1100", "1011", "0001"))


def test_bat_step():
    draws = Given(0.5, [0.63, 0.65, 0.1, 0.63], [0.9, 0.9, 0.24, 0.26], [[0.1], [0.9]])
    moved, velocities = bat.fly(bits("0101", "0101"), np.zeros((2, 4)), bits("1000")[0], 0.5, draws)
    assert velocities[0] == pytest.approx([-1, 1, 0, 1])  # so a flip's chance is 0.639, or 0
    assert np.array_equal(moved, bits("1100", "1010"))  # the second searched near the best


def test_cuckoo_step():
    step = cuckoo.STEP * cuckoo.LEVY_SCALE
    eggs = cuckoo.lay_eggs(np.full((1, 3), 0.45), Given([[[1, -2, 1]], [[-1, 8, 0.001]]]))
    assert eggs[0] == pytest.approx([0.45 + step, 0.45 - 2 * step / 4, 1])


def test_improved_wolf_step():
    # x = leader - bstep is (0 1 0 -1), (0 -1 0 -1), (0 -1 0 -1), so |sum| is 0, 1, 0, 3.
    def move(angle, share, draw):
        draws = Given(A_AND_C_OF_1, 0.5, angle, share, draw)
        return hybrid_selectors.improved_move(LEADERS, bits("0101"), 0, draws)

    assert np.array_equal(move(0.1, 0, 0.5), bits("0101"))  # 3 sin(0.1 pi) = 0.93
    assert np.array_equal(move(0.2, 0, 0.5), bits("0001"))  # 3 sin(0.2 pi) = 1.76
    assert np.array_equal(move(0.2, 0.4, 0.39), bits("0101"))  # t2 = 0.4 of the old bit
    assert np.array_equal(move(0.2, 0.4, 0.41), bits("0001"))


def test_the_oscillations_six_peaks_fall_and_fit_in_the_iterations():
    peaks = hybrid_selectors.patience(100, np.random.default_rng(0))
    assert len(peaks) == 6 and (np.diff(peaks) < 0).all() and sum(peaks) < 100


def toy_fitness():
    classes = np.arange(120) % 3
    values = np.random.default_rng(0).normal(size=(120, 14)) + classes[:, None] * 0.3
    return KnnFitness(values, classes, [(np.arange(80), np.arange(80, 120))], n_jobs=1)


def test_a_stall_reruns_the_filter_just_after_each_peak(monkeypatch):
    monkeypatch.setattr(hybrid_selectors, "patience", lambda *_: [9, 5, 2])
    classes = np.arange(60) % 3
    values = np.random.default_rng(0).normal(size=(60, 8)) + 100 * classes[:, None]  # no errors
    selector = hybrid_selectors.MKMDIGWOSelector(fitness="knn", n_wolves=5, n_iterations=24)
    assert selector.fit(values, classes).filter_reruns_ == [10, 16, 19, 22]
    assert selector.n_evaluations_ == 5 * 25


@pytest.mark.parametrize("swarm", SEARCH_NAMES)
def test_stopping_losers_early_changes_no_search(swarm):
    def rule(run):
        find_search(swarm)(run, 8, 10)

    exact = toy_fitness()
    score_in_full = exact.scores
    exact.scores = lambda masks, *bounds, **options: score_in_full(masks)
    stopped, in_full = (run_search(rule, fitness, seed=1) for fitness in (toy_fitness(), exact))
    assert np.array_equal(stopped.mask, in_full.mask)
    assert np.array_equal(stopped.convergence, in_full.convergence)
    assert stopped.n_evaluations == 8 * 11


@pytest.mark.parametrize("swarm", SEARCH_NAMES)
def test_a_search_among_candidates_never_leaves_them(swarm):
    columns, fitness, tried = np.array([9, 2, 5]), toy_fitness(), []
    scores = fitness.scores
    fitness.scores = lambda masks, *rest, **options: (
        tried.append(masks.copy()) or scores(masks, *rest, **options)
    )
    run_search(
        lambda run: find_search(swarm)(Among(run, columns), 8, 5), fitness, seed=0, limits=Limits(2)
    )
    masks = np.concatenate(tried)
    assert set(masks.nonzero()[1]) == {2, 5, 9}
    assert set(masks.sum(axis=1)) <= {1, 2}
