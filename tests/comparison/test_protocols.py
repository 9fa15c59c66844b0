"""What a comparison measures: its splits, its honesty, and its arithmetic."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import permutation_test, rankdata, wilcoxon
from sklearn.metrics import confusion_matrix, f1_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from enose.datasets.table import FeatureTable
from enose.errors import EnoseError
from enose.evaluation.comparison import trial
from enose.evaluation.comparison.experiment import compare
from enose.evaluation.comparison.protocol import Settings, make_sample, make_splits
from enose.evaluation.comparison.scoring import macro_f1
from enose.evaluation.comparison.summary import signed_rank_p
from enose.model.estimator import EnoseClassifier
from enose.selection.base import FitnessSelector

QUICK = {"classifiers": ["knn"], "n_jobs": 1}
seeds = st.integers(0, 10_000)


def table_of(values, classes, groups=None, recordings=None):
    names = tuple(f"S{column % 3}.f{column}" for column in range(values.shape[1]))
    groups = None if groups is None else groups.astype(str)
    return FeatureTable(values, names, classes.astype(str), groups, recordings)


def noisy_table(n_rows=90, n_columns=8, signal=1.0):
    classes = np.arange(n_rows) % 3
    values = np.random.default_rng(0).normal(size=(n_rows, n_columns))
    values[:, :2] += signal * classes[:, None]
    return table_of(values, classes)


@given(seeds, st.integers(6, 40), st.booleans(), st.sampled_from([None, 3, 10]))
def test_no_group_is_on_both_sides(seed, n_groups, mixed, folds):
    rows = np.arange(240)
    groups = rows % n_groups
    classes = rows // n_groups % 3 if mixed else groups % 3
    sample = make_sample(table_of(np.zeros((240, 1)), classes, groups), by_group=True)
    splits = make_splits(sample, Settings(folds=folds), seed)
    for train, test in splits:
        assert not set(groups[train]) & set(groups[test])
        assert sorted([*train, *test]) == list(rows)
        assert set(classes[train]) == {0, 1, 2}
    tested = np.concatenate([test for _, test in splits])
    assert sorted(tested) == list(rows) if folds else 0.2 < len(tested) / 240 < 0.4


def test_a_plain_split_is_7_to_3_in_each_class():
    sample = make_sample(noisy_table(300), by_group=False)
    [(_, test)] = make_splits(sample, Settings(), 0)
    assert np.bincount(sample.classes[test]).tolist() == [30, 30, 30]


@pytest.mark.parametrize("unit", ["groups", "recordings"])
def test_near_copies_with_unrelated_labels_score_at_chance(unit):
    rng = np.random.default_rng(0)
    units = np.arange(600) // 10
    values = rng.normal(size=(60, 12))[units] + rng.normal(0, 0.01, (600, 12))
    table = table_of(values, units % 2, **{unit: units})
    [row] = compare(table, ["argwo2"], 6, n_iterations=5, **QUICK).rows
    assert row["accuracy"] < 0.65
    if unit == "groups":
        leaky = compare(table, ["all"], 1, split="random", **QUICK)
        assert leaky.rows[0]["accuracy"] > 0.95 and "both sides" in leaky.warnings[0]


def test_only_the_paper_protocol_finds_accuracy_in_noise():
    noise = noisy_table(90, 60, signal=0)
    held_out, paper = (
        compare(noise, ["ga"], 5, protocol=protocol, **QUICK) for protocol in ("held-out", "paper")
    )
    assert held_out.rows[0]["accuracy"] < 0.45 and paper.rows[0]["accuracy"] > 0.7
    assert paper.fields()["optimistic"] and not held_out.fields()["optimistic"]


def test_a_held_out_selector_sees_nothing_of_the_test_rows(monkeypatch):
    table, fitted_on, fit = noisy_table(), [], FitnessSelector.fit
    table.values[::7, 3] = np.nan
    monkeypatch.setattr(
        FitnessSelector, "fit", lambda self, X, *rest: fitted_on.append(X) or fit(self, X, *rest)
    )
    sample = make_sample(table, by_group=False)
    splits = make_splits(sample, Settings(), 0)
    for _ in range(2):
        trial.run_trial(sample, Settings(classifiers=("knn",)), "mrmr", 0, 0)
        sample.values[splits[0][1]] += 100
    assert np.array_equal(*fitted_on[-2:]) and len(fitted_on[-1]) == 63


def test_figures_are_those_of_a_plain_pipeline():
    table = noisy_table()
    [row] = compare(table, ["all"], 1, seed=4, **QUICK).rows
    sample = make_sample(table, by_group=False)
    [(train, test)] = make_splits(sample, Settings(seed=4), 0)
    pipeline = make_pipeline(StandardScaler(), KNeighborsClassifier())
    predicted = pipeline.fit(table.values[train], table.labels[train]).predict(table.values)
    right = predicted == table.labels
    assert row["accuracy"] == row["accuracy_knn"] == pytest.approx(right[test].mean())
    assert row["training_accuracy_knn"] == pytest.approx(right[train].mean())
    assert row["f1"] == pytest.approx(
        f1_score(table.labels[test], predicted[test], average="macro")
    )
    assert (row["n_features"], row["n_sensors"]) == (8, 3)


def test_under_the_paper_protocol_the_fitness_is_the_test_error():
    comparison = compare(noisy_table(), ["bpso"], 4, protocol="paper", n_iterations=1, **QUICK)
    [outcome], [row] = comparison.outcomes, comparison.rows
    fitness = 0.99 * (1 - outcome.column("accuracy")) + 0.01 * outcome.column("n_features") / 8
    spread = [row[f"fitness_{name}"] for name in ("best", "mean", "worst", "std")]
    assert spread == pytest.approx([fitness.min(), fitness.mean(), fitness.max(), fitness.std()])
    assert row["best_run"]["fitness"] == row["fitness_best"]


def test_mkmdigwos_paper_protocol_is_ten_folds_of_its_own_svm():
    options = {"protocol": "paper", "n_iterations": 3, "classifiers": ["svm"], "n_jobs": 1}
    comparison = compare(noisy_table(), ["mkmdigwo"], 1, **options)
    [row] = comparison.rows
    assert comparison.settings.folds == 10
    assert row["accuracy"] == pytest.approx(1 - row["fitness_mean"], abs=0.012)


def test_held_out_folds_test_every_row_once():
    [row] = compare(noisy_table(signal=50), ["mrmr"], 2, folds=3, **QUICK).rows
    assert (row["accuracy"], row["n_features"]) == (1, 1)


def test_a_label_in_one_group_is_never_tested_and_is_named():
    groups = np.arange(90) // 10
    classes = np.where(groups == 8, "rare", (groups % 2).astype(str))
    table = table_of(noisy_table().values, classes, groups)
    assert "No run held out rare" in compare(table, ["all"], 4, **QUICK).warnings[0]
    with pytest.raises(EnoseError, match='split="random"'):
        compare(table_of(table.values, classes, classes), ["all"], 1, **QUICK)


def test_a_dataframe_with_gaps():
    table = noisy_table(signal=50)
    frame = pd.DataFrame(table.values, columns=table.names).assign(label=table.labels)
    frame.iloc[::5, 4] = np.nan
    assert (
        compare(frame, "forward", np.int64(2), seed=np.int64(1), **QUICK).rows[0]["accuracy"] == 1
    )


@given(seeds)
def test_macro_f1_is_scikit_learns(seed):
    true, predicted = np.random.default_rng(seed).integers(5, size=(2, 9))
    expected = f1_score(true, predicted, average="macro", zero_division=0)
    assert macro_f1(confusion_matrix(true, predicted, labels=range(7))) == pytest.approx(expected)


@given(seeds, st.integers(2, 60))
def test_wilcoxons_p_is_scipys(seed, n_runs):
    first, second = np.random.default_rng(seed).random((2, n_runs))
    assert signed_rank_p(first, second) == pytest.approx(wilcoxon(first, second).pvalue)


def test_wilcoxons_p_with_ties_counts_every_choice_of_signs():
    differences = np.array([1, 1, -1, 2, 2, 3, -2, 3, 3.0])
    signed_ranks = np.sign(differences) * rankdata(abs(differences))
    expected = permutation_test([signed_ranks], np.sum, permutation_type="samples").pvalue
    assert signed_rank_p(np.append(differences, 0), np.zeros(10)) == pytest.approx(expected)
    assert signed_rank_p(np.ones(5), np.ones(5)) == 1
    assert signed_rank_p(np.ones(1), np.zeros(1)) is None


def test_fitness_is_tested_only_between_selectors_that_share_one():
    options = {"fitness": "knn", "n_iterations": 1, **QUICK}
    tests = compare(noisy_table(), ["ga", "all", "mkmdigwo"], 2, **options).tests
    assert [test["p_fitness"] is not None for test in tests] == [True, False, False]


@pytest.mark.parametrize("protocol", ["held-out", "paper"])
def test_the_row_of_trains_default_is_that_classifier_held_out(protocol, monkeypatch):
    table, models, fit_set = noisy_table(), [], EnoseClassifier.fit_set
    monkeypatch.setattr(EnoseClassifier, "fit_set", lambda *a: models.append(a) or fit_set(*a))
    comparison = compare(table, ["all", "argwo"], 1, protocol=protocol, folds=2, **QUICK)
    splits = make_splits(make_sample(table, by_group=False), comparison.settings, 0)
    right = 0
    for (model, rows, _), (train, test) in zip(models[-2:], splits, strict=True):
        assert np.array_equal(rows.X, table.values[train])
        again = EnoseClassifier(random_state=model.random_state).fit(rows.X, table.labels[train])
        right += np.sum(again.predict(table.values[test]) == table.labels[test])
    assert comparison.rows[1]["accuracy"] == pytest.approx(right / 90)
    assert "`enose train`" in comparison.describe()


def test_the_default_selectors_manage_a_handful_of_rows_and_leave_out_the_unlabelled():
    table = noisy_table(n_rows=10, n_columns=2)
    table.labels[-1] = ""
    comparison = compare(table, runs=1, n_iterations=1, **QUICK)
    assert comparison.rows[-1]["selector"] == "argwo"
    assert comparison.data_summary == "9 rows, 2 features, 3 labels"
