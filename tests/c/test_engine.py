"""The C engine against the host's, with every warning an error and under the sanitizers."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from enose.backends import c, host
from enose.backends.agreement import check_agreement
from enose.errors import EnoseError
from enose.features.extraction import board_samples, extract_features
from enose.jobs.prediction import predict
from enose.model.pipeline import deploy
from support.exported import SANITIZED, model_of
from support.models import blobs, fit, sniffs

STORED = Path(__file__).parents[1] / "formats"


@pytest.fixture(autouse=True)
def strict_compiler(tmp_path, monkeypatch):
    script = tmp_path / "bin" / "cc"
    script.parent.mkdir()
    script.write_text(f'#!/bin/sh\nexec {shutil.which("cc")} {" ".join(SANITIZED)} "$@"\n')
    script.chmod(0o755)
    monkeypatch.setenv("PATH", f"{script.parent}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.parametrize("kind", ["knn", "svm"])
@pytest.mark.parametrize("project", [False, True])
def test_rows_get_the_hosts_very_answers(kind, project):
    values, labels = blobs(400)
    pipeline = fit(
        values[:200],
        labels[:200],
        kind,
        log=project,
        project=project,
        unknown_distance=0.5 if project else 1.5,
    )
    model = deploy(pipeline)
    rows = np.r_[values, -1e9 * values[:9], 1e-30 * values[:9], [[np.nan] * 6, [np.inf] * 6]]
    expected = host.answers(model, rows)
    assert 20 < expected["unknown"].sum() < 380
    assert c.answers(model, rows).tolist() == expected.tolist()


@pytest.mark.parametrize("stream", [False, True])
def test_recordings_get_the_hosts_verdicts(stream):
    model = model_of(sniffs(stream=stream))
    dataset = sniffs(seed=1, stream=stream)
    dataset.recordings[0].values[20:23, 0] = np.nan
    found = np.concatenate(c.replay(model, board_samples(dataset, model.plan, model.features)))
    expected = host.answers(model, extract_features(dataset, model.plan, model.features).values)
    assert set(expected["nearest"]) == {0, 1, 2}
    assert found[["nearest", "unknown"]].tolist() == expected[["nearest", "unknown"]].tolist()


@pytest.mark.parametrize("version", ["v1", "v2"])
@pytest.mark.parametrize("kind", ["knn", "svm"])
def test_a_model_of_an_earlier_release_gives_the_labels_it_gave(version, kind):
    expected = json.loads((STORED / version / "expected.json").read_text("utf-8"))[kind]
    assert predict(STORED / version / kind, STORED / "v1/dataset", "c").labels == expected["labels"]


def test_the_agreement_check_sees_c_that_is_wrong(monkeypatch):
    values, labels = blobs()
    model = deploy(fit(values, labels))
    agreement = check_agreement(model, values)
    assert agreement.complete and agreement.agreed["c"] == agreement.rows
    other = deploy(fit(values, labels[::-1]))
    real_answers = c.answers
    monkeypatch.setattr(c, "answers", lambda _, rows: real_answers(other, rows))
    assert not check_agreement(model, values).complete


def test_a_broken_compiler_is_no_compiler(tmp_path, monkeypatch, request):
    (tmp_path / "bin" / "cc").write_text("#!/bin/sh\nexit 1\n")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    c.runtime.cache_clear()
    request.addfinalizer(c.runtime.cache_clear)
    values, labels = blobs(40)
    model = deploy(fit(values, labels))
    agreement = check_agreement(model, values)
    assert agreement.complete and "c" not in agreement.agreed
    with pytest.raises(EnoseError, match="needs a working compiler"):
        c.answers(model, values)


@pytest.mark.parametrize("classifier", ["knn", "svm"])
def test_wine_gets_the_hosts_labels(classifier, real_data, enose, tmp_path):
    enose("import", real_data / "wine", "--preset", "wine", "--out", tmp_path / "wine")
    enose("train", tmp_path / "wine", "--classifier", classifier, "--out", tmp_path / "model")
    words = "predict", tmp_path / "model", tmp_path / "wine", "--json", "--engine"
    on_host, in_c = (json.loads(enose(*words, engine).stdout) for engine in ("host", "c"))
    assert len(in_c["labels"]) == 300 and in_c["labels"] == on_host["labels"]
