"""A mask that is cut to fit a small board."""

import numpy as np

from enose.model.masks.board_cut import cut_to_board
from enose.model.masks.separation import SeparationFitness
from enose.model.scatter import ClassScatter
from enose.selection.limits import Limits


class Prices:
    """Each feature costs 1, and the first of each sensor 5 more."""

    def __init__(self, room):
        self._room = room

    def spare(self, features):
        sensors = {name[0] for name in features}
        return np.array([self._room - len(features) - 5 * len(sensors)])

    def fits(self, features):
        return self.spare(features).min() >= 0

    def parts(self, features):
        needs = [[name[0] == sensor for sensor in "abc"] for name in features]
        return np.array(needs, float), np.full((3, 1), 5)


def cut(room):
    """The best feature is on the sensor `a`, with five fair ones. Two better ones stand alone."""
    names = ["a.best", "b.good", "c.good", *(f"a.fair_{number}" for number in range(5))]
    means = np.array([[0.0] * 8, [3, 2, 2, *[1.5] * 5]])
    fitness = SeparationFitness(ClassScatter(means, np.eye(8), np.eye(8)))
    return {names[n] for n in cut_to_board(np.arange(8), fitness, Limits(), names, Prices(room))}


def test_several_cheap_features_are_preferred_to_a_better_costly_one():
    assert cut(12) == {"a.best", *(f"a.fair_{number}" for number in range(5))}


def test_a_mask_that_fits_is_kept_whole():
    assert len(cut(23)) == 8
