import os
import signal
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import mahalanobis
from sklearn.svm import SVC

from enose.errors import EnoseError
from enose.features.catalogue import ready_at_s
from enose.jobs.training import train_model
from enose.model.budget import Budget
from enose.model.embedding import drift_covariance, fit_scaling
from enose.model.heads.svm import C as SVM_C
from enose.model.hyperparameters import CANDIDATES, Hyperparameters, fit_stages
from enose.model.mask_search import Searches
from enose.model.method import fit_pipeline
from enose.model.options import ModelOptions
from enose.model.pipeline import deploy
from enose.model.search_timer import SearchTimer
from enose.model.separation import SeparationFitness
from enose.model.training_set import TrainingSet
from support.models import sniffs
from support.tables import chessboard, planted, table_of


def fit(table, **options):
    return fit_pipeline(
        TrainingSet.of(table), Searches(ModelOptions(**options), SearchTimer()), Budget(60_000)
    ).pipeline


def classify(pipeline, table):
    columns = [table.names.index(name) for name in pipeline.features]
    return deploy(pipeline).classify(table.values[:, columns])


def accuracy(pipeline, table):
    return np.mean(np.array(pipeline.labels)[classify(pipeline, table).nearest] == table.labels)


def test_separation_is_the_mean_bound_over_pairs_of_classes():
    rows = TrainingSet.of(planted(gap=2.0))
    fitness = SeparationFitness(rows.X, rows.y, drift=0.1)
    fitness.feature_cost = 0.0
    columns = [0, 3, 5]
    own = [rows.X[rows.y == c][:, columns] for c in range(3)]
    inverse = np.linalg.inv(
        np.mean([np.cov(x.T, bias=True) for x in own], axis=0) + 0.1 * np.eye(3)
    )
    pairs = [(0, 1), (0, 2), (1, 2)]
    gaps = np.array([mahalanobis(own[i].mean(0), own[j].mean(0), inverse) for i, j in pairs])
    masks = [np.isin(np.arange(24), columns), np.zeros(24, bool)]
    assert fitness.scores(masks) == pytest.approx([np.mean(1 / (1 + gaps**2 / 4)), np.inf])


def test_near_copies_drift_together_and_other_features_apart():
    first, second, third = np.random.default_rng(0).normal(size=(3, 2000))
    scatter = np.cov([first, 0.01 * second - first, first + third, np.ones(2000)])
    expected = 0.2 * np.eye(4)
    expected[0, 1] = expected[1, 0] = -0.18
    assert drift_covariance(scatter, 2000, 0.2) == pytest.approx(expected, abs=0.002)
    assert drift_covariance(scatter, 10, 0.2) == pytest.approx(0.2 * np.eye(4), abs=0.01)


def test_a_second_sensor_is_preferred_to_a_copy_of_the_first():
    rng = np.random.default_rng(0)
    classes = np.arange(200) % 2
    first, second, wobble = rng.normal(size=(3, 200))
    first += 10 * classes
    values = np.c_[first, first + 0.01 * wobble, second + 7 * classes]
    assert "s0.f2" in fit(table_of(values, classes, np.zeros(200, int)), max_features=2).features


def test_only_features_that_spread_with_their_size_are_logged():
    rng = np.random.default_rng(0)
    classes = np.arange(300) % 3
    noise = rng.normal(size=(300, 2))
    values = np.c_[
        np.exp(2 * classes + 0.3 * noise[:, 0]), 10 * classes + noise[:, 1], np.ones(300)
    ]
    scaling = fit_scaling(TrainingSet.of(table_of(values, classes)))
    assert (scaling.log_knee[:2] > 0).tolist() == [True, False]
    assert scaling.apply(values).std(axis=0) == pytest.approx([1, 1, 0])


@pytest.mark.parametrize("seed", range(3))
def test_ten_rows_a_class_among_much_noise_keep_the_planted_features(seed):
    pipeline = fit(planted(rows=30, features=200, seed=seed), random_state=seed)
    assert {"s0.f0", "s1.f1", "s2.f2"} <= set(pipeline.features)
    assert len(pipeline.features) <= 5
    assert accuracy(pipeline, planted(rows=600, features=200, seed=9)) > 0.98


def test_a_small_class_is_not_outvoted():
    table = planted(rows=300)
    table = table.rows((table.labels != "c2") | (np.arange(300) < 6))
    fresh = planted(seed=1)
    assert accuracy(fit(table), fresh.rows(fresh.labels == "c2")) > 0.9


def test_classes_that_no_plane_divides_get_the_other_mask():
    pipeline = fit(chessboard())
    assert {"s0.f0", "s0.f1"} <= set(pipeline.features)
    assert accuracy(pipeline, chessboard(seed=1)) > 0.98


def test_a_smell_far_from_all_training_is_unknown():
    pipeline, fresh = fit(planted(rows=300, groups=5)), planted(rows=300, seed=1)
    assert classify(pipeline, fresh).unknown.mean() < 0.08
    stranger = fresh.values.copy()
    stranger[:, 5] -= 30
    assert classify(pipeline, replace(fresh, values=stranger)).unknown.all()


@pytest.mark.parametrize("hyperparameters", CANDIDATES, ids=str)
def test_every_recipe_shrinks_to_the_budget_and_still_works(hyperparameters):
    rows = TrainingSet.of(planted(3000, 12, gap=2.5)).columns(np.array([0, 5, 10]))
    pipeline = fit_stages(rows, hyperparameters, Budget(5000), seed=0, landmarks=True)
    assert deploy(pipeline).heap_bytes <= 5000
    assert accuracy(pipeline, planted(1500, 12, gap=2.5, seed=1)) > 0.8


def test_a_model_that_cannot_fit_is_refused():
    with pytest.raises(EnoseError, match="smaller `max_features`"):
        fit_stages(TrainingSet.of(planted()), CANDIDATES[0], Budget(2000), seed=0)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_svm_is_scikit_learns_with_landmarks_or_without(classes):
    table, fresh = (planted(400, 12, classes, gap=2.0, seed=seed) for seed in (0, 1))
    rows = TrainingSet.of(table)
    pipeline = fit_stages(rows, Hyperparameters("none", "svm"), Budget(60_000), 0, landmarks=True)
    reference = SVC(C=SVM_C, gamma=pipeline.classifier.gamma, class_weight="balanced")
    reference.fit(pipeline.embedding.apply(rows.X), rows.y)
    assert len(pipeline.classifier.vectors) > len(reference.support_)
    expected = reference.predict(pipeline.embedding.apply(fresh.values))
    assert np.mean(classify(pipeline, fresh).nearest == expected) > 0.985


@pytest.mark.parametrize("selector", ["argwo", "argwo2", "mrmr", "all"])
def test_caps_hold(selector):
    pipeline = fit(planted(), selector=selector, max_features=3, max_sensors=2)
    assert len(pipeline.features) <= 3
    assert len(deploy(pipeline).sensors) <= 2


def test_no_feature_is_later_than_asked():
    model = train_model(sniffs(), max_seconds=3).deployed
    assert max(ready_at_s(name, model.plan) for name in model.features) <= 3
    with pytest.raises(EnoseError, match="`max_seconds` of 1 or more"):
        train_model(sniffs(), max_seconds=0.1)


def test_gaps_cost_a_patchy_column_and_an_empty_row_and_no_more():
    table = planted()
    table.values[::3, 1] = table.values[7] = table.values[8, 0] = np.nan
    result = train_model(table).result
    assert result.left_out == ["1 row with too few readings", "1 feature often missing (s0.f1)"]
    assert sum(counts[-1] for counts in result.confusion.counts) >= 1
    assert 0.97 < result.accuracy < 1


def test_a_time_limit_gives_the_best_so_far():
    outcome = train_model(planted(), time_limit_s=1e-6)
    assert outcome.result.cut_short and outcome.deployed.features


@pytest.mark.skipif(os.name == "nt", reason="sends itself a signal")
@pytest.mark.parametrize("at_call", [1, 5])
def test_ctrl_c_finishes_with_the_best_so_far_unless_told_to_stop(monkeypatch, at_call):
    scores, calls = SeparationFitness.scores, []

    def interrupted(*arguments, **options):
        calls.append(None)
        if len(calls) == at_call:
            signal.raise_signal(signal.SIGINT)
        return scores(*arguments, **options)

    monkeypatch.setattr(SeparationFitness, "scores", interrupted)
    assert train_model(planted(), finish_on_interrupt=True).result.cut_short
    for time_limit_s in None, 1000:
        calls.clear()
        with pytest.raises(KeyboardInterrupt):
            train_model(planted(), time_limit_s=time_limit_s)
