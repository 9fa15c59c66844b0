"""A stream model that is left running."""

from dataclasses import replace

import numpy as np
import pytest

from enose.backends import backend
from enose.backends.agreement import export_model
from enose.datasets.recording import Dataset, Recording
from enose.features.extraction import board_samples, extract_features, measure
from enose.features.limits import with_limits
from enose.features.plan import plan_for
from enose.jobs.prediction import predict
from enose.model.pipeline import deploy
from enose_shared.phases import STREAM
from enose_shared.sniff import Sniff
from support.models import fit

PERIOD_S = 5
HOUR = 3600 // PERIOD_S  # in samples
LEVELS = {"air": (30e3, 20e3, 50e3), "coffee": (12e3, 16e3, 20e3), "tea": (24e3, 7e3, 40e3)}
STRANGER = (29e3, 19e3, 25e3)
NAMES = ["a.log_mean", "b.mean", "c.log_mean"]


def stream(levels, label="", seed=0):
    values = levels * np.random.default_rng(seed).normal(1, 0.002, np.shape(levels))
    time_s, phase = PERIOD_S * np.arange(len(values)), np.full(len(values), STREAM, np.uint8)
    return Recording(label, label, None, time_s.astype(float), phase, values)


def room(*recordings):
    return Dataset(("a", "b", "c"), recordings)


def steady(levels, hours):
    return np.tile(levels, (round(hours * HOUR), 1))


def training_set(levels_by_label):
    rng = np.random.default_rng(0)
    return room(
        *(
            stream(steady(levels * rng.normal(1, 0.01, 3), 0.05), label)
            for label, levels in list(levels_by_label.items()) * 8
        )
    )


def trained(levels_by_label=LEVELS, unknown_distance=0.25):
    dataset = training_set(levels_by_label)
    plan = with_limits(plan_for(dataset), dataset)
    table = extract_features(dataset, plan, NAMES)
    fitted = fit(table.values, table.labels, names=NAMES, unknown_distance=unknown_distance)
    return deploy(fitted, plan)


def labels_of(deployed, levels):
    """The label of each window."""
    table, _, displaced = measure(room(stream(levels)), deployed.plan, NAMES)
    verdicts = deployed.classify(table.values)
    return np.where(
        verdicts.unknown | displaced, "unknown", np.array(deployed.labels)[verdicts.nearest]
    )


def drifting(levels):
    """By up to 30%, each sensor its own way, with a daily swing on top."""
    hours = np.arange(len(levels))[:, None] / HOUR
    wander = 1 + np.array([-0.3, 0.3, -0.2]) * hours / hours.max()
    return levels * wander * (1 + 0.1 * np.sin(2 * np.pi * hours / 24))


def test_a_drift_is_followed_and_a_smell_of_an_hour_is_not():
    hourly = (["air"] * 3 + ["coffee"] + ["air"] * 3 + ["tea"]) * 6
    levels = drifting(np.concatenate([steady(LEVELS[label], 1) for label in hourly]))
    expected = np.repeat(hourly, HOUR // 8)
    assert (labels_of(trained(), levels) == expected).mean() > 0.97


def clean_air_of(dataset):
    plan = with_limits(plan_for(dataset), dataset)
    return None if plan.clean_class is None else plan.level_labels[plan.clean_class]


@pytest.mark.parametrize("smells", [("coffee",), ("coffee", "tea")])
@pytest.mark.parametrize("unit", ["ohm", "V"])
def test_clean_air_is_found_whatever_it_is_called(smells, unit):
    levels = {"空気": LEVELS["air"]} | {smell: LEVELS[smell] for smell in smells}
    if unit == "V":
        levels = {label: 5 * 1e4 / np.add(ohms, 1e4) for label, ohms in levels.items()}
    assert clean_air_of(replace(training_set(levels), units=(unit,) * 3)) == "空気"


@pytest.mark.parametrize(("variation", "found"), [(0.1, "Luft"), (0.01, None)])
def test_with_no_unit_clean_air_is_the_steadier_of_two_labels(variation, found):
    rng = np.random.default_rng(0)
    spreads = {"Luft": (LEVELS["air"], 0.01), "Kaffee": (LEVELS["coffee"], variation)}
    recordings = [
        stream(steady(levels * rng.normal(1, spread, 3), 0.05), label)
        for label, (levels, spread) in list(spreads.items()) * 20
    ]
    assert clean_air_of(room(*recordings)) == found


def test_neither_a_smell_nor_a_grade_of_a_slow_change_is_taken_for_clean_air():
    assert clean_air_of(training_set({"a": LEVELS["coffee"], "b": LEVELS["tea"]})) is None
    grades = np.split(np.geomspace(LEVELS["air"], np.divide(LEVELS["air"], 4), 3 * HOUR), 3)
    spoiling = room(*map(stream, grades, ("fresh", "stale", "spoilt")))
    assert clean_air_of(replace(spoiling, units=("ohm",) * 3)) is None


@pytest.mark.parametrize("engine", ["host", "onnx", "device", "c"])
def test_sensors_that_all_sink_alike_get_no_label(micropython, tmp_path, engine):
    deployed = trained(unknown_distance=50)  # by which any window would get one
    rows = extract_features(training_set(LEVELS), deployed.plan, NAMES).values
    model = export_model(tmp_path / "model", deployed, rows, {}, {})
    levels = [*(np.multiply(LEVELS["air"], factor) for factor in (0.5, 0.7, 0.9)), (4e3, 14e3, 9e3)]
    found = predict(model, room(*(stream(steady(each, 0.05)) for each in levels)), engine)
    assert found.labels == ["unknown", "unknown", "air", "coffee"]
    assert None not in found.nearest and not any(found.faults)


@pytest.mark.parametrize(("smell", "label"), [(STRANGER, "unknown"), (LEVELS["tea"], "tea")])
def test_a_smell_that_stays_for_hours_is_not_learnt_away(smell, label):
    found = labels_of(trained(), np.r_[steady(smell, 4), steady(LEVELS["air"], 1)])
    assert found.tolist() == [label] * (4 * HOUR // 8) + ["air"] * (HOUR // 8)


def test_a_baseline_that_has_jumped_is_found_again():
    found = labels_of(trained(), steady(np.multiply(LEVELS["air"], 0.7), 13))
    assert (found[0], found[-1]) == ("unknown", "air")


@pytest.mark.parametrize(
    ("levels", "moved"),
    [
        (LEVELS["air"], False),
        (LEVELS["coffee"], False),
        (STRANGER, False),
        (np.multiply(LEVELS["coffee"], 1.3), False),  # as it comes or goes
        ((4e3, 14e3, 9e3), False),  # stronger than any trained smell
        ((42e3, 20e3, 50e3), True),
        (np.multiply(LEVELS["air"], 0.7), True),
        (np.multiply(LEVELS["tea"], 0.7), True),
        (np.multiply(LEVELS["air"], 1.3), True),
    ],
)
def test_sensors_that_all_shift_alike_have_moved(levels, moved):
    sniff = Sniff(trained().device)
    for number, values in enumerate(stream(steady(levels, 0.02)).values):
        sniff.add(number * PERIOD_S * 10**6, STREAM, values)
    assert sniff.baseline_moved() == moved


@pytest.mark.parametrize("restart_s", [None, 1000], ids=["one clock", "restarted"])
def test_the_board_follows_as_the_host_does(restart_s):
    deployed, dataset = trained(), room(stream(drifting(steady(LEVELS["air"], 12))))
    sniff, found = Sniff(deployed.device), []
    for time_us, phase, values in zip(
        *board_samples(dataset, deployed.plan, NAMES)[0], strict=True
    ):
        sniff.add(time_us % (restart_s * 10**6) if restart_s else time_us, phase, values)
        if sniff.ready() and time_us // (PERIOD_S * 10**6) % 8 == 7:
            found.append(sniff.features())
    assert found == pytest.approx(measure(dataset, deployed.plan, NAMES).table.values, rel=1e-9)
    assert found[-1][1] == pytest.approx(LEVELS["air"][1], rel=0.02)


@pytest.mark.parametrize("engine", ["device", "c"])
def test_every_engine_follows_alike(micropython, engine):
    deployed = trained()
    levels = np.concatenate(
        [steady(LEVELS[label], 1) for label in ["air", "air", "air", "tea"] * 2]
    )
    levels *= np.geomspace(1, [0.8, 1.25, 0.8], len(levels))
    samples = board_samples(room(stream(levels)), deployed.plan, NAMES)
    [answers] = backend(engine).replay(deployed, samples)
    shown = np.where(answers["unknown"], "unknown", np.array(deployed.labels)[answers["nearest"]])
    assert shown.tolist() == labels_of(deployed, levels).tolist()
    assert shown[-HOUR // 8 - 1] == "air"


def test_recalibrating_with_one_label_moves_the_levels_of_all():
    plan = with_limits(trained().plan, training_set({"tea": np.multiply(LEVELS["tea"], 0.5)}))
    assert plan.level_labels[plan.clean_class] == "air"
    assert plan.limits[0].class_levels == pytest.approx([15e3, 6e3, 12e3], rel=0.02)


def test_a_channel_that_touches_zero_has_logs_and_is_not_followed():
    dataset = training_set(LEVELS)
    values = dataset.recordings[0].values * [0, 1, 1]
    first = replace(dataset.recordings[0], values=values)
    dataset = room(first, *dataset.recordings[1:])
    plan = with_limits(plan_for(dataset), dataset)
    assert np.isfinite(extract_features(dataset, plan).values).all()
    assert [any(each.class_levels) for each in plan.limits] == [False, True, True]
