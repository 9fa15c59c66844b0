import json
import subprocess
import zipfile
from dataclasses import replace

import pytest

from enose.backends.agreement import export_model
from enose.backends.c.library import export_c
from enose.features.extraction import extract_features
from enose.model.pipeline import deploy
from support.exported import model_of, uno_sniffs
from support.models import blobs, fit
from support.uno import STRICT

NAMES = ["MQ2.dr", "MQ3.log_level", "MQ135.integral"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path, dataset = tmp_path_factory.mktemp("export") / "model", uno_sniffs()
    model = model_of(dataset, NAMES)
    export_model(path, model, extract_features(dataset, model.plan, NAMES).values, {}, {})
    return path


def test_plain_c_needs_only_libm_and_exports_only_its_calls(enose, folder, tmp_path):
    result = json.loads(
        enose("export", folder, "--format", "c", "--out", tmp_path, "--json").stdout
    )
    assert result["model_id"] in (tmp_path / "src" / "enose.h").read_text("utf-8")
    build = ["cc", "-std=c99", "-O2", "-pedantic", *STRICT, "-fno-stack-protector", "-c"]
    subprocess.run([*build, "src/enose.c"], cwd=tmp_path, check=True)
    listed = subprocess.check_output(["nm", "-g", tmp_path / "enose.o"], text=True).split()
    names = {word.lstrip("_") for word in listed if len(word) > 1 and not word.startswith("0")}
    foreign = {name for name in names if not name.startswith("enose_")}
    assert "enose_sample" in names
    assert foreign <= {"expf", "logf", "sqrtf", "memcpy", "memmove", "memset", "strcpy"}


def test_the_zip_holds_the_library_under_a_name_that_the_ide_takes(enose, folder, tmp_path):
    out = tmp_path / "čaj nose v1.2"
    result = json.loads(enose("export", folder, "--out", out, "--json").stdout)
    with zipfile.ZipFile(result["zip"]) as packed:
        assert packed.namelist() == [f"enose_aj_nose_v1_2/{name}" for name in result["files"]]
        properties = packed.read("enose_aj_nose_v1_2/library.properties").decode()
    fields = dict(line.split("=", 1) for line in properties.splitlines())
    assert (out / "src" / fields["includes"]).exists()
    assert {"name", "version", "author", "maintainer", "sentence", "paragraph", "url"} <= set(
        fields
    )


def test_nothing_is_written_over_unasked(enose, folder, tmp_path):
    out = tmp_path / "Nose"
    (tmp_path / "Nose.zip").write_text("mine")
    assert "--force" in enose("export", folder, "--out", out, status=2).stderr
    assert not out.exists()
    out.mkdir()
    (out / "notes.txt").write_text("mine")
    assert "--force" in enose("export", folder, "--format", "c", "--out", out, status=2).stderr
    enose("export", folder, "--out", out, "--force")
    assert (out / "notes.txt").read_text() == "mine" and zipfile.is_zipfile(tmp_path / "Nose.zip")
    assert "MODEL" in enose("export", "--out", tmp_path / "other", status=2).stderr


@pytest.mark.parametrize(("unit", "convert"), [
    ("mV", lambda counts: counts * 5000 / 1023),
    ("kohm", lambda counts: 10 * (1023 - counts) / counts),
])  # fmt: skip
def test_the_sketch_reads_in_the_unit_of_training(unit, convert, uno, tmp_path):
    counted = uno_sniffs()
    recordings = tuple(replace(each, values=convert(each.values)) for each in counted.recordings)
    dataset = replace(counted, recordings=recordings, units=(unit,) * 4)
    export_c(model_of(dataset, NAMES), tmp_path, arduino=True)
    firmware = uno.build(tmp_path / "examples/Classify/Classify.ino", tmp_path)
    counts = uno_sniffs(1, (5, 4, 1), seed=1).recordings[1].values
    lines = uno.run(firmware, counts, 0.1).lines
    assert "tea 100%" in lines and not any("moved" in line for line in lines)
    captured = uno.run(uno.build(tmp_path / "examples/Capture/Capture.ino"), counts[:1], 0.15).lines
    assert captured[1] == "time_ms:100,MQ2:{:g},MQ3:{:g},MQ5:{:g},MQ135:{:g}".format(*counts[0])


def test_a_model_of_a_table_exports_its_classifier(uno, tmp_path):
    export_c(deploy(fit(*blobs(40))), tmp_path, arduino=True)
    assert uno.build(tmp_path / "examples/Classify/Classify.ino", tmp_path).exists()
    assert "enose_sample" not in (tmp_path / "src" / "enose.h").read_text("utf-8")
