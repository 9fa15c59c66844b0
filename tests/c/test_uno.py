"""The exported sketches on an emulated Uno, with voltages put on its analog pins."""

import json
import os
import re
import shlex
import subprocess
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from enose.backends import host
from enose.backends.c.library import export_c, sketch_size
from enose.datasets.recording import Recording
from enose.features.extraction import extract_features
from enose.jobs.training import train
from enose.model.folder import read_model
from enose_shared.phases import STREAM
from support.exported import SMELLS, board_verdicts, counts_of, model_of, uno_sniffs
from support.uno import Uno, sizes

GUIDE = Path(__file__).parents[2] / "docs" / "guides" / "arduino.md"
CHANNELS = uno_sniffs(1).channels


def firmware_of(uno, model, folder, **options):
    export_c(model, folder / "Nose", arduino=True, start=options.pop("start", "onset"))
    return uno.build(folder / "Nose/examples/Classify/Classify.ino", folder / "Nose", **options)


def verdicts_in(run):
    return [line for line in run.lines if not line.startswith("#")]


def hosts_verdicts(model, sniffs):
    """As the sketch prints them. Each sniff is its phases and its counts."""
    recordings = [Recording("", "", "", np.arange(len(p)) / 10, p, counts) for p, counts in sniffs]
    dataset = replace(uno_sniffs(1), channels=model.plan.channels, recordings=tuple(recordings))
    answers = host.answers(model, extract_features(dataset, model.plan, model.features).values)
    labels = ["unknown" if each["unknown"] else model.labels[each["nearest"]] for each in answers]
    return [
        f"{a} {(b + 5) // 10}%" for a, b in zip(labels, answers["confidence_permille"], strict=True)
    ]


def assert_within_estimate(firmware, run, model):
    measured = (*sizes(firmware), run.stack_bytes)
    for used, estimated in zip(measured, sketch_size(model), strict=True):
        assert 0.7 * estimated < used <= estimated


@pytest.mark.parametrize("kind", ["knn", "svm"])
def test_the_example_finds_each_onset_and_gives_the_hosts_verdicts(kind, uno, tmp_path):
    names = ["MQ2.t90", "MQ2.log_integral", "MQ3.log_sample_5", "MQ3.log_ema_fall_10"]
    model = model_of(uno_sniffs(), [*names, "MQ5.dr_norm", "MQ135.max_slope", "MQ135.dr"], kind)
    rng = np.random.default_rng(1)
    sniffs = [counts_of(label, rng, (5, 4, 6)) for label in SMELLS]
    firmware = firmware_of(uno, model, tmp_path, micros_at_start=2**32 - 7_000_000)
    run = uno.run(firmware, np.concatenate([counts for _, counts in sniffs]), 0.1)
    labels = [verdict.split()[0] for verdict in verdicts_in(run)]
    assert labels == [verdict.split()[0] for verdict in hosts_verdicts(model, sniffs)] == [*SMELLS]
    assert_within_estimate(firmware, run, model)


def test_a_timed_cycle_gives_the_hosts_confidence_too_and_names_a_dead_sensor(uno, tmp_path):
    model = model_of(uno_sniffs(), [f"{channel}.log_sample_2" for channel in CHANNELS])
    rng = np.random.default_rng(2)
    phases, coffee = counts_of("coffee", rng)
    mixture = (0.45 * coffee + 0.55 * counts_of("wine", rng)[1]).round()
    firmware = firmware_of(uno, model, tmp_path, start="timed")
    counts = np.r_[counts_of("air", rng)[1][:20], mixture]  # the sniff starts after two seconds
    assert verdicts_in(uno.run(firmware, counts, 0.1)) == hosts_verdicts(model, [(phases, mixture)])
    counts[:, 1] = 0
    run = uno.run(firmware, counts, 0.1)
    assert not verdicts_in(run) and any(line.startswith("# no verdict: MQ3") for line in run.lines)


def test_a_stream_goes_on_across_the_wrap_of_micros(uno, tmp_path):
    def stream(label, rng):
        return counts_of(label, rng, (0, 60, 1))[1][500:600]

    rng, time_s, phases = np.random.default_rng(3), np.arange(100) / 10, np.full(100, STREAM)
    labels = [*SMELLS] * 4
    recordings = [Recording(each, each, "", time_s, phases, stream(each, rng)) for each in labels]
    dataset = replace(uno_sniffs(1), recordings=tuple(recordings))
    model = model_of(dataset, [*(f"{each}.log_mean" for each in CHANNELS), "MQ2.max", "MQ3.min"])
    counts = np.concatenate([stream(label, rng) for label in SMELLS])
    firmware = firmware_of(uno, model, tmp_path, micros_at_start=2**32 - 15_000_000)
    run = uno.run(firmware, counts, 0.1)
    expected = board_verdicts(model, 100_000 * np.arange(len(counts)), [STREAM] * 300, counts)
    assert [line.split()[0] for line in run.lines] == [each["label"] for each in expected]
    assert {each["label"] for each in expected} == set(SMELLS)
    assert_within_estimate(firmware, run, model)


def test_a_model_trained_for_an_uno_fits_it_with_its_amounts(uno, tmp_path):
    dataset, recordings = uno_sniffs(12), []
    for number, each in enumerate(dataset.recordings):
        amount, air = 10 + number, each.values[:20].mean(axis=0)
        counts = (air + (each.values - air) * amount / 45).round()
        recordings.append(replace(each, values=counts, amount=amount))
    dataset = replace(dataset, recordings=tuple(recordings), amount_unit="ppm")
    train(dataset, tmp_path / "model", board="uno")
    model, sniff = read_model(tmp_path / "model").deployed, recordings[19]
    firmware = firmware_of(uno, model, tmp_path, start="timed")
    run = uno.run(firmware, np.r_[sniff.values[:20], sniff.values], 0.1)
    (verdict,) = verdicts_in(run)
    expected = host.answers(model, extract_features(dataset, model.plan, model.features).values)
    assert verdict.startswith(sniff.label) and verdict.endswith(" ppm")
    assert float(verdict.split()[-2]) == pytest.approx(expected["amount"][19], rel=1e-3)
    assert_within_estimate(firmware, run, model)


def test_a_sniff_of_hours_builds_for_a_mega_within_its_estimate(uno, tmp_path):
    dataset = uno_sniffs()
    slow = tuple(replace(each, time_s=1000 * each.time_s) for each in dataset.recordings)
    model = model_of(replace(dataset, recordings=slow))
    flash_bytes, ram_bytes = sizes(firmware_of(Uno(tmp_path, "mega"), model, tmp_path))
    estimate = sketch_size(model)
    assert flash_bytes <= estimate.flash_bytes and ram_bytes <= estimate.ram_bytes


@contextmanager
def on_a_port(command):
    import pty
    import tty

    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    with (
        open(ours, "wb") as line,
        open(theirs, "rb"),
        subprocess.Popen(command, stdout=line) as rig,
    ):
        try:
            yield os.ttyname(theirs)
        finally:
            rig.kill()


def test_the_guide_from_capture_to_verdict(uno, enose, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```sh\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL)
    sketch, capture, training, export, with_button, predict = (shlex.split(b)[1:] for b in blocks)
    rng = np.random.default_rng(4)

    enose(*sketch)
    air = counts_of("air", rng, (20, 1, 1))[1]  # while capture listens, and measures the rate
    sniffs = [counts_of(label, rng, (6, 4, 6))[1] for label in ["coffee"] * 6 + ["tea"] * 6]
    firmware = uno.build(tmp_path / "Capture" / "Capture.ino")
    command = uno.command(firmware, np.concatenate([air, *sniffs]), 0.1, 3000, paced_s=12)
    with on_a_port(command) as port:
        words = [word.replace("$PORT", port) for word in capture]
        enose(*words, "--no-shuffle", "--baseline", 3, "--exposure", 4, "--recovery", 5)

    assert "enose export" in enose(*training).stderr
    assert json.loads(enose(*export, "--json").stdout)["fits"] == ["uno", "nano", "mega"]
    example = tmp_path / "Nose/examples/Classify/Classify.ino"
    firmware, model = uno.build(example, "Nose"), read_model("model").deployed
    new = [counts_of(label, rng, (6, 4, 6))[1] for label in ("tea", "coffee")]
    run = uno.run(firmware, np.concatenate([sniffs[8], sniffs[1], *new]), 0.1)
    labels = [verdict.split()[0] for verdict in verdicts_in(run)]
    in_c = json.loads(enose(*predict, "--json").stdout)
    assert in_c["labels"] == json.loads(enose(*predict[:-1], "host", "--json").stdout)["labels"]
    assert labels[:2] == [in_c["labels"][8], in_c["labels"][1]] == ["tea", "coffee"]
    assert labels[2] in ("tea", "unknown") and labels[3] in ("coffee", "unknown")
    assert_within_estimate(firmware, run, model)

    enose(*with_button)
    assert uno.run(uno.build(example, "Nose"), sniffs[0], 0.1).lines == ["# waiting"]
