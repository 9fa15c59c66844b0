import numpy as np
import pytest

from enose_shared.onset import Onset, has_begun, has_settled, new_onset, new_settling


def first_true(test, rows):
    add = has_begun if isinstance(test, Onset) else has_settled
    return next((number for number, row in enumerate(rows.tolist()) if add(test, row)), None)


@pytest.mark.parametrize("rate_hz", [0.5, 5, 20])
@pytest.mark.parametrize("level", [0.002, 3e4])
@pytest.mark.parametrize("depth", [-0.4, 0.4])
def test_onset_is_found_where_the_response_begins(rate_hz, level, depth):
    time_s = np.arange(0, 400, 1 / rate_hz)
    rows = level * np.random.default_rng(0).normal(1, 0.003, (len(time_s), 3))
    rows *= 1 + 0.0005 * time_s[:, None]  # drift
    rows[:, 1] *= 1 + depth * (1 - np.exp(-(time_s - 300).clip(0) / 3))
    rows[50, 0], rows[60, 2] = 5 * level, np.nan  # a spike and a lost reading
    onset = new_onset([0, 1, 2], rate_hz)
    began = first_true(onset, rows) - onset.lag + 1
    assert 300 <= time_s[began] <= 300.5 + 1 / rate_hz
    assert first_true(new_onset([0, 2], rate_hz), rows) is None


def test_loud_noise_is_no_onset_and_still_settles():
    rows = np.random.default_rng(1).normal(100, 5, (20_000, 4))
    assert first_true(new_onset(range(4), 10), rows) is None
    assert first_true(new_settling(range(4), 10), rows) < 300


@pytest.mark.parametrize("rate_hz", [1, 5, 20])
def test_settling_waits_for_the_slowest_sensor(rate_hz):
    time_s = np.arange(0, 600, 1 / rate_hz)
    rows = 1 - 0.8 * np.exp(-time_s[:, None] / [2, 60])
    settling = new_settling([0, 1], rate_hz)
    assert first_true(settling, rows[time_s < 100]) is None
    assert settling.moving == 1
    # 0.8 / 60 * exp(-t / 60) falls to 0.5% in 5 s at t = 160 s.
    assert 120 < time_s[first_true(new_settling([0, 1], rate_hz), rows)] < 175


def test_no_readings_never_settle():
    assert first_true(new_settling([0], 5), np.full((200, 1), np.nan)) is None
