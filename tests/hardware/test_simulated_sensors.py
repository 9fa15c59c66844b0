import json

import numpy as np
import pytest

from enose.board.link import BoardLink
from enose.board.messages import Sample
from enose.board.simulation.setups import simulated_config
from enose.board.simulator import SimulatedBoard
from enose.hardware.board_file import load_board
from enose_shared.phases import BASELINE, EXPOSURE
from enose_sim.rig import SimulatedRig


@pytest.mark.parametrize(
    ("name", "has_climate"), [("grove", False), ("bme688", True), ("mcp3008", False)]
)
def test_a_board_has_a_twin_in_its_own_units(name, has_climate):
    with SimulatedBoard(board=name) as board, BoardLink(board.port) as link:
        samples = [each for each in link.record(1, "whisky") if isinstance(each, Sample)]
        assert link.hello.units == load_board(name).units
    values, phases = (np.array([getattr(s, key) for s in samples]) for key in ("values", "phase"))
    response = values[phases == EXPOSURE][-1] / values[phases == BASELINE].mean(0)
    if name == "grove":
        assert np.all(response > 1.02) and values.max() < 3.3
    else:
        assert np.all(response < 0.98) and values.min() > 1000
    assert all((sample.climate is not None) == has_climate for sample in samples)


def readings(rig, count, apart_hours=0):
    rows, climates = np.empty((count, 6)), []
    for row in rows:
        rig.skip(apart_hours)
        rig.read(range(6), row)
        climates.append(rig.climate())
    return rows, np.array(climates)


def test_a_twin_has_the_steps_of_its_adc():
    rows, _ = readings(SimulatedRig(json.loads(load_board("mcp3008").to_device_json()), 0), 200)
    assert all(len(set(column)) <= 8 for column in rows.T)


def month(seed, **weather):
    rig = SimulatedRig(simulated_config() | {"climate": "air", "weather": weather}, seed)
    rig.skip(24)  # past the first hours' drift
    return readings(rig, 30 * 24, apart_hours=1)


@pytest.mark.parametrize("seed", range(3))
def test_humidity_swings_daily_and_the_sensors_fall_with_it(seed):
    rows, climates = month(seed, humidity_swing_percent=20)
    humidity = climates[:, 1]
    assert np.ptp(humidity.reshape(30, 24), axis=1) == pytest.approx(40, abs=8)
    assert all(np.corrcoef(humidity, column)[0, 1] < -0.98 for column in rows.T)


@pytest.mark.parametrize("seed", range(3))
def test_baselines_wander_slowly_by_the_share_that_is_asked(seed):
    shares = month(seed, wander=0.3)[0] / month(seed)[0] - 1
    assert 0.25 < np.abs(shares).max() < 0.301
    assert np.abs(np.diff(shares, axis=0)).max() < 0.03
