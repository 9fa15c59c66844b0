import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from enose.backends import micropython as device
from enose.backends.agreement import export_model
from enose.datasets.recording import Dataset
from enose.datasets.writer import DatasetWriter
from enose.errors import EnoseError
from enose.features.extraction import extract_features
from enose.features.plan import plan_for
from enose.jobs.describing import describe_model
from enose.jobs.prediction import predict
from enose.model.folder import read_model
from enose.model.onnx import stages as onnx_stages
from enose.model.pipeline import deploy
from support.models import blobs, fit, sniffs

ENGINES = ("host", "onnx", "device")
NAMES = ["MQ-3.log_max_response", "v1.2 ü.integral", "v1.2 ü.ema_fall_10"]


def export(path, dataset, names=NAMES, **options):
    plan = plan_for(dataset)
    table = extract_features(dataset, plan, names)
    deployed = deploy(fit(table.values, table.labels, names=names, unknown_distance=1.0), plan)
    details = {"accuracy": np.float64(0.5)}
    export_model(path, deployed, table.values, details, {"report.html": b"<p>"}, **options)
    return path


def store(path, dataset):
    with DatasetWriter(path, dataset.channels) as writer:
        for recording in dataset.recordings:
            writer.add(recording)
    return path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def model(tmp_path):
    return export(tmp_path / "mön model", sniffs())


def test_a_folder_reads_back_and_is_the_same_each_time(model, tmp_path):
    facts = describe_model(model)
    assert facts["accuracy"] == 0.5
    assert (facts["features"], facts["sensors"]) == (NAMES, ["MQ-3", "v1.2 ü"])
    assert facts["agreement"]["onnx"] == facts["agreement"]["device"] == facts["agreement"]["rows"]
    assert pd.read_csv(model / "features.csv")["feature"].tolist() == NAMES
    assert contents(export(tmp_path / "again", sniffs())) == contents(model)


def test_nothing_is_replaced_unasked(model, tmp_path):
    (model / "notes.txt").write_bytes(b"mine")
    before = contents(model)
    with pytest.raises(EnoseError, match="force=True"):
        export(model, sniffs(seed=1))
    assert contents(model) == before
    after = contents(export(model, sniffs(seed=1), force=True))
    assert after["notes.txt"] == b"mine" and after["model.bin"] != before["model.bin"]
    for not_a_model in tmp_path, model / "notes.txt":
        with pytest.raises(EnoseError, match="is not a model"):
            export(not_a_model, sniffs(), force=True)
    assert list(tmp_path.iterdir()) == [model]


@pytest.mark.parametrize("stop_at", [0, 1])
def test_an_interrupted_export_leaves_the_old_model(model, tmp_path, monkeypatch, stop_at):
    before, rename, calls = contents(model), Path.rename, iter(range(9))

    def interrupted(path, target):
        if next(calls) == stop_at:
            raise KeyboardInterrupt
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        export(model, sniffs(seed=1), force=True)
    assert contents(model) == before and list(tmp_path.iterdir()) == [model]


@pytest.mark.parametrize(("module", "step"), [(onnx_stages, "build_onnx"), (device, "answers")])
def test_a_model_whose_engines_differ_is_not_written(tmp_path, monkeypatch, module, step):
    values, labels = blobs()
    other, real = deploy(fit(values, labels[::-1])), getattr(module, step)
    monkeypatch.setattr(module, step, lambda deployed, *rest: real(other, *rest))
    with pytest.raises(EnoseError, match="do not agree"):
        export_model(tmp_path / "model", deploy(fit(values, labels)), values, {}, {})
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("model.bin", lambda data: data[:-9], r"model\.bin.*damaged"),
        ("model.bin", lambda data: data[:4] + b"\4" + data[5:], "newer version 4: upgrade"),
        ("model.json", lambda data: data[:200], r"model\.json is damaged"),
        ("model.json", lambda data: b"", r"model\.json is damaged"),
        ("model.json", lambda data: b'{"version": 4}', "version 4, newer.*Upgrade"),
        ("model.json", lambda data: data.replace(b".integral", b".t90"), "do not match"),
        ("model.onnx", lambda data: data[:-9], r"model\.onnx is cut short"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(model, name, spoil, message):
    (model / name).write_bytes(spoil((model / name).read_bytes()))
    with pytest.raises(EnoseError, match=message):
        predict(model, sniffs(1), "onnx")


def test_a_manifest_saved_on_windows_still_reads(model):
    manifest = model / "model.json"
    manifest.write_bytes(b"\xef\xbb\xbf" + manifest.read_bytes().replace(b"\n", b"\r\n"))
    assert list(read_model(model).deployed.features) == NAMES


@pytest.mark.parametrize("engine", ENGINES)
def test_predict_on_recordings(model, engine):
    dataset = sniffs(1, seed=2)
    coffee, tea, cafe = dataset.recordings
    strong = replace(tea, values=20_000 + 3 * (tea.values - 20_000))
    short = replace(cafe, time_s=cafe.time_s[:20], phase=cafe.phase[:20], values=cafe.values[:20])
    # In another order, and without the channel that the model does not use.
    recordings = [replace(of, values=of.values[:, [1, 0]]) for of in (coffee, cafe, strong, short)]
    dataset = Dataset(("v1.2 ü", "MQ-3"), tuple(recordings))
    found = predict(model, dataset, engine)
    assert found.labels == ["coffee", "café ☕", "unknown", "unknown"]
    assert found.nearest == ["coffee", "café ☕", "tea", None]
    named = predict(model, dataset, engine, no_unknown=True)
    assert named.labels == ["coffee", "café ☕", "tea", "unknown"]
    with pytest.raises(EnoseError, match="lacks the model's channel 'MQ-3'"):
        predict(model, replace(dataset, channels=("v1.2 ü", "MQ-4")), engine)
    with pytest.raises(EnoseError, match="exposure phase"):
        predict(model, sniffs(1, stream=True), engine)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_stream_gets_the_vote_of_its_windows(tmp_path, engine):
    model = export(tmp_path / "model", sniffs(stream=True), ["MQ-3.mean", "TGS.log_mean"])
    dataset = sniffs(1, 2, stream=True)
    dataset.recordings[0].values[:20] = dataset.recordings[1].values[:20]
    found = predict(model, dataset, engine)
    assert (found.labels, found.confidence) == (["coffee", "tea", "café ☕"], [0.75, 1, 1])


def test_the_device_engine_says_when_it_ran_on_cpython(model, monkeypatch):
    monkeypatch.setattr(device, "find_micropython", lambda: None)
    found = predict(model, sniffs(1, seed=2), "device")
    assert (found.runtime, found.labels) == ("CPython", ["coffee", "tea", "café ☕"])


@pytest.mark.usefixtures("micropython")
def test_the_commands(enose, model, tmp_path):
    dataset, table = store(tmp_path / "sniffs", sniffs(2, seed=2)), tmp_path / "table.csv"
    facts = json.loads(enose("features", dataset, "--out", table, "--json").stdout)
    assert facts["rows"] == 6 and set(NAMES) < set(facts["features"])
    assert "--force" in enose("features", dataset, "--out", table, "--paper", status=2).stderr
    for data in dataset, table:
        found = json.loads(enose("predict", model, data, "--engine", "device", "--json").stdout)
        assert found["labels"] == ["coffee", "tea", "café ☕"] * 2
    assert (
        "on MicroPython): 6 right, 0 unknown, 0 wrong"
        in enose("predict", model, table, "--engine", "device").stdout
    )
    enose("features", dataset, "--out", table, "--paper", "--force")
    assert "log_max_response" in enose("predict", model, table, status=2).stderr
    assert "not a model folder" in enose("predict", dataset, model, status=2).stderr


def test_predict_suggests_only_a_step_that_can_help(enose, model, tmp_path):
    def next_step(model, columns):
        pd.DataFrame(columns).to_csv(tmp_path / "rows.csv", index=False)
        return enose("predict", model, tmp_path / "rows.csv").stderr

    values = extract_features(sniffs(), names=NAMES).values[:3]
    known = dict(zip(NAMES, values.T, strict=True))
    assert "enose flash" in next_step(model, known)
    assert "enose recalibrate" in next_step(model, known | {NAMES[1]: 1e3 * values[:, 1]})
    assert "enose flash" in next_step(model, known | {NAMES[1]: [np.nan, *values[1:, 1]]})
    of_a_table = deploy(fit(values, ["a", "b", "c"], names=NAMES, k=1))
    export_model(tmp_path / "of a table", of_a_table, values, {}, {})
    assert "trained on recordings" in next_step(tmp_path / "of a table", known)


@pytest.mark.usefixtures("micropython")
@pytest.mark.parametrize("classifier", ["knn", "svm"])
def test_all_of_wine_gets_one_label_from_the_three_engines(enose, wine, tmp_path, classifier):
    model = tmp_path / "model"
    enose("train", wine, "--out", model, "--classifier", classifier, "--max-features", 4)
    host, onnx, board = (predict(model, wine, engine) for engine in ENGINES)
    assert read_model(model).deployed.kind == classifier and board.runtime == "MicroPython"
    assert len(host.labels) == 300 and len(set(host.nearest)) == 4
    assert host.labels == onnx.labels == board.labels
    assert host.confidence == onnx.confidence == board.confidence


@pytest.fixture(scope="module")
def wine(enose, real_data, tmp_path_factory):
    path = tmp_path_factory.mktemp("wine") / "dataset"
    enose("import", real_data / "wine", "--preset", "wine", "--out", path)
    return path
