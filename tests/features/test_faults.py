"""A bad reading gets no label, and the same reason from `Sniff` as from the batch loops."""

from dataclasses import replace

import numpy as np
import pytest

from enose.features.extraction import board_samples, extract_features, measure
from enose.features.limits import with_limits
from enose.features.plan import plan_for
from enose.model.pipeline import deploy
from enose_shared import health
from enose_shared.sniff import Sniff
from support.models import fit, sniffs

NAMES = {False: ["MQ-3.log_dr", "TGS.t60"], True: ["MQ-3.log_mean", "TGS.mean"]}


def trained(dataset, names):
    plan = with_limits(plan_for(dataset), dataset)
    table = extract_features(dataset, plan, names)
    return deploy(fit(table.values, table.labels, names=names), plan)


def changed(dataset, change):
    first = dataset.recordings[0]
    values = first.values.copy()
    change(values)
    return replace(dataset, recordings=(replace(first, values=values),))


def on_the_board(deployed, dataset):
    """The Sniff at each of its verdicts on the first recording."""
    sniff = Sniff(deployed.device, overlap=False)
    for sample in zip(*board_samples(dataset, deployed.plan, deployed.features)[0], strict=True):
        sniff.add(*sample)
        if sniff.ready():
            yield sniff
            if deployed.plan.mode == "cycle":
                return


def holding(channel, value):
    return lambda values: values[:, channel].fill(value)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda values: None, None),
        (holding(1, 0), None),  # the model does not use it
        (holding(2, 20_000), (health.STUCK, "TGS")),
        (holding(0, 0), (health.STUCK, "MQ-3")),
        (holding(0, np.nan), (health.NO_READING, "MQ-3")),
        (lambda values: np.divide(values, 1000, values), (health.OUT_OF_RANGE, "MQ-3")),
    ],
    ids=["sound", "unused", "stuck", "zero", "missing", "kilohms"],
)
def test_a_fault_is_named_and_withholds_the_label(stream, change, fault):
    deployed = trained(sniffs(stream=stream), NAMES[stream])
    new = changed(sniffs(1, seed=1, stream=stream), change)
    table, faults, _ = measure(new, deployed.plan, deployed.features)
    found = [(sniff.fault(), sniff.verdict()) for sniff in on_the_board(deployed, new)]
    assert [each for each, _ in found] == faults == [fault] * len(found) != []
    assert {verdict == ("unknown", None, 0) for _, verdict in found} == {fault is not None}
    assert np.isnan(table.values).all() == (fault is not None)


@pytest.mark.parametrize("stream", [False, True])
def test_sniff_and_batch_agree_wherever_a_sensor_sticks(stream):
    deployed, seen = trained(sniffs(stream=stream), NAMES[stream]), set()
    for start in range(0, 80, 3):
        new = changed(sniffs(1, 1, stream), lambda values, at=start: values[at:, 2].fill(15_000))
        faults = measure(new, deployed.plan, deployed.features).faults
        assert [sniff.fault() for sniff in on_the_board(deployed, new)] == faults
        seen.update(faults)
    assert seen == {None, (health.STUCK, "TGS")}


def test_a_sensor_that_rested_in_training_may_rest():
    dataset = sniffs()
    coarse = [replace(each, values=each.values.round(-3)) for each in dataset.recordings]
    dataset = replace(dataset, recordings=tuple(coarse))
    deployed = trained(dataset, NAMES[False])
    assert set(measure(dataset, deployed.plan, deployed.features).faults) == {None}


def test_a_steady_climate_is_a_feature_and_no_fault():
    def with_climate(each):
        humidity = np.full(80, {"coffee": 40.0, "tea": 60.0}.get(each.label, 80.0))
        return replace(each, climate=np.c_[np.full(80, np.nan), humidity])

    dataset = sniffs()
    dataset = replace(dataset, recordings=tuple(map(with_climate, dataset.recordings)))
    names = [name for name in extract_features(dataset).names if name.startswith(("hum", "temp"))]
    assert names == ["humidity_percent.baseline", "humidity_percent.max_response"]
    sniff = next(on_the_board(trained(dataset, names[:1]), dataset))
    assert (sniff.features(), sniff.fault(), sniff.verdict()[0]) == ([40], None, "coffee")
    partly = replace(dataset, recordings=(sniffs().recordings[0], *dataset.recordings[1:]))
    assert plan_for(partly).channels == dataset.channels
