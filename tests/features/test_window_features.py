from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from enose.datasets.recording import Dataset, Recording
from enose.errors import EnoseError
from enose.features.extraction import extract_features
from enose.features.plan import plan_for
from enose_shared.phases import STREAM
from support.models import sniffs


def stream(time_s, readings):
    phase = np.full(len(time_s), STREAM, np.uint8)
    return Dataset(("a",), (Recording("r", "x", None, time_s, phase, readings[:, None]),))


@given(st.integers(2, 30), st.integers(0, 99))
def test_windows_of_a_jittery_stream_match_numpy(size, seed):
    rng = np.random.default_rng(seed)
    time_s = np.round(np.arange(100) / 10 + rng.uniform(0, 0.01, 100), 6)
    readings = rng.uniform(1e4, 1.1e4, 100)
    dataset = stream(time_s, readings)
    table = extract_features(dataset, plan_for(dataset, size / 10))
    expected = []
    for start in range(0, 101 - size, size):
        times, plain = time_s[start : start + size], readings[start : start + size]
        expected.append(
            [
                figure
                for of in (plain, np.log(plain))
                for figure in (of.mean(), of.std(), np.polyfit(times, of, 1)[0], of.min(), of.max())
            ]
        )
    assert table.names[:6] == ("a.mean", "a.std", "a.slope", "a.min", "a.max", "a.log_mean")
    assert table.values == pytest.approx(np.array(expected), rel=1e-6)


@pytest.mark.parametrize(
    ("samples", "rate_hz", "window_s", "rows"), [(8, 4, 2, 1), (600, 10, 4, 15), (50, 0.5, 16, 6)]
)
def test_the_default_window(samples, rate_hz, window_s, rows):
    dataset = stream(np.arange(samples) / rate_hz, np.ones(samples))
    assert (plan_for(dataset).mode, plan_for(dataset).window_s) == ("window", window_s)
    assert extract_features(dataset).values.shape == (rows, 10)


def test_windows_remember_their_recording():
    table = extract_features(sniffs(repeats=1, stream=True))
    assert table.recordings.tolist() == [0] * 4 + [1] * 4 + [2] * 4
    assert table.labels.tolist() == ["coffee"] * 4 + ["tea"] * 4 + ["café ☕"] * 4


def test_a_window_with_a_hole_is_left_out_and_a_short_stream_has_no_features():
    time_s = np.r_[np.arange(50), np.arange(300, 380)] / 10
    dataset = stream(time_s, time_s + 1)
    plan = plan_for(dataset, 4)
    assert extract_features(dataset, plan, ["a.min"]).values.ravel() == pytest.approx([1, 31.1])
    short = extract_features(stream(time_s[:9], time_s[:9]), plan).values
    assert len(short) == 1 and np.isnan(short).all()


def test_windows_on_cycles_take_only_the_exposure():
    dataset = sniffs(repeats=1)
    table = extract_features(dataset, plan_for(dataset, 9), ["TGS.mean"])
    expected = [each.values[10:55, 2].mean() for each in dataset.recordings]
    assert table.values.ravel() == pytest.approx(expected)


def test_impossible_plans_are_refused():
    dataset = sniffs(repeats=1, stream=True)
    for window_s in 0.01, 60, float("nan"):
        with pytest.raises(EnoseError, match=r"`window_s` from 0\.2 to 16 s"):
            plan_for(dataset, window_s)
    with pytest.raises(EnoseError, match="no usable recording"):
        plan_for(replace(dataset, recordings=()))
