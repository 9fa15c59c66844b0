from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy.spatial.distance import mahalanobis
from scipy.stats import f_oneway, false_discovery_control
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from enose.model.masks.pools import Pool
from enose.model.masks.separation import SeparationFitness
from enose.model.scatter import ClassScatter
from enose.model.training_set import TrainingSet
from enose.selection.limits import Limits
from support.tables import table_of


def mixed(seed, features=20):
    """Three classes, in features that are correlated and all tell a little."""
    rng = np.random.default_rng(seed)
    y = np.arange(150) % 3
    X = rng.normal(size=(150, features)) + 0.5 * rng.normal(size=(3, features))[y]
    return X + rng.normal(size=(150, 2)) @ rng.normal(size=(2, features)), y


def fitness_of(seed):
    return SeparationFitness(ClassScatter.of(*mixed(seed), drift=0.1))


def test_separation_is_the_mean_bound_over_pairs_of_classes():
    X, y = mixed(0)
    own = [X[y == c][:, :3] for c in range(3)]
    inverse = np.linalg.inv(np.mean([np.cov(x.T, bias=True) for x in own], axis=0))
    gaps = np.array([mahalanobis(a.mean(0), b.mean(0), inverse) for a, b in combinations(own, 2)])
    score = SeparationFitness(ClassScatter.of(X, y, drift=0.0)).scores(np.arange(20) < 3)
    assert score == pytest.approx([np.mean(1 / (1 + gaps**2 / 4))], rel=0.005)


@pytest.mark.parametrize("seed", range(3))
def test_each_step_forward_and_backward_is_the_best_by_brute_force(seed):
    fitness, kept = fitness_of(seed), [4]
    for column in fitness.grown([4], Limits(max_features=8))[1:]:
        others = set(range(20)) - set(kept)
        assert column == min(others, key=lambda each: fitness.score(np.array([*kept, each])))
        kept.append(column)
    assert len(kept) == 8
    masks = list(fitness.shrinking(np.arange(20)))
    for mask, smaller in pairwise(masks):
        options = [np.delete(mask, place) for place in range(len(mask))]
        assert smaller.tolist() == min(options, key=fitness.score).tolist()


def test_the_polish_mends_a_poor_mask():
    fitness, limits = fitness_of(0), Limits(max_features=4)
    masks = sorted(map(np.array, combinations(range(20), 4)), key=fitness.score)
    assert fitness.score(fitness.polished(masks[-1], limits)) <= fitness.score(masks[100])


def test_near_copies_drift_together_and_other_features_apart():
    first, second, third = np.random.default_rng(0).normal(size=(3, 2000))
    X = np.c_[first, 0.01 * second - first, first + 2 * third, np.ones(2000)]
    scatter = ClassScatter.of(X, np.arange(2000) % 2, drift=0.2)
    drift = scatter.covariance - scatter.measured
    assert np.diag(drift) == pytest.approx(4 * [0.2])
    assert -0.2 < drift[0, 1] < -0.15
    assert np.abs(drift[:2, 2:]).max() < 0.01


def test_the_first_axes_are_those_of_lda():
    X, y = mixed(0)
    ours = ClassScatter.of(X, y, drift=0.0).projection([f"s{n}.x" for n in range(20)], 6)
    theirs = LinearDiscriminantAnalysis(solver="eigen").fit(X, y).scalings_
    assert np.abs(ours[:, :2]) == pytest.approx(np.abs(theirs[:, :2]))
    assert ours.shape[1] == 6


@pytest.mark.parametrize("seed", range(3))
def test_the_screen_is_benjamini_and_hochbergs(seed):
    rng, y = np.random.default_rng(seed), np.arange(150) % 3
    X = rng.normal(size=(150, 60)) + 0.25 * rng.normal(size=(3, 60))[y]
    chances = false_discovery_control(f_oneway(*(X[y == c] for c in range(3))).pvalue)
    kept = Pool().columns(TrainingSet.of(table_of(X, y)))
    assert 1 < len(kept) < 60
    assert chances[kept].max() <= 0.1 < np.delete(chances, kept).min()
