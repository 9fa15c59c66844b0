"""The exported calls against the shared Python, under the sanitizers."""

from dataclasses import replace

import numpy as np
import pytest

from enose.features import families
from enose_shared.phases import STREAM
from support.exported import (
    NO_PHASE,
    PRESSED,
    SMELLS,
    Program,
    board_verdicts,
    counts_of,
    model_of,
    uno_sniffs,
)
from support.models import sniffs

BEFORE_WRAP_US = 2**32 - 5_050_000


def assert_same(found, expected):
    assert expected
    for ours, theirs in zip(found, expected, strict=True):
        close = pytest.approx(theirs["features"], rel=2e-3, abs=2e-5, nan_ok=True)
        assert ours == theirs | {"features": close}


def jittered_times_us(count, period_us):
    jitter_us = np.random.default_rng(0).integers(0, period_us // 5, count)
    return (BEFORE_WRAP_US + period_us * np.arange(count) + jitter_us).tolist()


@pytest.fixture(scope="module")
def every_feature(tmp_path_factory):
    model = model_of(uno_sniffs())
    return model, Program(model, tmp_path_factory.mktemp("program"))


@pytest.mark.parametrize(
    ("rows", "change", "fault", "moved"),
    [
        (slice(0), np.nan, " ", False),
        (slice(40, 44), np.nan, " ", False),
        (slice(None), np.nan, "MQ3 no_reading", False),
        (slice(None), 0, "MQ3 stuck", True),
        (slice(None), 100, "MQ3 out_of_range", True),
        (slice(None), 2.9, " ", True),
    ],
)
def test_every_feature_and_fault_of_a_cycle(every_feature, rows, change, fault, moved):
    model, program = every_feature
    phases, counts = counts_of("tea", np.random.default_rng(1))
    counts[rows, 1] *= change
    samples = jittered_times_us(len(counts), 100_000), phases, counts
    found = program.verdicts(*samples)
    assert (found[0]["fault"], found[0]["moved"]) == (fault, moved)
    assert_same(found, board_verdicts(model, *samples))


def test_a_stream_agrees_across_the_wrap_of_its_clock(tmp_path):
    model = model_of(sniffs(stream=True))
    readings = np.concatenate([each.values for each in sniffs(1, seed=1, stream=True).recordings])
    readings = readings.round()
    samples = jittered_times_us(len(readings), 200_000), [STREAM] * len(readings), readings
    found = Program(model, tmp_path).verdicts(*samples)
    assert {verdict["label"] for verdict in found} >= set(model.labels)
    assert_same(found, board_verdicts(model, *samples))


def test_onset_is_found_after_a_long_wait_and_sniff_after_sniff(every_feature):
    rng = np.random.default_rng(2)
    waits_s = {"wine": 2400, "coffee": 7, "tea": 4.5}
    counts = np.concatenate([counts_of(label, rng, (s, 4, 6))[1] for label, s in waits_s.items()])
    found = every_feature[1].verdicts([0] * len(counts), [NO_PHASE] * len(counts), counts)
    assert [(each["label"], each["fault"]) for each in found] == [(each, " ") for each in waits_s]


@pytest.mark.parametrize("start", ["timed", "button"])
def test_a_cycle_that_is_run_sees_the_samples_of_its_plan(start, tmp_path):
    model = model_of(uno_sniffs(), ["MQ2.sample_3", "MQ3.log_integral", "MQ135.ema_fall_10"])
    rng = np.random.default_rng(3)
    air = counts_of("air", rng, (5, 1, 1))[1]
    phases, sniff = counts_of("coffee", rng)
    # Two blocks of a second show that the sensors are steady. The button is pressed later.
    waited = {"timed": 20, "button": 50}[start]
    presses = [NO_PHASE] * (waited - 1) + [PRESSED] + [NO_PHASE] * len(sniff)
    counts = np.r_[air[:waited], sniff]
    found = Program(model, tmp_path, start).verdicts([0] * len(counts), presses, counts)
    (expected,) = board_verdicts(model, 100_000 * np.arange(len(sniff)), phases, sniff)
    assert_same(found, [expected | {"sample": expected["sample"] + waited}])


def test_a_sensor_in_no_feature_can_start_the_sniff(tmp_path):
    model = model_of(uno_sniffs(), ["MQ2.dr", "MQ2.level"])
    rng = np.random.default_rng(4)
    counts = counts_of("air", rng, (5, 4, 1))[1]
    counts[:, 3] = counts_of("wine", rng, (5, 4, 1))[1][:, 3]
    assert len(Program(model, tmp_path).verdicts([0] * 100, [NO_PHASE] * 100, counts)) == 1


def test_names_stay_text(tmp_path):
    labels = ['a"; */ system("x"); //\\', "line\n#error??/", "café ☕ %s \u202e1"]
    dataset = uno_sniffs()
    renamed = dict(zip(SMELLS, labels, strict=True))
    recordings = tuple(replace(each, label=renamed[each.label]) for each in dataset.recordings)
    dataset = replace(dataset, channels=(*labels, "??)"), recordings=recordings)
    model = model_of(dataset, [f"{channel}.dr" for channel in dataset.channels])
    program = Program(model, tmp_path)
    for each in recordings[:3]:
        (verdict,) = program.verdicts((each.time_s * 1e6).astype(int), each.phase, each.values)
        assert verdict["label"] == each.label


def test_a_users_own_feature_is_translated(tmp_path, monkeypatch):
    monkeypatch.setattr(families, "_added", {})
    (tmp_path / "roughness.py").write_text("""
from enose_shared.features import Feature
from enose_shared.response import Step, Track
from enose_shared.timing import Plan

MODE = "cycle"
FEATURES = (Feature("roughness"),)

class State:
    path: float

def start(state: State) -> None:
    state.path = 0.0

def add(state: State, step: Step, plan: Plan) -> None:
    state.path += abs(step.change)

def value(state: State, track: Track, plan: Plan, kind: int) -> float:
    return state.path / (track.high - track.low)
""")
    families.add_feature_file(tmp_path / "roughness.py")
    dataset = uno_sniffs()
    model = model_of(dataset, ["MQ2.roughness", "MQ3.log_roughness", "MQ5.dr"])
    first = dataset.recordings[0]
    samples = (first.time_s * 1e6).round().astype(int), first.phase, first.values
    assert_same(Program(model, tmp_path).verdicts(*samples), board_verdicts(model, *samples))
    source = (tmp_path / "export" / "src" / "enose.c").read_text(encoding="utf-8")
    assert "state->path += fabsf(step->change);" in source
    assert "rise_times" not in source and "svm" not in source
