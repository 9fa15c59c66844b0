"""Datasets and models as each format version stored them. Never regenerate these: add new ones.

The data is made up: three smells on three channels, from support.models.sniffs.
"""

import json
from pathlib import Path

import pytest

import enose
from enose.model.deployment.deployed import DeployedModel

VERSIONS = sorted(Path(__file__).parent.glob("v*"))
DATASET = VERSIONS[0] / "dataset"  # what every stored model gave its verdicts on


def expected_in(folder):
    return json.loads((folder / "expected.json").read_text(encoding="utf-8"))


def versions_of(name):
    folders = [folder for folder in VERSIONS if (folder / name).exists()]
    return pytest.mark.parametrize("folder", folders, ids=lambda folder: folder.name)


@versions_of("dataset")
def test_a_stored_dataset_opens_whole(folder):
    recordings, expected = enose.load_data(folder / "dataset").recordings, expected_in(folder)
    assert [each.label for each in recordings] == expected["labels"]
    assert [each.group for each in recordings] == expected["groups"]
    assert [each.values.sum() for each in recordings] == pytest.approx(expected["sums"], rel=1e-12)


def test_a_stored_dataset_keeps_what_version_2_added():
    folder = Path(__file__).with_name("v3")
    dataset, expected = enose.load_data(folder / "dataset"), expected_in(folder)
    assert (dataset.units, dataset.amount_unit) == (("ohm",) * 3, "ppm")
    recordings = dataset.recordings
    assert [each.amount for each in recordings] == expected["amounts"]
    assert [sorted(each.faults) for each in recordings] == expected["faults"]
    assert [each.made.isoformat() for each in recordings] == expected["made"]
    assert [each.climate.sum() for each in recordings] == pytest.approx(expected["climate_sums"])


@versions_of("knn")
@pytest.mark.parametrize("engine", ["host", "onnx", "device"])
@pytest.mark.parametrize("model", ["knn", "svm"])
def test_a_stored_model_gives_the_verdicts_it_gave(folder, model, engine):
    prediction, expected = enose.predict(folder / model, DATASET, engine), expected_in(folder)
    assert prediction.model_id == expected[model]["model_id"]
    assert prediction.labels == expected[model]["labels"]
    assert prediction.confidence == pytest.approx(expected[model]["confidence"], abs=0.002)
    if "amounts" in expected[model]:
        assert prediction.amounts == pytest.approx(expected[model]["amounts"], rel=0.001)


@versions_of("unknown.json")
@pytest.mark.parametrize("model", ["knn", "svm"])
def test_a_stored_model_measures_the_distances_it_did(folder, model):
    expected = json.loads((folder / "unknown.json").read_text(encoding="utf-8"))[model]
    verdicts = enose.read_model(folder / model).deployed.classify(expected["rows"])
    assert verdicts.unknown.tolist() == expected["unknown"]
    assert verdicts.distance == pytest.approx(expected["distance"], rel=0.01)


@versions_of("knn")
def test_a_stored_model_can_be_recalibrated(folder, tmp_path):
    trained_on = folder / "dataset" if (folder / "dataset").exists() else DATASET
    summary = enose.recalibrate(folder / "knn", trained_on, tmp_path / "new")
    assert summary["recalibrated_from"] == expected_in(folder)["knn"]["model_id"]


@versions_of("knn")
def test_a_stored_model_that_filled_its_budget_is_flashed_and_gives_its_labels(folder, monkeypatch):
    monkeypatch.setattr(DeployedModel, "heap_bytes", 31_000)
    expected = expected_in(folder)["knn"]["labels"]
    with enose.SimulatedBoard(replay=DATASET) as board:
        enose.flash(folder / "knn", board.port)
        assert [
            each["label"] for each in enose.live_verdicts(board.port, len(expected))
        ] == expected
