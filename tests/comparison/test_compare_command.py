"""`enose compare` as a user runs it: its output, resuming, and spreading the trials."""

import json
import shutil
import sys
from pathlib import Path

import filelock
import numpy as np
import pandas as pd
import pytest

from enose.evaluation.comparison import experiment, journal, spreading, trial
from enose.selection.search import Run

QUICK = ["--selectors", "argwo2,ga,mrmr", "--runs", 3, "--wolves", 5, "--iterations", 3]
QUICK += ["--classifiers", "knn,svm", "--jobs", 1]
JOURNALS = Path(__file__).with_name("journal_v1")  # release 0.2.0 wrote them: never make them again


@pytest.fixture
def compare(enose, tmp_path, monkeypatch):
    """Runs a small comparison in an empty folder. Later options override the usual ones."""
    monkeypatch.chdir(tmp_path)
    classes = np.arange(60) % 3
    values = np.random.default_rng(0).normal(size=(60, 6)) + classes[:, None] * [2, 1, 0, 0, 0, 0]
    names = ["=A<script>.x", "B.x", "B.y", "C.x", "C.y", "é.z"]
    pd.DataFrame(values, columns=names).assign(label=classes).to_csv("my data.csv", index=False)
    return lambda *options, **how: enose("compare", "my data.csv", *QUICK, *options, **how)


@pytest.fixture
def trials_run(monkeypatch):
    keys, run_trial = [], experiment.run_trial
    monkeypatch.setattr(experiment, "run_trial", lambda *a: keys.append(a[2:5]) or run_trial(*a))
    return keys


def figures(result):
    """The JSON's rows and tests, without the times."""
    fields = json.loads(result.stdout)
    for row in fields["rows"]:
        del row["time_s"], row["best_run"]["time_s"]
    return fields["rows"], fields["wilcoxon"]


def test_json_csv_and_page_agree(compare):
    fields = json.loads(compare("--json", "--classifiers", "knn,svm,forest").stdout)
    assert [row["selector"] for row in fields["rows"]] == ["argwo2", "ga", "mrmr"]
    assert all(0.5 < row["accuracy"] <= 1 <= row["n_features"] <= 6 for row in fields["rows"])
    assert (fields["protocol"], len(fields["wilcoxon"])) == ("held-out", 3)

    page = Path(fields["report"])
    results, runs = (pd.read_csv(page.with_name(name)) for name in ("results.csv", "runs.csv"))
    forest = [row["accuracy_forest"] for row in fields["rows"]]
    assert results["accuracy_forest"].tolist() == pytest.approx(forest)
    assert runs.groupby("selector")["accuracy_forest"].mean().tolist() == pytest.approx(forest)
    html = page.read_text(encoding="utf-8")
    assert f"{forest[0]:.2%}" in html and html.count("data:image/svg+xml") == 2
    assert "=A&lt;script&gt;.x" in html and "<script" not in html and "http" not in html


def test_the_paper_protocol_is_labelled_everywhere(compare, trials_run):
    assert "OPTIMISTIC" in compare("--protocol", "paper", "--out", "out").stdout
    for name in ("report.html", "results.csv", "runs.csv", "wilcoxon.csv"):
        assert "optimistic" in Path("out", name).read_text(encoding="utf-8").lower()
    assert [key for key in trials_run if key[0] == "mrmr"] == [("mrmr", 0, 0)]


def test_one_run_of_one_filter(compare):
    result = compare("--selectors", "All", "--runs", 1, "--max-sensors", 2)
    assert "Held out" in result.stdout and "Wilcoxon" not in result.stdout


def test_ctrl_c_in_a_search_loses_only_that_trial(compare, trials_run, monkeypatch):
    iterations = Run.iterations

    def interrupted(run, count):
        if len(trials_run) == 5:
            raise KeyboardInterrupt
        return iterations(run, count)

    with monkeypatch.context() as patch:
        patch.setattr(Run, "iterations", interrupted)
        compare(status=1)
    [trials] = Path().glob("comparison-*/trials.jsonl")
    trials.write_bytes(trials.read_bytes()[:-20])  # and the power went during the fourth
    trials_run.clear()

    resumed = compare("--json")
    assert len(trials_run) == 9 - 3
    assert figures(resumed) == figures(compare("--json")) and len(trials_run) == 6
    assert figures(resumed) == figures(compare("--json", "--out", "in one go"))


def test_more_runs_and_selectors_add_to_a_folder(compare, trials_run):
    before, _ = figures(compare("--json", "--out", "out"))
    after, _ = figures(compare("--json", "--out", "out", "--selectors", "all,ga"))
    assert after[1] == before[1] and len(trials_run) == 9 + 3
    compare("--out", "out", "--runs", 4)
    assert len(trials_run) == 9 + 3 + 3


def test_a_journal_of_version_1_resumes_in_a_later_release(compare, enose, trials_run, monkeypatch):
    folder = shutil.copytree(JOURNALS / "of_table", Path("comparison-e97576ae"))
    monkeypatch.setattr(journal, "RELEASE", "9.0")
    trials, table = folder / "trials.jsonl", folder / "table.csv"
    trials.write_text("".join(trials.read_text().splitlines(keepends=True)[:-1]))
    command = ("compare", table, *QUICK, "--runs", 2, "--classifiers", "knn", "--json")
    resumed = enose(*command)
    assert len(trials_run) == 1
    assert figures(resumed) == figures(enose(*command, "--out", "afresh"))


def test_a_journal_of_version_1_still_matches_its_recordings(trials_run, tmp_path):
    folder = shutil.copytree(JOURNALS / "of_dataset", tmp_path / "out")
    dataset = Path(__file__).parents[1] / "formats/v1/dataset"
    experiment.compare(dataset, ["all"], 2, out=folder, classifiers=["knn"], n_jobs=1)
    assert trials_run == [("all", 1, 0)]


def test_only_the_trials_of_trains_default_are_run_again_by_another_release(
    compare, trials_run, monkeypatch
):
    options = ("--selectors", "ga,argwo", "--runs", 2, "--out", "out")
    assert "argwo is the whole model that `enose train` fits" in compare(*options).stdout
    compare(*options)
    for module in (journal, trial):
        monkeypatch.setattr(module, "RELEASE", "9.0")
    compare(*options)
    assert trials_run[4:] == [("argwo", 0, 0), ("argwo", 1, 0)]


def test_another_comparison_is_not_overwritten_or_mixed_in(compare):
    first = figures(compare("--json", "--out", "out"))
    assert "seed was 0" in compare("--out", "out", "--seed", 1, status=2).stderr
    pd.read_csv("my data.csv").iloc[3:].to_csv("my data.csv", index=False)
    assert "data was different" in compare("--out", "out", status=2).stderr
    assert figures(compare("--json", "--out", "out", "--force")) != first


def test_folders_that_cannot_be_resumed(compare):
    assert "not a comparison" in compare("--out", ".", "--force", status=2).stderr
    assert "not a comparison" in compare("--out", "my data.csv", status=2).stderr
    compare("--out", "out", "--runs", 1)
    with filelock.FileLock("out/.lock"):
        assert "Another comparison" in compare("--out", "out", status=2).stderr
    for header, message in (('{"version": 2}', "Upgrade"), ("{", "damaged"), ("{}", "damaged")):
        Path("out/comparison.json").write_text(header)
        assert message in compare("--out", "out", status=2).stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--selectors", "argwo3"], "argwo2"),
        (["--selectors", ","], "at least one"),
        (["--classifiers", "tree"], "classifiers"),
        (["--split", "group"], "--group-column"),
        (["--runs", 10**9], "at most"),
    ],
)
def test_mistakes_are_named_and_leave_nothing(compare, options, message):
    assert message in compare(*options, status=2).stderr
    assert not list(Path().glob("comparison-*"))


def test_processes_and_a_dask_cluster_give_the_same_results(compare, monkeypatch):
    distributed = pytest.importorskip("distributed")
    folds = ("--json", "--folds", 2, "--runs", 2)
    alone = figures(compare(*folds, "--out", "alone"))
    assert figures(compare(*folds, "--out", "processes", "--jobs", 2)) == alone

    with distributed.LocalCluster(
        n_workers=0,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    ) as cluster:
        on_dask = (*folds, "--out", "dask", "--scheduler", cluster.scheduler_address)
        with monkeypatch.context() as patch:
            patch.setattr(spreading, "WORKER_TIMEOUT_S", 0.2)
            assert "no workers" in compare(*on_dask, status=2).stderr
        cluster.scale(2)
        assert figures(compare(*on_dask)) == alone
        assert cluster.scheduler.n_tasks >= 12


def test_a_scheduler_without_dask_installed(compare, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "`dask` extra" in compare("--scheduler", "inproc://none", status=2).stderr


def test_argwo2_reaches_the_papers_figure_on_wine(enose, real_data, tmp_path):
    enose("import", real_data / "wine", "--preset", "wine", "--out", tmp_path / "wine")
    comparison = experiment.compare(
        tmp_path / "wine", ["argwo2", "all"], protocol="paper", classifiers=["knn"], n_jobs=1
    )
    argwo2, everything = comparison.rows
    assert everything["n_features"] == 96
    assert argwo2["best_run"]["accuracy"] >= 0.945
