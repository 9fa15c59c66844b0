"""The rankings, against the paper's worked examples and slow, obvious references."""

from itertools import combinations, repeat

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import kendalltau
from sklearn.feature_selection import RFE
from sklearn.metrics import mutual_info_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC

from enose.selection.filters import svm_rfe
from enose.selection.filters.mkmd import Mkmd, kendall_relevance, rank_by_mkmd, tied_pairs, weights
from enose.selection.filters.mrmr import MutualInformation, discretise, rank_by_mrmr

X = np.array([4, 1, 1, 1, 2, 3, 3, 4, 5, 6, 7, 3, 4, 1, 2, 2, 2, 2, 3, 3, 5, 5, 5.0])
Y = np.array([4, 4, 0, 4, 4, 4, 4, 0, 0, 4, 4, 2, 0, 0, 4, 6, 2, 4, 0, 0, 2, 2, 4.0])
X1 = np.array([1, 2, 3, 4, 5, 6, 2, 4, 6, 3])
Y1 = np.array([0.6, 1.8, 5.4, 3.9, 7, 10, 1.85, 4, 9.8, 5.7])
F1 = [1, 5, 1, 1, 1, 1, 1, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2]
F2 = [1, 4, 2, 2, 1, 2, 2, 2, 1, 1, 2, 1, 2, 2, 2, 1, 2, 1, 1, 2, 1, 1, 1]

seeds = st.integers(0, 10_000)


def table(seed, n_classes, n_rows=60, n_columns=7, decimals=1):
    rng = np.random.default_rng(seed)
    classes = rng.permutation(np.arange(n_rows) % n_classes)
    centres = rng.normal(size=(n_classes, n_columns))
    return (centres[classes] + rng.normal(size=(n_rows, n_columns))).round(decimals), classes


def test_the_papers_tie_counts():
    assert tied_pairs(np.sort(X)) == 35
    assert tied_pairs(np.sort(Y)) == 82


def test_the_papers_kendall_coefficients():
    low = kendall_relevance(Y[:, None], X, ordered_classes=True)[0]
    high = kendall_relevance(Y1[:, None], X1, ordered_classes=True)[0]
    assert 0.046 <= low < 0.047  # the paper cuts 0.0466 short
    assert high == pytest.approx(0.7683, abs=5e-5)


def test_the_papers_distance():
    mkmd = Mkmd(np.array([F1, F2], float).T, np.arange(23) % 2)
    assert mkmd.distances_from(0) == pytest.approx([0, 1.1149], abs=5e-5)


def test_the_weights_cross_at_70_of_100():
    assert weights(0) == (1, 0)
    assert weights(0.7) == pytest.approx((0.5, 0.5))
    assert weights(1) == (0, 1)


@given(seeds, st.integers(2, 6))
def test_relevance_is_scipys_tau_b(seed, n_classes):
    values, classes = table(seed, n_classes)
    expected = [abs(kendalltau(column, classes).statistic) for column in values.T]
    assert kendall_relevance(values, classes, n_classes > 2) == pytest.approx(expected)


@given(seeds)
def test_rankings_do_not_depend_on_how_classes_are_numbered(seed):
    values, classes = table(seed, 5)
    renumbered = np.random.default_rng(seed).permutation(5)[classes]
    assert np.array_equal(kendall_relevance(values, classes), kendall_relevance(values, renumbered))
    assert list(rank_by_mrmr(values, classes)) == list(rank_by_mrmr(values, renumbered))


def test_a_column_that_separates_classes_out_of_order_is_relevant():
    classes = np.repeat([0, 1, 2], 10)
    assert kendall_relevance(np.array([[1.0], [5.0], [3.0]])[classes], classes) == pytest.approx(1)


def test_mkmd_trades_relevance_for_distance_as_time_passes():
    classes = np.repeat([0, 1], 3)
    best, its_twin, far = [0, 1, 2, 3, 4, 5], [0, 1, 2, 3, 4, 5.1], [5, 0, 4, 1, 3, 0.5]
    mkmd = Mkmd(np.array([best, its_twin, far]).T, classes)
    assert list(mkmd.rank(repeat(0.0))) == [0, 1, 2]
    assert list(mkmd.rank(repeat(0.9))) == [0, 2, 1]


@given(seeds, st.integers(2, 5))
def test_mutual_information_is_scikit_learns(seed, n_classes):
    values, classes = table(seed, n_classes, n_rows=200, n_columns=3)
    bins = discretise(values)
    expected = [mutual_info_score(column, classes) for column in bins.T]
    assert MutualInformation(bins).shared_with(classes) == pytest.approx(expected, abs=1e-12)


def test_mrmr_follows_its_definition():
    values, classes = table(0, 3, n_rows=150, decimals=6)
    bins, chosen = discretise(values).T, []

    def score(column):
        repeated = [mutual_info_score(bins[column], bins[other]) for other in chosen]
        return mutual_info_score(bins[column], classes) - np.mean(repeated or [0])

    while len(chosen) < len(bins):
        chosen.append(max(sorted(set(range(len(bins))) - set(chosen)), key=score))
    assert list(rank_by_mrmr(values, classes)) == chosen


def test_a_rare_value_keeps_a_bin_of_its_own():
    bins = discretise((np.arange(50) == 0).astype(float)[:, None])[:, 0]
    assert bins[0] != bins[1] and len(set(bins)) == 2


def test_constant_columns_rank_last():
    values, classes = table(1, 3)
    values[:, 0] = 2.5
    assert list(rank_by_mrmr(values, classes))[-1] == 0
    assert list(rank_by_mkmd(values, classes, length=3))[-1] == 0


@pytest.mark.parametrize("n_classes", [2, 4])
def test_linear_rfe_is_scikit_learns(n_classes):
    values, classes = table(3, n_classes, n_columns=12, decimals=6)
    scaled = minmax_scale(values, feature_range=(-0.5, 0.5))
    reference = RFE(SVC(kernel="linear", C=2), n_features_to_select=1).fit(scaled, classes)
    assert svm_rfe.rank_by_svm_rfe(values, classes, "linear") == list(reference.ranking_.argsort())


@pytest.mark.parametrize("n_classes", [2, 4])
def test_gaussian_importance_is_guyons_criterion_on_separate_machines(n_classes):
    values, classes = table(4, n_classes)
    scaled = minmax_scale(values, feature_range=(-0.5, 0.5))
    change = np.zeros(scaled.shape[1])
    for pair in combinations(range(n_classes), 2):
        rows = np.isin(classes, pair)
        machine = SVC(C=2, gamma=0.2, tol=1e-9).fit(scaled[rows], classes[rows])
        alpha, vectors = machine.dual_coef_[0], machine.support_vectors_
        for column in range(len(change)):
            without = rbf_kernel(np.delete(vectors, column, axis=1), gamma=0.2)
            change[column] += alpha @ (rbf_kernel(vectors, gamma=0.2) - without) @ alpha
    together = SVC(C=2, gamma=0.2, tol=1e-9).fit(scaled, classes)
    assert svm_rfe.gaussian_importance(together) == pytest.approx(abs(change), rel=1e-4)


def test_rfe_on_a_sample_of_rows_keeps_a_rare_class(monkeypatch):
    monkeypatch.setattr(svm_rfe, "MAX_ROWS", 20)
    values, _ = table(5, 2, n_rows=200)
    classes = (np.arange(200) == 77).astype(int)
    assert sorted(svm_rfe.rank_by_svm_rfe(values, classes, "rbf")) == list(range(7))
