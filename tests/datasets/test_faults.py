"""A dead sensor is stored as one and kept out of the model. A sound one is not."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from enose.datasets.editing import edit_recordings, list_recordings
from enose.datasets.faults import (
    level_limits,
    stuck_limit_for_verdict,
    stuck_limits,
    without_faults,
)
from enose.datasets.importing.run import import_files
from enose.datasets.loading import load_data
from enose.datasets.recording import Recording
from enose.errors import EnoseError
from enose_shared import health
from support.made_up_logs import sniff, write, write_log

RANDOM = np.random.default_rng(0)


def dataset_with(folder, change, count=4):
    """Four sniffs each of coffee and tea. `change` gives channel B of the first `count` of tea."""
    for number in range(8):
        time_s, values = sniff(seed=number)
        if number < count:
            values[:, 1] = change(time_s, values[:, 1])
        write_log(
            folder / "logs" / ("tea", "coffee")[number // 4] / f"{number}.csv", time_s, values
        )
    import_files(folder / "logs", folder / "d", baseline_s=10, exposure_s=20)
    return folder / "d"


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda time_s, b: 0, "stuck"),
        (lambda time_s, b: 1023, "stuck"),
        (lambda time_s, b: np.where(time_s < 10, b, 777), "stuck"),
        (lambda time_s, b: np.where((time_s < 5) | (time_s > 55), b, 0), "stuck"),
        (lambda time_s, b: np.nan, "no_reading"),
        (lambda time_s, b: RANDOM.integers(0, 3, len(b)), "out_of_range"),
    ],
)
def test_a_sensor_that_is_dead_under_one_label_is_left_out(tmp_path, change, fault):
    path = dataset_with(tmp_path, change)
    rows = [(row["label"], row["status"], row["faults"]) for row in list_recordings(path)]
    assert rows == [("coffee", "ok", None)] * 4 + [("tea", "fault", f"B: {fault}")] * 4
    assert load_data(path).channels == ("A", "B", "C")
    sound = without_faults(load_data(path))
    assert (sound.channels, len(sound.recordings)) == (("A", "C"), 8)


@pytest.mark.parametrize(
    "change",
    [
        lambda time_s, b: np.maximum(b, 700),  # on a rail until well into the recovery
        lambda time_s, b: np.round(b, -2),  # a coarse converter
        lambda time_s, b: np.where((time_s > 10) & (time_s < 30), b, 800),  # quick to recover
        lambda time_s, b: b * 5,  # another day
    ],
)
def test_a_sound_sensor_has_no_fault(tmp_path, change):
    assert {row["status"] for row in list_recordings(dataset_with(tmp_path, change))} == {"ok"}


@pytest.mark.parametrize(("level", "status"), [(800, "ok"), (1023, "fault")])
def test_a_sensor_with_no_noise_may_ignore_a_smell(tmp_path, level, status):
    for label, depth in {"air": 0, "tea": 0.5}.items():
        time_s, values = sniff(depth=depth)
        values[:, 1] = np.round(values[:, 1], -1) if depth else level
        write_log(tmp_path / "logs" / label / "1.csv", time_s, values)
    import_files(tmp_path / "logs", tmp_path / "d", baseline_s=10, exposure_s=20)
    assert [row["status"] for row in list_recordings(tmp_path / "d")] == [status, "ok"]


def test_a_rare_fault_costs_its_recording_unless_it_is_overruled(tmp_path):
    path = dataset_with(tmp_path, lambda time_s, b: 1023, count=1)
    sound = without_faults(load_data(path))
    assert (len(sound.channels), len(sound.recordings)) == (3, 7)
    assert len(without_faults(load_data(path), needed=["A"]).recordings) == 8
    edit_recordings(path, [5], exclude=True)
    assert edit_recordings(path, [5], exclude=False)[0]["status"] == "fault"
    edit_recordings(path, [5], exclude=False)
    assert len(without_faults(load_data(path)).recordings) == 8


def test_a_file_that_was_edited_is_checked_again(tmp_path):
    path = dataset_with(tmp_path, lambda time_s, b: b)
    file = min((path / "data").iterdir())
    pd.read_csv(file).assign(B=0).to_csv(file, index=False)
    assert [list(each.faults) for each in load_data(path).recordings] == [["B"]] + [[]] * 7


def test_a_label_with_no_sound_recording_is_refused(tmp_path):
    with pytest.raises(EnoseError, match=r"No recording of tea.*Sensor B"):
        without_faults(load_data(dataset_with(tmp_path, lambda time_s, b: 0)), needed=["B"])


def test_the_faults_of_a_version_1_dataset_are_found(tmp_path):
    path = dataset_with(tmp_path, lambda time_s, b: 0)
    files = sorted(each.name for each in (path / "data").iterdir())
    rows = [f"{name},{name},{name.split('_')[1]},ok\n" for name in files]
    write(path / "index.csv", "file,name,label,status\n" + "".join(rows))
    write(path / "dataset.json", json.dumps({"version": 1, "channels": [*"ABC"], "kind": "cycles"}))
    assert without_faults(load_data(path)).channels == ("A", "C")


def test_the_rate_cannot_tell_labels_apart(tmp_path):
    for label, rate_hz in {"tea": 2, "coffee": 4}.items():
        write_log(tmp_path / "logs" / label / "1.csv", *sniff(rate_hz=rate_hz))
    import_files(tmp_path / "logs", tmp_path / "d")
    stored = load_data(tmp_path / "d")
    assert [each.rate_hz for each in stored.recordings] == [4, 2]
    assert [each.rate_hz for each in without_faults(stored).recordings] == [2, 2]


def first_fault(readings, limit):
    watch = health.Watch()
    health.start_watch(watch)
    for sample, reading in enumerate(readings):
        health.watch_reading(watch, reading, limit)
        if health.stillness_fault(watch, limit) == health.STUCK:
            return sample
    return None


@given(st.lists(st.tuples(st.sampled_from([0, 1, 1023, np.nan]), st.integers(1, 30)), max_size=8))
def test_a_model_passes_its_own_sniffs_and_stops_a_stuck_one(rests):
    readings = np.repeat(*zip((5.0, 1), *rests, strict=True))
    times_s = np.arange(len(readings), dtype=float)
    recording = Recording("", "", None, times_s, times_s.astype("u1"), readings[:, None])
    (limit,) = stuck_limits([recording])
    limit = stuck_limit_for_verdict(limit, len(readings), is_sniff=True)
    if len(readings) >= 10 and np.nanmin(readings) < np.nanmax(readings):
        assert first_fault([7] * len(readings), limit) is not None
    assert first_fault(readings, limit) is None
    assert first_fault([*readings, *[7] * limit], limit) == len(readings) + limit - 1


@pytest.mark.parametrize("levels", [[900, 1100], [-5, 3], [0, 40], [-9, -7]])
def test_drift_is_within_the_limits_of_a_level_and_another_unit_is_not(levels):
    ((lowest, highest),) = level_limits(np.array([*levels, np.nan])[:, None])
    for level in levels:
        assert not any(health.level_fault(level * drift, lowest, highest) for drift in (0.5, 2))
    assert health.level_fault(levels[1] * 1000, lowest, highest) == health.OUT_OF_RANGE
