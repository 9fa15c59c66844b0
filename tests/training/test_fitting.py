import os
import signal
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import mahalanobis
from sklearn.svm import SVC

from enose.errors import EnoseError
from enose.features.catalogue import ready_at_s
from enose.model.deployed import deploy
from enose.training.classifiers import SVM_C
from enose.training.embedding import drift_covariance, fit_scaling
from enose.training.fitting import fit_model
from enose.training.options import TrainOptions
from enose.training.recipes import RECIPES, Recipe, Target, fit_recipe
from enose.training.rows import Rows
from enose.training.run import train_model
from enose.training.searches import Searches
from enose.training.separation import SeparationFitness
from support.models import sniffs
from support.tables import chessboard, planted, table_of


def fit(table, **options):
    return fit_model(Rows.of(table), Searches(TrainOptions(**options)), Target(60_000)).fitted


def classify(fitted, table):
    columns = [table.names.index(name) for name in fitted.features]
    return deploy(fitted).classify(table.values[:, columns])


def accuracy(fitted, table):
    return np.mean(np.array(fitted.labels)[classify(fitted, table).nearest] == table.labels)


def test_separation_is_the_mean_bound_over_pairs_of_classes():
    rows = Rows.of(planted(gap=2.0))
    fitness = SeparationFitness(rows.values, rows.classes, drift=0.1)
    fitness.feature_cost = 0.0
    columns = [0, 3, 5]
    own = [rows.values[rows.classes == c][:, columns] for c in range(3)]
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
    scaling = fit_scaling(Rows.of(table_of(values, classes)))
    assert (scaling.log_knee[:2] > 0).tolist() == [True, False]
    assert scaling.apply(values).std(axis=0) == pytest.approx([1, 1, 0])


@pytest.mark.parametrize("seed", range(3))
def test_ten_rows_a_class_among_much_noise_keep_the_planted_features(seed):
    fitted = fit(planted(rows=30, features=200, seed=seed), seed=seed)
    assert {"s0.f0", "s1.f1", "s2.f2"} <= set(fitted.features)
    assert len(fitted.features) <= 5
    assert accuracy(fitted, planted(rows=600, features=200, seed=9)) > 0.98


def test_a_small_class_is_not_outvoted():
    table = planted(rows=300)
    table = table.rows((table.labels != "c2") | (np.arange(300) < 6))
    fresh = planted(seed=1)
    assert accuracy(fit(table), fresh.rows(fresh.labels == "c2")) > 0.9


def test_classes_that_no_plane_divides_get_the_other_mask():
    fitted = fit(chessboard())
    assert {"s0.f0", "s0.f1"} <= set(fitted.features)
    assert accuracy(fitted, chessboard(seed=1)) > 0.98


def test_a_smell_far_from_all_training_is_unknown():
    fitted, fresh = fit(planted(rows=300, groups=5)), planted(rows=300, seed=1)
    assert classify(fitted, fresh).unknown.mean() < 0.08
    stranger = fresh.values.copy()
    stranger[:, 5] -= 30
    assert classify(fitted, replace(fresh, values=stranger)).unknown.all()


@pytest.mark.parametrize("recipe", RECIPES, ids=str)
def test_every_recipe_shrinks_to_the_budget_and_still_works(recipe):
    rows = Rows.of(planted(3000, 12, gap=2.5)).columns(np.array([0, 5, 10]))
    fitted = fit_recipe(rows, recipe, Target(5000), seed=0, landmarks=True)
    assert deploy(fitted).heap_bytes <= 5000
    assert accuracy(fitted, planted(1500, 12, gap=2.5, seed=1)) > 0.8


def test_a_model_that_cannot_fit_is_refused():
    with pytest.raises(EnoseError, match="smaller --max-features"):
        fit_recipe(Rows.of(planted()), RECIPES[0], Target(2000), seed=0)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_svm_is_scikit_learns_with_landmarks_or_without(classes):
    table, fresh = (planted(400, 12, classes, gap=2.0, seed=seed) for seed in (0, 1))
    rows = Rows.of(table)
    fitted = fit_recipe(rows, Recipe("none", "svm"), Target(60_000), 0, landmarks=True)
    reference = SVC(C=SVM_C, gamma=fitted.classifier.gamma, class_weight="balanced")
    reference.fit(fitted.embedding.apply(rows.values), rows.classes)
    assert len(fitted.classifier.vectors) > len(reference.support_)
    expected = reference.predict(fitted.embedding.apply(fresh.values))
    assert np.mean(classify(fitted, fresh).nearest == expected) > 0.985


@pytest.mark.parametrize("selector", ["argwo", "argwo2", "mrmr", "all"])
def test_caps_hold(selector):
    fitted = fit(planted(), selector=selector, max_features=3, max_sensors=2)
    assert len(fitted.features) <= 3
    assert len(deploy(fitted).sensors) <= 2


def test_no_feature_is_later_than_asked():
    model = train_model(sniffs(), TrainOptions(max_seconds=3)).deployed
    assert max(ready_at_s(name, model.plan) for name in model.features) <= 3
    with pytest.raises(EnoseError, match="--max-seconds of 1 or more"):
        train_model(sniffs(), TrainOptions(max_seconds=0.1))


def test_gaps_cost_a_patchy_column_and_an_empty_row_and_no_more():
    table = planted()
    table.values[::3, 1] = table.values[7] = table.values[8, 0] = np.nan
    facts = train_model(table, TrainOptions()).facts
    assert facts["left_out"] == ["1 row with too few readings", "1 feature often missing (s0.f1)"]
    assert sum(counts[-1] for counts in facts["confusion"]["counts"]) == 1
    assert 0.97 < facts["accuracy"] < 1


def test_a_time_limit_gives_the_best_so_far():
    outcome = train_model(planted(), TrainOptions(time_limit_s=1e-6))
    assert outcome.facts["cut_short"] and outcome.deployed.features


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
    assert train_model(planted(), TrainOptions(), finish_on_interrupt=True).facts["cut_short"]
    for options in (TrainOptions(), TrainOptions(time_limit_s=1000)):
        calls.clear()
        with pytest.raises(KeyboardInterrupt):
            train_model(planted(), options)
