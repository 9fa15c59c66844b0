from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import binomtest

from enose.errors import EnoseError
from enose.evaluation.diagnostics import diagnostics
from enose.evaluation.folds import make_folds
from enose.evaluation.metrics import accuracy_interval
from enose.jobs.training import train_model
from enose.model.heads.confidence import Confidence
from support.tables import planted, table_of


def warnings_of(result):
    return " ".join(each.text for each in diagnostics(result) if each.warning)


def clones(seed, units=40, copies=5):
    """Near-identical rows in each unit, and labels that have nothing to do with the features."""
    rng = np.random.default_rng(seed)
    unit = np.repeat(np.arange(units), copies)
    values = rng.normal(size=(units, 30))[unit] + 0.01 * rng.normal(size=(len(unit), 30))
    return values, unit % 2, unit


@pytest.mark.parametrize("kept_together", ["groups", "recordings"])
def test_meaningless_labels_score_at_chance(kept_together):
    runs = []
    for seed in range(3):
        values, classes, unit = clones(seed)
        table = table_of(values, classes, **{kept_together: unit})
        runs.append(train_model(table, seed=seed).result)
    assert 0.33 < np.mean([result.accuracy for result in runs]) < 0.65
    assert any("not shown to be better" in warnings_of(result) for result in runs)


def test_exact_copies_do_not_flatter_and_are_reported():
    rng = np.random.default_rng(0)
    values = np.tile(rng.normal(size=(60, 20)), (3, 1))
    result = train_model(table_of(values, np.arange(180) % 2)).result
    assert result.accuracy < 0.7
    assert result.duplicates == 180
    assert "Duplicates" in warnings_of(result)


def test_rows_that_agree_by_chance_are_not_copies():
    values = np.random.default_rng(0).integers(2, size=(100, 2)).astype(float)
    assert make_folds(table_of(values, values[:, 0].astype(int)), False, 0).duplicates == 0


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 12)), min_size=8), st.integers(0, 9))
def test_no_unit_is_on_both_sides_and_no_row_is_tested_twice(cells, seed):
    classes, groups = np.array(cells).T
    table = table_of(np.arange(len(cells), dtype=float)[:, None], classes, groups)
    try:
        folds = make_folds(table, False, seed)
    except EnoseError:
        assume(False)
    tested = np.concatenate([test for _, test in folds.splits])
    assert len(set(tested)) == len(tested)
    for training, test in folds.splits:
        assert not set(training) & set(test)
        assert set(classes[test]) <= set(classes[training])
        assert folds.held_out == "recordings" or not set(groups[training]) & set(groups[test])


def test_forward_validation_trains_only_on_earlier_groups():
    table = planted(rows=144, groups=12)  # day10 sorts before day2 as plain text
    day = np.arange(144) // 12
    splits = make_folds(table, True, 0).splits
    assert len(splits) == 10
    assert all(day[training].max() < day[test].min() for training, test in splits)
    with pytest.raises(EnoseError, match="two groups or more"):
        make_folds(planted(), True, 0)


def test_a_class_in_one_group_is_learnt_but_not_scored():
    table = planted(groups=4)
    table = table.rows((table.labels != "c2") | (table.groups == "day0"))
    outcome = train_model(table)
    assert outcome.deployed.labels == ("c0", "c1", "c2")
    assert outcome.result.untested_labels == ["c2"]
    assert outcome.result.tested_rows == 80
    assert "only one group: c2" in warnings_of(outcome.result)


def test_one_session_a_class_is_named_as_such():
    table = planted()
    result = train_model(replace(table, groups=table.labels)).result
    assert result.held_out == "recordings"
    assert "can't tell the smell from the session" in warnings_of(result)


def test_interval_is_wilsons_for_independent_rows_and_wider_for_clumped_ones():
    right = np.arange(200) >= 40
    classes = np.zeros(200, int)
    independent = accuracy_interval(right, np.arange(200), classes)
    assert independent == pytest.approx(
        binomtest(160, 200).proportion_ci(method="wilson"), abs=2e-3
    )
    low, high = accuracy_interval(right, np.arange(200) // 20, classes)
    assert low < 0.55 and high > 0.9


def test_confidence_curve_follows_the_share_that_was_right():
    rng = np.random.default_rng(0)
    margins = rng.integers(11, size=20_000) / 10
    curve = Confidence.fit(margins, rng.random(20_000) < 0.4 + 0.5 * margins).curve
    assert curve == pytest.approx(np.linspace(0.4, 0.9, 11), abs=0.04)
    assert max(Confidence.fit(np.ones(4), np.ones(4, bool)).curve) < 0.95


@pytest.mark.parametrize("classifier", ["knn", "svm"])
def test_accuracy_and_confidence_hold_on_fresh_rows(classifier):
    outcome = train_model(planted(600, 12, gap=1.8), classifier=classifier)
    model, fresh = outcome.deployed, planted(6000, 12, gap=1.8, seed=1)
    verdicts = model.classify(fresh.values[:, [fresh.names.index(n) for n in model.features]])
    right = np.array(model.labels)[verdicts.nearest] == fresh.labels
    assert outcome.result.accuracy == pytest.approx(right.mean(), abs=0.05)
    assert verdicts.unknown.mean() < 0.07
    confidence = verdicts.nearest_confidence
    for half in (confidence < confidence.mean(), confidence >= confidence.mean()):
        assert confidence[half].mean() == pytest.approx(right[half].mean(), abs=0.08)
