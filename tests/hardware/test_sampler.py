"""What the sampler adds to the cycle: the climate, and sensors that a job does not need."""

from types import SimpleNamespace

import numpy as np
import pytest

from enose.board.simulation.setups import CYCLE, SENSORS, simulated_config
from enose_device.faults import SensorFault
from enose_device.job import Job
from enose_device.sampler import BEFORE, Sampler
from enose_shared.phases import EXPOSURE
from enose_sim.clock import Clock
from enose_sim.rig import SimulatedRig

CONFIG = simulated_config(cycle=CYCLE | {"mode": "onset", "warmup_s": 0}) | {"climate": "air"}


def sniff(needed, broken=None, climate=lambda sample: (21.0, 40.0)):
    """The rows of one sniff for a model of these channels. The smell comes after 300 samples."""
    rig, clock = SimulatedRig(CONFIG, 0, broken), Clock(lambda ms: None)
    rig.set_phase = lambda phase: None
    rig.climate = lambda: climate(sampler.pacer.slot)
    listener = SimpleNamespace(serve=lambda: False, report=lambda *state: None)
    sampler = Sampler(CONFIG, rig, clock, listener)
    job = Job(CONFIG, {})
    job.indices = needed
    sampler.start(job)
    rows = []
    for phase in sampler.recording():
        if sampler.pacer.slot == 300:
            rig.present(1)
        if phase != BEFORE:
            rows.append((phase, *sampler.values))
    return np.array(rows)


def test_a_dead_sensor_blocks_only_a_job_that_needs_it():
    rows = sniff([0, 2], broken=SENSORS[1])
    assert len(rows) == 320 and np.isfinite(rows[:, [1, 3]]).all()
    with pytest.raises(SensorFault, match=SENSORS[2]):
        sniff([0, 2], broken=SENSORS[2])


def test_the_climate_ends_each_sample_and_starts_no_sniff():
    def climate(slot):
        return None if slot == 310 else (21.0, 40.0 if slot < 200 else 80.0)

    rows = sniff([0], climate=climate)
    assert rows[0, -2:].tolist() == [21, 80]
    assert rows[np.isnan(rows[:, -1]), 0].tolist() == [EXPOSURE]
