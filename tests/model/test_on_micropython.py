"""The model file and Sniff as a user's own program meets them."""

import io
import json
import os
import re
import shutil
import subprocess
from array import array
from pathlib import Path

import numpy as np
import pytest

import enose_shared
from enose.features.extraction import extract_features, samples_of
from enose.features.plan import plan_for
from enose.model.deployment.device_file import pack
from enose.model.pipeline import deploy
from enose_shared.model import Model
from enose_shared.model_file import read_header
from enose_shared.sniff import Sniff
from support.models import blobs, fit, sniffs, with_usual_levels

SHARED = Path(enose_shared.__file__).parent


@pytest.fixture
def run(micropython, tmp_path):
    """Runs a program beside a copy of the shared package and a model.bin."""
    shutil.copytree(SHARED, tmp_path / "enose_shared")

    def run(deployed, program):
        (tmp_path / "model.bin").write_bytes(deployed.device_bytes)
        (tmp_path / "main.py").write_text(program, encoding="utf-8")
        environment = os.environ | {"MICROPYPATH": str(tmp_path)}
        words = [micropython, "main.py"]
        return subprocess.check_output(words, cwd=tmp_path, env=environment, encoding="utf-8")

    return run


def trained(dataset, names=None, kind="knn", baseline_range=None):
    plan = plan_for(dataset)
    table = extract_features(dataset, plan, names)
    return deploy(
        fit(table.values, table.labels, kind, names=table.names),
        with_usual_levels(plan, baseline_range),
    )


def samples(recording, deployed):
    return list(zip(*(part.tolist() for part in samples_of(recording, deployed.plan)), strict=True))


def test_the_program_in_the_docs(run):
    page = (Path(__file__).parents[2] / "docs" / "models.md").read_text(encoding="utf-8")
    program = re.search(r"```python\n(from enose_shared.*?)```", page, re.DOTALL)[1]
    deployed = trained(sniffs())
    new = samples(sniffs(seed=1).recordings[2], deployed)
    assert run(deployed, f"def my_samples():\n return {new}\n{program}") == "café ☕ café ☕ 1000\n"


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("machine_code", [True, False])
def test_every_feature_is_the_hosts(run, tmp_path, stream, machine_code):
    if not machine_code:
        take_machine_code_away(tmp_path)
    deployed, dataset = trained(sniffs(stream=stream)), sniffs(1, 1, stream)
    recording = dataset.recordings[0]
    recording.time_s[1:] += np.random.default_rng(0).uniform(0, 0.05, 79)
    recording.values[[3, 17, 60], [0, 1, 2]] = np.nan, 0, -5
    program = f"""
from enose_shared import model, sniff
nan, sniff = float("nan"), sniff.Sniff(model.load("model.bin"), overlap=False)
for sample in {samples(recording, deployed)}:
    sniff.add(*sample)
    if sniff.ready():
        print(sniff.features())
"""
    table = extract_features(dataset, deployed.plan, deployed.features)
    found = np.array([json.loads(line) for line in run(deployed, program).splitlines()])
    assert found == pytest.approx(table.values[table.recordings == 0], rel=1e-9)


def take_machine_code_away(folder):
    """A build without it refuses the decorators, as this one refuses any that it lacks."""
    refused = "@micropython.emitter_that_is_missing\ndef refused():\n    pass\n"
    for path in (folder / "enose_shared").rglob("*.py"):
        if re.search(r"@micropython\.\w+\n", source := path.read_text(encoding="utf-8")):
            path.write_text(source + refused, encoding="utf-8")


@pytest.mark.parametrize("kind", ["knn", "svm"])
@pytest.mark.parametrize("viper", [True, False])
def test_the_kernels_run_with_viper_and_without(run, tmp_path, kind, viper):
    if not viper:
        take_machine_code_away(tmp_path)
    values, labels = blobs()
    deployed = deploy(fit(values[:100], labels[:100], kind))
    program = f"""
import sys
from enose_shared import model
classify = model.load("model.bin").classify
print(type(sys.modules["enose_shared.heads.{kind}"]) is type(sys))
print(*[classify(row)[0] for row in {values.tolist()}])
"""
    imported, found = run(deployed, program).splitlines()
    assert found.split() == [deployed.labels[of] for of in deployed.classify(values).nearest]
    if not viper or "viper" in run(deployed, HAS_VIPER):
        assert imported == str(viper)


HAS_VIPER = """
try:
    exec("@micropython.viper\\ndef f(): pass")
    print("viper")
except SyntaxError:
    pass
"""


def test_the_heap_stays_flat(run):
    deployed = trained(sniffs(), kind="svm")
    program = f"""
import gc
from enose_shared import model, sniff
sniff, samples = sniff.Sniff(model.load("model.bin")), {samples(sniffs().recordings[0], deployed)}
used = [0] * 60
for cycle in range(60):
    sniff.reset()
    for sample in samples:
        sniff.add(*sample)
    sniff.verdict()
    gc.collect()
    used[cycle] = gc.mem_alloc()
print(max(used[30:]) - max(used[:30]))
"""
    assert int(run(deployed, program)) <= 0


def test_any_cut_or_changed_byte_is_refused(run):
    deployed = deploy(fit(*blobs(20, 2, 2)))
    program = """
import io
from enose_shared.model import Model
whole, loaded = open("model.bin", "rb").read(), 0
for at in range(len(whole)):
    for data in whole[:at], whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :]:
        try:
            Model(io.BytesIO(data))
            loaded += 1
        except ValueError:
            pass
print(loaded, Model(io.BytesIO(whole)).model_id)
"""
    assert run(deployed, program).split() == ["0", deployed.model_id]


@pytest.mark.parametrize("kind", ["knn", "svm"])
def test_sizes_that_do_not_add_up_are_refused_despite_a_good_checksum(kind):
    whole = deploy(fit(*blobs(), kind, project=True)).device_bytes
    header = read_header(io.BytesIO(whole))
    sections = [
        {name: np.array(of) if isinstance(of, array) else of for name, of in section.items()}
        for section in header.pop("sections")
    ]
    assert pack(header, sections) == whole
    for section in sections:
        changes = [{name: of[1:]} for name, of in section.items() if np.ndim(of) and len(of)]
        for name in {"features", "dimensions", "count", "k", "margin_k", "steps"} & set(section):
            changes += [{name: section[name] + 999}, {name: -section[name]}]
        changes += [{name: section[name] + 4} for name in {"prototypes", "vectors"} & set(section)]
        for change in changes:
            spoilt = [each | change if each is section else each for each in sections]
            with pytest.raises(ValueError, match="damaged"):
                Model(io.BytesIO(pack(header, spoilt)))


@pytest.mark.parametrize(
    ("feature", "ready_s"), [("sample_2", 4), ("t90", 10.8), ("min_slope", 15.8)]
)
def test_a_verdict_is_ready_as_soon_as_it_is_final(feature, ready_s):
    dataset = sniffs()
    deployed = trained(dataset, [f"TGS.{feature}"])
    sniff = Sniff(deployed.device)
    for time_us, phase, values in samples(dataset.recordings[0], deployed):
        sniff.add(time_us, phase, [None, None, values[2]])  # unused channels are not touched
        if sniff.ready():
            break
    assert time_us == ready_s * 1e6
    expected = extract_features(dataset, deployed.plan, deployed.features).values[0]
    assert sniff.features() == pytest.approx(expected)
    sniff.reset()
    assert not sniff.ready() and sniff.verdict() == ("unknown", None, 0)


def test_windows_slide_by_half():
    sniff = Sniff(trained(sniffs(stream=True), ["TGS.min", "TGS.max"]).device)
    windows = []
    for number in range(50):
        sniff.add(number * 200_000, 3, [0, 0, number])
        if sniff.ready():
            windows.append(sniff.features())
    assert windows == [[0, 19], [10, 29], [20, 39], [30, 49]]


@pytest.mark.parametrize(("gains", "moved"), [((1, 1, 1), 0), ((9, 9, 1), 0), ((1, 1, 0.4), 1)])
def test_the_baseline_of_a_used_channel_has_moved(gains, moved):
    deployed = trained(sniffs(), ["TGS.log_dr"], baseline_range=np.array([[1e4, 4e4]] * 3))
    sniff = Sniff(deployed.device)
    for time_us, phase, values in samples(sniffs().recordings[0], deployed):
        sniff.add(time_us, phase, np.multiply(values, gains))
    assert sniff.baseline_moved() == moved
