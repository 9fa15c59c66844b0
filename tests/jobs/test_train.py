import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import enose as api
from enose.datasets.table_file import write_table
from support.models import sniffs
from support.tables import planted


@pytest.fixture
def table_file(tmp_path):
    path = tmp_path / "données d'été" / "table 1.csv"
    write_table(planted(groups=4), path)
    return path


@pytest.mark.parametrize("classifier", ["knn", "svm"])
def test_a_table_becomes_a_model_that_every_engine_agrees_on(enose, table_file, classifier):
    out = table_file.with_name("modèle 1")
    facts = json.loads(
        enose("train", table_file, "--out", out, "--classifier", classifier, "--json").stdout
    )
    assert facts["classifier"] == classifier
    assert min(facts["accuracy"], facts["balanced_accuracy"]) > 0.95
    assert {"s0", "s1", "s2"} <= set(facts["sensors"])
    assert json.loads(enose("info", out, "--json").stdout) == facts
    for engine in ("host", "onnx", "device"):
        result = enose("predict", out, table_file, "--engine", engine, "--no-unknown", "--json")
        assert json.loads(result.stdout)["labels"] == planted().labels.tolist()


def test_a_dataframe_and_its_file_give_the_same_model(table_file, tmp_path):
    frame = pd.read_csv(table_file)
    from_file = api.train(table_file, tmp_path / "a", seed=3)
    from_frame = api.train(
        frame.rename(columns={"label": "gas"}), tmp_path / "b", label_column="gas", seed=3
    )
    assert from_frame["model_id"] == from_file["model_id"]


def test_a_model_is_replaced_only_when_asked(enose, table_file, tmp_path):
    out = tmp_path / "model"
    first = api.train(table_file, out)["model_id"]
    again = ("train", table_file, "--out", out, "--max-features", 2)
    assert "--force" in enose(*again, status=2).stderr
    assert api.info(out)["model_id"] == first
    enose(*again, "--force")
    assert api.info(out)["model_id"] != first


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        (np.arange(0, 120, 3), (), "only one class"),
        (np.arange(3), (), "one recording a class"),
        (np.arange(120), ("--max-seconds", 5), "need recordings"),
        (np.arange(120), ("--board", "nonesuch"), "nonesuch"),
        (np.arange(120), ("--max-features", 0), "--max-features"),
    ],
)
def test_mistakes_name_their_cause_and_write_nothing(enose, tmp_path, rows, options, cause):
    write_table(planted().rows(rows), tmp_path / "table.csv")
    result = enose("train", tmp_path / "table.csv", "--out", tmp_path / "model", *options, status=2)
    assert cause in result.stderr
    assert not (tmp_path / "model").exists()


def test_the_report_is_whole_self_contained_and_keeps_text_as_text(tmp_path):
    dataset = sniffs()
    odd = {"coffee": "<b>=1+1", "tea": r"$\tea$"}
    recordings = [
        replace(r, label=odd.get(r.label, r.label), group=f"<i>{n % 2}")
        for n, r in enumerate(dataset.recordings)
    ]
    facts = api.train(replace(dataset, recordings=tuple(recordings)), tmp_path / "model")
    page = (tmp_path / "model" / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;=1+1" in page and "<b>" not in page and "<i>" not in page
    assert page.count("<img") == page.count('src="data:') == 4
    assert "://" not in page and "href=" not in page
    parts = (
        "% wrong on",
        "Confusion",
        "by group",
        "random forest",
        "Score plot",
        "Selected",
        "Folds that chose it",
        "Convergence",
        "Trade-offs",
        "Diagnostics",
        f"enose {facts['enose_version']}, seed 0",
        "On the board",
        "Agreement",
    )
    places = [page.index(part) for part in parts]
    assert places == sorted(places)
    assert facts["tradeoffs"]["features"][-1]["count"] == len(facts["features"])


def test_a_baseline_that_gives_the_class_away_is_pointed_out(tmp_path):
    dataset = sniffs(repeats=10)
    fair = api.train(dataset, tmp_path / "fair")
    gains = {"coffee": 3.0, "tea": 9.0}
    recordings = [replace(r, values=r.values * gains.get(r.label, 1)) for r in dataset.recordings]
    leaky = api.train(replace(dataset, recordings=tuple(recordings)), tmp_path / "leaky")
    assert fair["baseline_accuracy"] < 0.6 < 0.9 < leaky["baseline_accuracy"]
    assert "may be the session" in (tmp_path / "leaky" / "report.html").read_text(encoding="utf-8")


def test_kitchen_smells_are_scored_on_an_unseen_location(real_data, tmp_path):
    options = {"label": r"([^/\\]+?)\.\d+\.csv", "group": r"^([^/\\]+)"}
    api.import_files([real_data / "kitchen_smells"], tmp_path / "data", **options)
    facts = api.train(tmp_path / "data", tmp_path / "model")
    assert facts["held_out"] == "groups"
    assert facts["chance"] < facts["accuracy"] < 0.7  # shuffled: 0.77


def test_the_headline_is_what_predict_shows_on_new_rows(enose, tmp_path):
    def noisy(table):
        table.values[::4] *= 12
        return table

    summary = api.train(
        noisy(planted(1200, gap=2, groups=6)), tmp_path / "model", unknown_share=0.2
    )
    shown, later = summary["shown"], noisy(planted(6000, gap=2, seed=1))
    labels = np.array(api.predict(tmp_path / "model", later).labels)
    right, unknown = np.mean(labels == later.labels), np.mean(labels == "unknown")
    assert sum(shown.values()) == pytest.approx(1) and shown["right"] < summary["accuracy"]
    assert list(shown.values()) == pytest.approx([right, unknown, 1 - right - unknown], abs=0.06)
    counts = np.array(summary["confusion"]["counts"])
    assert [counts.trace() / 1200, counts[:, -1].sum() / 1200] == [shown["right"], shown["unknown"]]
    assert enose("info", tmp_path / "model").stdout.split()[5] == f"{shown['right']:.1%}"


def test_a_model_no_better_than_chance_is_not_sent_to_a_board(enose, tmp_path):
    dataset = sniffs(repeats=12)
    alike = [each for each in dataset.recordings if each.label == "tea"]
    recordings = [replace(r, label=label) for r in alike for label in "ab"]
    noise = np.random.default_rng(0).normal(0, 50, (24, 80, 3))
    noisy = tuple(replace(r, values=r.values + n) for r, n in zip(recordings, noise, strict=True))
    assert api.train(replace(dataset, recordings=noisy), tmp_path / "m")["no_better_than_chance"]
    assert "flash" not in enose("info", tmp_path / "m").stderr


def test_one_named_group_does_not_make_a_group_of_every_other_recording(tmp_path):
    dataset = sniffs()
    recordings = [replace(each, group=None) for each in dataset.recordings]
    recordings[0] = replace(recordings[0], group="tuesday")
    summary = api.train(replace(dataset, recordings=tuple(recordings)), tmp_path / "model")
    assert (summary["held_out"], summary["groups"]) == ("recordings", 2)


def test_sniffs_of_many_channels_are_trained(tmp_path):
    dataset, rng = sniffs(4), np.random.default_rng(0)
    wide = (
        replace(r, values=np.tile(r.values, 10) + rng.normal(0, 20, (80, 30)))
        for r in dataset.recordings
    )
    dataset = replace(dataset, channels=tuple(f"s{n}" for n in range(30)), recordings=tuple(wide))
    summary = api.train(dataset, tmp_path / "model")
    assert summary["accuracy"] > 0.9 and summary["baseline_accuracy"] < 0.8


@pytest.mark.filterwarnings("error")
def test_a_rare_class_does_not_cost_the_report_its_peers(tmp_path):
    table = planted()
    rare = np.flatnonzero(table.labels == table.labels[0])[2:]
    summary = api.train(table.rows(np.delete(np.arange(120), rare)), tmp_path / "model")
    assert summary["peers"].keys() == {"shrinkage LDA", "random forest"}
    assert min(summary["peers"].values()) > 0.8


def test_a_model_records_what_made_it_and_its_peers(tmp_path):
    table = planted(gap=2, groups=4)
    summary = api.train(table, tmp_path / "a", seed=2, max_features=5)
    assert (summary["options"]["seed"], summary["options"]["max_features"]) == (2, 5)
    assert summary["times_chosen"]["s0.f0"] == summary["folds"] == 4
    peer = make_pipeline(
        StandardScaler(), LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")
    )
    scores = cross_val_score(
        peer, table.values, table.labels, groups=table.groups, cv=GroupKFold(4)
    )
    assert summary["peers"]["shrinkage LDA"] == pytest.approx(scores.mean(), abs=0.01)
    assert api.train(table, tmp_path / "b")["data_sha256"] == summary["data_sha256"]
    table.values[3, 3] += 0.01
    assert api.train(table, tmp_path / "c")["data_sha256"] != summary["data_sha256"]
