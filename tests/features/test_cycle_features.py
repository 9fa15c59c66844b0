from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from enose.datasets.recording import Dataset, Recording
from enose.errors import EnoseError
from enose.features.catalogue import (
    PAPER_FEATURES,
    channel_features,
    mark_of,
    marks_day,
    ready_at_s,
)
from enose.features.extraction import extract_features, extract_levels
from enose.features.plan import SniffPlan, plan_for
from support.models import sniffs
from support.numpy_features import numpy_features, time_to_reach

PLAN = SniffPlan("cycle", ("a",), 20, 5, 45, 30)
TIME_S = np.arange(80 * 20) / 20


def measure(readings, time_s=TIME_S, plan=PLAN, names=None):
    phase = np.digitize(time_s, [5 - 1e-9, 50 - 1e-9]).astype(np.uint8)
    dataset = Dataset(("a",), (Recording("r", "x", None, time_s, phase, readings[:, None]),))
    table = extract_features(dataset, plan, names and [f"a.{name}" for name in names])
    return dict(zip((name[2:] for name in table.names), table.values[0], strict=True))


def exponential(depth, tau_s, time_s=TIME_S):
    rise = 1 - np.exp(-(time_s - 5).clip(0, 45) / tau_s)
    return 1000 + depth * rise * np.exp(-(time_s - 50).clip(0) / 6)


@pytest.mark.parametrize("depth", [-600, 2500])
@pytest.mark.parametrize("uneven", [False, True])
def test_an_exponential_response_has_its_known_features(depth, uneven):
    kept = np.random.default_rng(0).random(len(TIME_S)) < (0.6 if uneven else 1)
    kept[[100, 101, 1000, 1001]] = True
    time_s, tau_s = TIME_S[kept], 3.0
    found = measure(exponential(depth, tau_s, time_s), time_s)
    slopes = sorted([depth / tau_s, -depth / 6])
    expected = {
        "max_response": depth,
        "dr": abs(depth),
        "dr_norm": abs(depth) / 1000,
        "log_max_response": np.log(1 + depth / 1000),
        "min_slope": slopes[0],
        "max_slope": slopes[1],
        "integral": depth * (45 - tau_s),
        **{f"t{share}": -tau_s * np.log(1 - share / 100) for share in (30, 60, 90)},
        **{f"sample_{n}": depth * (1 - np.exp(-5 * n / tau_s)) for n in range(1, 10)},
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=0.01)
    even = measure(exponential(depth, tau_s))
    for name in (name for name in found if "ema" in name):
        assert found[name] == pytest.approx(even[name], rel=0.03)
    assert np.sign(found["ema_rise_10"]) == np.sign(depth) == -np.sign(found["ema_fall_10"])


@given(st.floats(-900, 5000), st.floats(0.05, 40), st.floats(0.01, 5), st.integers(0, 99))
def test_noisy_curves_match_numpy(depth, tau_s, noise, seed):
    readings = exponential(depth, tau_s) + np.random.default_rng(seed).normal(0, noise, len(TIME_S))
    found = measure(readings)
    phase = np.repeat([0, 1, 2], [100, 900, 600])
    expected = numpy_features(TIME_S, phase, readings[:, None])
    assert set(found) == set(expected) and len(found) == 59
    for name in found:
        if not name.endswith(("t30", "t60", "t90")):
            assert found[name] == pytest.approx(expected[name][0], rel=1e-6, abs=1e-9), name
    # A rise time lies between the exact times for levels one rung, 2.9%, below and above its own.
    size = np.abs(readings[100:1000] - readings[:100].mean())
    for share in 30, 60, 90:
        levels = share / 100 * size.max() * np.array([1 / 1.03, 1.03])
        earliest_s, latest_s = time_to_reach(TIME_S[:900], np.array([size, size]), levels)
        assert earliest_s - 0.05 <= found[f"t{share}"] <= latest_s + 0.05


@pytest.mark.parametrize("level", [0.0, -3.3, 0.1, 47_000.7])
def test_a_flat_channel_has_no_response_on_either_scale(level):
    readings = np.full(len(TIME_S), level)
    found = measure(readings, plan=None)
    assert {value for name, value in found.items() if not marks_day(f"a.{name}")} == {0.0}
    assert found["baseline"] == found["level"] == level


def test_a_step_between_baseline_and_exposure_is_seen():
    found = measure(np.where(TIME_S < 5, 10.0, 30.0))
    assert (found["t90"], found["max_slope"]) == (0, pytest.approx(400))
    assert found["ema_rise_10"] == pytest.approx(2)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_few_missing_readings_are_stepped_over(bad):
    readings = exponential(-600, 3)
    holed = readings.copy()
    holed[[0, 99, 140, 141, 999, 1300]] = bad
    assert measure(holed) == pytest.approx(measure(readings), rel=0.01)


def test_a_reading_with_no_log_counts_as_missing_for_logs_only():
    readings = exponential(-600, 3)
    readings[700] = 0
    found = measure(readings, names=["max_response", "log_max_response"])
    assert list(found.values()) == pytest.approx([-1000, np.log(0.4)], rel=1e-4)


def test_the_first_reading_stands_in_for_a_missing_baseline():
    readings = exponential(-600, 3)
    assert measure(readings[100:], TIME_S[100:]) == pytest.approx(measure(readings))


def test_samples_go_on_after_a_late_first_reading_with_no_baseline():
    readings = np.where(TIME_S < 11, np.nan, TIME_S)[100:]
    found = measure(readings, TIME_S[100:], names=["sample_7", "sample_8"])
    assert list(found.values()) == pytest.approx([29, 34])


def test_only_the_end_of_a_long_baseline_counts():
    time_s = np.arange(-100 * 20, 80 * 20) / 20
    readings = exponential(-600, 3, time_s) + np.where(time_s < -5, 5000, 0)
    assert measure(readings, time_s)["max_response"] == pytest.approx(-600)


@pytest.mark.parametrize("lost", [slice(400, None), slice(200, 800)], ids=["cut", "hole"])
def test_too_few_readings_give_no_feature(lost):
    kept = np.ones(len(TIME_S), bool)
    kept[lost] = False
    readings = exponential(-600, 3)
    for found in measure(readings[kept], TIME_S[kept]), measure(np.where(kept, readings, np.nan)):
        late = [name for name in found if "sample" not in name and "baseline" not in name]
        assert np.isnan([found[name] for name in late]).all()
        assert np.isnan(found["sample_9"])


def test_a_missing_recovery_costs_only_its_own_features():
    found = measure(exponential(-600, 3)[:1000], TIME_S[:1000])
    lost = {name for name, value in found.items() if np.isnan(value)}
    assert lost == {name for name in found if any(w in name for w in ("slope", "fall", "left"))}


def test_the_length_of_a_recording_does_not_leak():
    plan = SniffPlan("cycle", ("a",), 20, 5, 20, 0)
    readings = exponential(-600, 30)
    assert measure(readings, plan=plan) == measure(readings[:500], TIME_S[:500], plan)


def cut(recording, samples):
    parts = {name: getattr(recording, name)[:samples] for name in ("time_s", "phase", "values")}
    return replace(recording, **parts)


def test_one_cut_recording_does_not_shorten_the_plan():
    dataset = sniffs()
    first, *rest = dataset.recordings
    spoilt = replace(dataset, recordings=(cut(first, 20), *rest))
    assert plan_for(spoilt) == SniffPlan("cycle", dataset.channels, 5, 2, 9, 5)
    assert np.isnan(extract_features(spoilt).values).any(axis=1).tolist() == [True] + [False] * 17


def test_recordings_of_different_lengths_with_no_recovery_all_get_features():
    dataset = sniffs()
    recordings = tuple(cut(each, 38 + number) for number, each in enumerate(dataset.recordings))
    table = extract_features(replace(dataset, recordings=recordings))
    assert np.isfinite(table.values).all()
    assert not any("fall" in name for name in table.names)


def test_channels_are_matched_by_name():
    dataset = sniffs()
    plan = plan_for(dataset)
    recordings = tuple(replace(each, values=each.values[:, ::-1]) for each in dataset.recordings)
    turned = Dataset(dataset.channels[::-1], recordings)
    assert (extract_features(turned, plan).values == extract_features(dataset, plan).values).all()
    with pytest.raises(EnoseError, match=r"lacks the model's channel 'TGS'\. It has 'x'"):
        extract_features(replace(turned, channels=("x", *turned.channels[1:])), plan)


@pytest.mark.parametrize("name", ["a.mean", "a.log_dr_norm", "b.t90", "t90"])
def test_a_wrong_name_is_refused(name):
    with pytest.raises(EnoseError, match=name):
        ready_at_s(name, PLAN)


def test_the_catalogue():
    assert len(PAPER_FEATURES) == 16 and set(PAPER_FEATURES) < set(channel_features(PLAN))
    ready_s = [ready_at_s(f"a.{name}", PLAN) for name in ("sample_2", "log_t30", "min_slope")]
    assert ready_s == [10, 45, 75]
    assert mark_of("a.log_sample_2", PLAN) == ("a", 10, 10)
    assert mark_of("a.ema_fall_10", PLAN) == ("a", 45, 75)


def test_baselines_are_the_mean_before_the_gas():
    dataset = sniffs()
    expected = [each.values[:10].mean(axis=0) for each in dataset.recordings]
    levels = extract_levels(dataset, plan_for(dataset), dataset.channels)
    assert levels.values == pytest.approx(np.array(expected))
