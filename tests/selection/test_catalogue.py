"""Every selector by name: planted features, caps, seeds and scikit-learn's interface."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.model_selection import GroupKFold, StratifiedKFold, cross_val_score, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import enose
from enose.datasets.table import sensor_of
from enose.errors import EnoseError
from enose.selection.catalogue import make_selector
from enose.selection.names import MKMDIGWO_PAPER, SELECTOR_NAMES

QUICK = {"n_wolves": 4, "n_iterations": 2, "random_state": 0}
SEARCHES = ["bgwo1", "bgwo2", "bpso", "ga", *MKMDIGWO_PAPER]
INFORMATIVE = ["S1.f0", "S0.f2", "S3.f2"]


def planted(n_rows=160):
    """Three columns each give one bit of the class, three are poor copies, and ten are noise."""
    rng = np.random.default_rng(0)
    classes = np.arange(n_rows) % 8
    names = [f"S{column % 4}.f{column // 4}" for column in range(16)]
    frame = pd.DataFrame(rng.normal(size=(n_rows, 16)), columns=names)
    frame[INFORMATIVE] = (classes[:, None] >> np.arange(3) & 1) + rng.normal(0, 0.12, (n_rows, 3))
    frame[["S0.f0", "S2.f1", "S3.f3"]] = frame[INFORMATIVE].values + rng.normal(0, 0.8, (n_rows, 3))
    return frame, classes


HILL_CLIMB = """
def search(run, n_agents, n_iterations):
    run.score(run.random_masks(n_agents), best=1)
    for _ in run.iterations(n_iterations):
        flips = run.rng.random((n_agents, run.n_features)) < 0.1
        run.score(run.best_mask ^ flips, bound=run.best_score, best=1)
"""
USING_IT = """
import sys
from enose.cli.main import main

def run(line):
    main(line.split(), standalone_mode=False)

run("compare --help")
assert not {"numba", "sklearn", "enose.selection.searches.hill_climb"} & set(sys.modules)
run("compare t.csv --selectors hill-climb --runs 1 --classifiers knn --jobs 1 --out compared")
run("train t.csv --selector hill-climb --out model")

import enose
selector = enose.make_selector("hill-climb", n_wolves=3, n_iterations=2)
assert selector.fit([[0, 1], [1, 1], [8, 0], [9, 1]], [0, 0, 1, 1]).n_evaluations_ == 9
"""


def test_a_file_dropped_among_the_searches_is_a_selector(tmp_path):
    # A copy of the package, which keeps the compiled kernels if its files keep their times.
    package = shutil.copytree(Path(enose.__file__).parent, tmp_path / "enose")
    (package / "selection/searches/hill_climb.py").write_text(HILL_CLIMB)
    frame, classes = planted(n_rows=64)
    frame.assign(label=classes % 2).to_csv(tmp_path / "t.csv", index=False)
    done = subprocess.run([sys.executable, "-c", USING_IT], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    [trial] = (tmp_path / "compared/trials.jsonl").read_text().splitlines()
    assert json.loads(trial)["selector"] == "hill-climb"
    assert INFORMATIVE[0] in enose.read_model(tmp_path / "model").deployed.features


def test_an_unknown_name_is_answered_with_the_known_ones():
    with pytest.raises(EnoseError, match=r"'argwo3'.*argwo2"):
        make_selector("argwo3")


@parametrize_with_checks(
    [
        make_selector(name, **QUICK)
        for name in ("mkmdigwo", "mrmr-cuckoo", "ga", "mrmr", "mkmd", "svm-rfe", "all")
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("fitness", ["knn", "svm"])
@pytest.mark.parametrize("name", [*SEARCHES, "mrmr", "mkmd", "svm-rfe-linear", "svm-rfe-gaussian"])
def test_each_finds_the_planted_features(name, fitness):
    options = {"fitness": fitness, "cv": 3, "n_wolves": 20, "n_iterations": 25, "random_state": 0}
    kept = set(make_selector(name, **options).fit(*planted()).get_feature_names_out())
    assert kept >= set(INFORMATIVE)
    assert len(kept) <= (13 if name.startswith("bgwo") else 5)  # bGWO is slow to let a feature go


@pytest.mark.parametrize("name", SELECTOR_NAMES)
def test_each_honours_the_caps(name):
    frame, classes = planted()
    for max_features, max_sensors in ((2, None), (None, 1), (3, 2)):
        selector = make_selector(name, max_features=max_features, max_sensors=max_sensors, **QUICK)
        kept = selector.set_params(cv=2).fit(frame, classes).get_feature_names_out()
        assert 1 <= len(kept) <= (max_features or 16)
        assert len(set(map(sensor_of, kept))) <= (max_sensors or 4)


@pytest.mark.parametrize("name", SEARCHES)
def test_a_seed_fixes_the_result_at_any_thread_count(name):
    rng = np.random.default_rng(0)
    values, classes = rng.normal(size=(60, 30)), np.arange(60) % 2

    def outcome(seed, n_jobs):
        selector = make_selector(name, n_wolves=6, n_iterations=8, random_state=seed, n_jobs=n_jobs)
        return selector.fit(values, classes).support_.tolist(), selector.convergence_.tolist()

    first = outcome(0, 1)
    assert first == outcome(0, 2)
    assert any(outcome(seed, 1) != first for seed in range(1, 5))


def test_all_keeps_everything_and_filters_ignore_the_options_of_searches():
    selector = make_selector("all", polish=True, **QUICK).fit(*planted())
    assert selector.support_.all()
    assert make_selector("forward", polish=True, **QUICK).polish


def test_a_filter_keeps_the_best_start_of_its_ranking():
    frame, classes = planted()
    frame += np.random.default_rng(1).normal(0, 0.3, frame.shape)
    selector = make_selector("mrmr", cv=4).fit(frame, classes)
    ranked = scale(frame)[:, selector.ranking_]
    fitness = [
        0.99 * (1 - cross_val_score(KNeighborsClassifier(), ranked[:, :n], classes, cv=4).mean())
        + 0.01 * n / 16
        for n in range(1, 17)
    ]
    assert selector.fitness_ == pytest.approx(min(fitness))
    assert set(selector.get_support(True)) == set(selector.ranking_[: np.argmin(fitness) + 1])


@pytest.mark.parametrize("name", ["mkmdigwo", "mrmr-ga"])
def test_the_grid_search_mends_poor_svm_settings(name):
    frame, classes = planted()
    frame += np.random.default_rng(1).normal(0, 0.3, frame.shape)
    folds = StratifiedKFold(4)
    poor = make_selector(name, gamma=500.0, cv=folds, grid_search=False, **QUICK)
    tuned = make_selector(name, gamma=500.0, cv=folds, **QUICK).fit(frame, classes)
    machine = SVC(C=tuned.C_, gamma=tuned.gamma_ or "auto")
    accuracy = cross_val_score(machine, scale(frame)[:, tuned.support_], classes, cv=folds).mean()
    assert tuned.fitness_ == pytest.approx(1 - accuracy, abs=0.01)
    assert tuned.fitness_ < poor.fit(frame, classes).fitness_ - 0.2


def test_mkmdigwo_finds_planted_features_among_thousands():
    frame, classes = planted()
    values = np.hstack([np.random.default_rng(1).normal(size=(160, 2000)), frame[INFORMATIVE]])
    selector = make_selector("mkmdigwo", fitness="knn", cv=3, random_state=0).fit(values, classes)
    assert selector.support_[-3:].all()
    assert selector.support_.sum() <= 6


@pytest.mark.parametrize("name", ["mkmdigwo", "bpso", "svm-rfe"])
def test_a_time_limit_returns_the_best_so_far(name):
    selector = make_selector(name, time_limit_s=0, random_state=0).fit(*planted())
    assert selector.interrupted_ and selector.support_.any()


def test_mkmdigwo_in_a_pipeline_holds_out_the_groups():
    # One column names each group's class by rote, and fails on a group that it has not seen.
    rng = np.random.default_rng(0)
    groups = np.arange(240) // 6
    classes = groups % 2
    frame = pd.DataFrame({"rote": groups + 0.0, "true": classes + rng.normal(0, 0.4, 240)})
    selector = make_selector("mkmdigwo", fitness="knn", n_candidates=2, random_state=0)
    assert "rote" in selector.fit(frame, classes).get_feature_names_out()
    with sklearn.config_context(enable_metadata_routing=True):
        pipelines = cross_validate(
            make_pipeline(selector, KNeighborsClassifier()),
            frame,
            classes,
            cv=GroupKFold(2, shuffle=True, random_state=0),
            params={"groups": groups},
            return_estimator=True,
        )["estimator"]
    assert all("true" in pipeline[0].get_feature_names_out() for pipeline in pipelines)
