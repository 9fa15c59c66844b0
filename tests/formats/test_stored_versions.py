"""Datasets and models as each format version stored them. Never regenerate these: add new ones.

The data is made up: three smells on three channels, from support.models.sniffs.
"""

import json
from pathlib import Path

import pytest

import enose
from enose.model.deployed import DeployedModel

VERSIONS = sorted(Path(__file__).parent.glob("v*"))
DATASET = VERSIONS[0] / "dataset"  # what every stored model was trained on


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


@versions_of("knn")
@pytest.mark.parametrize("engine", ["host", "onnx", "device"])
@pytest.mark.parametrize("model", ["knn", "svm"])
def test_a_stored_model_gives_the_verdicts_it_gave(folder, model, engine):
    prediction, expected = enose.predict(folder / model, DATASET, engine), expected_in(folder)
    assert prediction.model_id == expected[model]["model_id"]
    assert prediction.labels == expected[model]["labels"]
    assert prediction.confidence == pytest.approx(expected[model]["confidence"], abs=0.002)


@versions_of("unknown.json")
@pytest.mark.parametrize("model", ["knn", "svm"])
def test_a_stored_model_measures_the_distances_it_did(folder, model):
    expected = json.loads((folder / "unknown.json").read_text(encoding="utf-8"))[model]
    verdicts = enose.read_model(folder / model).deployed.classify(expected["rows"])
    assert verdicts.unknown.tolist() == expected["unknown"]
    assert verdicts.distance == pytest.approx(expected["distance"], rel=0.01)


@versions_of("knn")
def test_a_stored_model_can_be_recalibrated(folder, tmp_path):
    facts = enose.recalibrate(folder / "knn", DATASET, tmp_path / "new")
    assert facts["recalibrated_from"] == expected_in(folder)["knn"]["model_id"]


@versions_of("knn")
def test_a_stored_model_that_filled_its_budget_is_flashed_and_gives_its_labels(folder, monkeypatch):
    monkeypatch.setattr(DeployedModel, "heap_bytes", 31_000)
    expected = expected_in(folder)["knn"]["labels"]
    with enose.SimulatedBoard(replay=DATASET) as board:
        enose.flash(folder / "knn", board.port)
        assert [
            each["label"] for each in enose.live_verdicts(board.port, len(expected))
        ] == expected
