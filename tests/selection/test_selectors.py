import _thread
import itertools
import threading

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.model_selection import GroupKFold, cross_val_score, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

from enose.errors import EnoseError
from enose.selection import fitness as fitness_module
from enose.selection.base import standardise
from enose.selection.fitness import KnnFitness
from enose.selection.selectors import ARGWOSelector, ForwardSelector, SwarmSelector

SEARCHES = {
    "argwo1": (ARGWOSelector, {"transform_approach": 1, "polish": False}),
    "argwo2": (ARGWOSelector, {"polish": False}),
    "gwo1": (ARGWOSelector, {"transform_approach": 1, "restart": False, "polish": False}),
    "gwo2": (ARGWOSelector, {"restart": False, "polish": False}),
    "polished": (ARGWOSelector, {}),
    "forward": (ForwardSelector, {}),
    "random": (SwarmSelector, {"search": "random"}),
}


def make(name, **options):
    kind, fixed = SEARCHES[name]
    return kind(**{"random_state": 0} | fixed | options)


def planted(n_rows=160, n_noise=14):
    """Columns 0 to 2 each give one bit of the class, 3 to 5 are poor copies, the rest is noise."""
    rng = np.random.default_rng(0)
    classes = np.arange(n_rows) % 8
    informative = (classes[:, None] >> np.arange(3) & 1) + rng.normal(0, 0.05, (n_rows, 3))
    redundant = informative + rng.normal(0, 0.8, (n_rows, 3))
    return np.hstack([informative, redundant, rng.normal(size=(n_rows, n_noise))]), classes


def as_frame(values):
    names = [f"S{i % 5}.f{i // 5}" for i in range(values.shape[1])]
    return pd.DataFrame(values, columns=names)


@parametrize_with_checks([ARGWOSelector(n_wolves=4, n_iterations=2), ForwardSelector()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("fitness", ["knn", "svm"])
@pytest.mark.parametrize("name", SEARCHES)
def test_each_search_finds_the_planted_features(name, fitness):
    support = make(name, fitness=fitness, cv=3).fit(*planted(n_noise=8)).get_support()
    assert support[:3].all()
    assert support[6:].sum() <= 4


@pytest.mark.parametrize("n_noise", [122, 3000])
def test_the_polish_leaves_only_the_planted_features(n_noise):
    selector = make("polished").fit(*planted(n_noise=n_noise))
    assert selector.get_support(indices=True).tolist() == [0, 1, 2]


def test_no_single_move_improves_a_polished_mask():
    values, classes = planted()
    values += np.random.default_rng(1).normal(0, 0.4, values.shape)
    splits = [(np.arange(100), np.arange(100, 160))]
    selector = make("polished", cv=splits, n_wolves=3, n_iterations=1).fit(values, classes)
    mask, flips = selector.support_, np.eye(20, dtype=bool)
    swaps = [mask ^ old ^ new for old, new in itertools.product(flips[mask], flips[~mask])]
    scores = KnnFitness(scale(values), classes, splits).scores([*(mask ^ flips), *swaps])
    assert selector.fitness_ <= scores.min()
    assert selector.fitness_ < selector.convergence_[-1]


def test_fitness_is_what_scikit_learn_gives_the_mask():
    values, classes = planted()
    values += np.random.default_rng(1).normal(0, 0.4, values.shape)
    selector = make("argwo2", cv=4).fit(values, classes)
    kept = scale(values)[:, selector.support_]
    error = 1 - cross_val_score(KNeighborsClassifier(), kept, classes, cv=4).mean()
    assert selector.fitness_ == pytest.approx(0.99 * error + 0.01 * selector.support_.mean())
    assert (selector.n_evaluations_, len(selector.convergence_)) == (40 * 31, 30)
    assert (np.diff(selector.convergence_) <= 0).all()
    assert selector.convergence_[-1] == selector.fitness_
    assert not selector.interrupted_


@pytest.mark.parametrize("fitness", ["knn", "svm"])
def test_a_seed_gives_one_result_at_any_thread_count(fitness, monkeypatch):
    monkeypatch.setattr(fitness_module, "_STEPS_WORTH_A_THREAD", 0)
    rng = np.random.default_rng(0)
    values, classes = rng.normal(size=(200, 30)), rng.integers(3, size=200)
    options = {"fitness": fitness, "n_iterations": 5, "polish_evaluations": 200, "cv": 3}

    def outcome(seed, n_jobs):
        selector = make("polished", random_state=seed, n_jobs=n_jobs, **options)
        selector.fit(values, classes)
        return selector.support_.tolist(), selector.convergence_.tolist(), selector.fitness_

    assert outcome(0, 1) == outcome(0, 2) == outcome(0, 5) != outcome(1, 1)


@pytest.mark.parametrize("name", SEARCHES)
def test_every_mask_scored_is_within_the_caps(name, monkeypatch):
    scored = []
    scores = KnnFitness.scores

    def recording(self, masks, *arguments, **options):
        scored.extend(masks.copy())
        return scores(self, masks, *arguments, **options)

    monkeypatch.setattr(KnnFitness, "scores", recording)
    values, classes = planted(n_noise=122)
    make(name, max_features=5, max_sensors=2).fit(as_frame(values), classes)
    assert {mask.sum() for mask in scored} <= {1, 2, 3, 4, 5}
    assert max(len(set(np.flatnonzero(mask) % 5)) for mask in scored) == 2


def test_max_sensors_keeps_the_sensors_that_matter():
    values, classes = planted(n_noise=34)
    selector = make("polished", max_sensors=3, sensors=np.arange(40) % 10).fit(values, classes)
    assert selector.get_support(indices=True).tolist() == [0, 1, 2]


@pytest.mark.parametrize("name", SEARCHES)
@pytest.mark.parametrize("n_features", [1, 3])
def test_something_is_kept_even_when_nothing_helps(name, n_features):
    selector = make(name).fit(np.ones((12, n_features)), [0] * 9 + [1] * 3)
    assert selector.support_.sum() == 1


def test_groups_keep_out_a_feature_that_only_tells_the_day():
    rng = np.random.default_rng(0)
    days = np.repeat(np.arange(12), 15)
    classes = days % 2
    values = np.column_stack([days + rng.normal(0, 0.01, 180), classes + rng.normal(0, 0.4, 180)])
    assert make("polished").fit(values, classes).support_.tolist() == [True, False]
    for cv in (None, 4, GroupKFold(4)):
        selector = make("polished", cv=cv).fit(values, classes, groups=days.astype(str))
        assert selector.support_.tolist() == [False, True]


def test_a_rare_class_keeps_its_feature():
    rng = np.random.default_rng(0)
    classes = np.repeat([0, 1, 2], [600, 600, 6])
    values = np.column_stack([classes == 1, classes == 2]) + rng.normal(0, 0.05, (1206, 2))
    groups = np.where(classes == 2, 0, np.arange(1206) % 5)
    assert make("polished", max_queries=90).fit(values, classes, groups).support_.all()


def test_two_rows_a_class_are_enough():
    values, classes = planted(n_rows=16, n_noise=2)
    selector = make("polished").fit(values, classes)
    assert selector.fitness_ < 0.01


def test_a_pipeline_passes_groups_and_keeps_names():
    values, classes = planted()
    frame, groups = as_frame(values), np.arange(160) // 32
    steps = [("select", make("polished", cv=GroupKFold(3))), ("knn", KNeighborsClassifier())]
    pipeline = Pipeline(steps).set_output(transform="pandas")
    pipeline.fit(frame, classes, select__groups=groups)
    assert list(pipeline["knn"].feature_names_in_) == ["S0.f0", "S1.f0", "S2.f0"]
    with sklearn.config_context(enable_metadata_routing=True):
        outer = cross_validate(
            pipeline, frame, classes, cv=GroupKFold(5), params={"groups": groups}
        )
    assert outer["test_score"].min() > 0.95


@pytest.mark.parametrize("fitness", ["knn", "svm"])
def test_a_time_limit_returns_the_best_so_far(fitness):
    selector = make("polished", fitness=fitness, n_iterations=10**9, time_limit_s=0.01)
    selector.fit(*planted())
    assert selector.interrupted_
    assert selector.support_.any()
    assert selector.fitness_ < 1


def test_ctrl_c_inside_a_batch_returns_the_best_so_far(monkeypatch):
    monkeypatch.setattr(fitness_module, "_STEPS_WORTH_A_THREAD", 0)
    kernel, batches = fitness_module.race_knn, []

    def interrupted_in_third_batch(race, *rest):
        kernel(race, *rest)
        batches.append(race.scores.min())
        if len(batches) == 3:
            _thread.interrupt_main()
            while not race.stop[0]:
                threading.Event().wait(0.01)

    monkeypatch.setattr(fitness_module, "race_knn", interrupted_in_third_batch)
    selector = make("polished", n_jobs=1).fit(*planted())
    assert selector.interrupted_
    assert len(batches) == 3
    assert selector.fitness_ == min(batches)


def test_scaling_ignores_units_and_flat_columns():
    column = np.random.default_rng(0).normal(size=50)
    scaled = standardise(np.column_stack([column * 1e200, column * 1e-200, np.full(50, 0.1)]))
    assert scaled == pytest.approx(np.column_stack([scale(column), scale(column), np.zeros(50)]))


@pytest.mark.parametrize(
    "options",
    [
        {"n_wolves": 0},
        {"n_iterations": 2.5},
        {"max_features": 0},
        {"max_sensors": 2},
        {"sensors": ["a"], "max_sensors": 1},
        {"transform_approach": 3},
        {"fitness": "tree"},
        {"error_weight": 2},
        {"time_limit_s": -1},
        {"random_state": -1},
        {"cv": [([0, 1], [999])]},
    ],
)
def test_a_bad_parameter_is_named(options):
    with pytest.raises(EnoseError, match=next(iter(options))):
        make("polished", **options).fit(*planted())


@pytest.mark.parametrize(
    ("classes", "groups", "message"),
    [
        ([0, 0, 0], None, "one class"),
        ([0, 1, 2], None, "two or more rows"),
        ([0, 1, 1], [1, 2], "groups"),
        ([0, 1, 1], ["a", None, "b"], "groups"),
    ],
)
def test_data_that_cannot_be_scored_is_refused(classes, groups, message):
    with pytest.raises(EnoseError, match=message):
        make("polished").fit(np.eye(3), classes, groups)
