"""The sniff cycle by itself. The firmware's and capture's tests cover its two drivers."""

import pytest

from enose_shared import cycle as cycles
from enose_shared.phases import BASELINE, EXPOSURE, RECOVERY, STREAM

LENGTHS_MS = (4000, 6000, 30_000)


def wait(cycle, level=lambda slot: 100.0, press_at=None, limit=2000):
    """The state before each sample that is watched, until a sniff begins."""
    cycles.await_sniff(cycle)
    states = []
    while cycle.state != cycles.RUNNING and len(states) < limit:
        states.append(cycles.STATES[cycle.state])
        cycles.watch(cycle, [level(len(states))], len(states) == press_at)
    return states


def sniff(cycle, level=lambda phase: 100.0):
    phases = []
    while (phase := cycles.phase_at(cycle, len(phases))) != cycles.OVER:
        cycles.follow(cycle, phase, [level(phase)])
        phases.append(phase)
    return phases


def test_it_warms_up_and_settles_and_the_next_sniff_follows_a_good_recovery_at_once():
    cycle = cycles.new_cycle("timed", 10, LENGTHS_MS, [0], warmup_ms=3000)
    states = wait(cycle)
    assert states[:31] == ["warming"] * 30 + ["settling"]
    assert sniff(cycle) == [BASELINE] * 40 + [EXPOSURE] * 60 + [RECOVERY] * 300
    assert wait(cycle) == []


def test_a_steady_level_under_gas_is_not_taken_for_a_baseline():
    cycle = cycles.new_cycle("timed", 10, (4000, 60_000, 0), [0])
    first_wait = wait(cycle)
    sniff(cycle, lambda phase: 30.0 if phase == EXPOSURE else 100.0)
    assert wait(cycle) == first_wait


def test_a_press_is_kept_until_the_sensors_have_settled():
    cycle = cycles.new_cycle("button", 10, LENGTHS_MS, [0])
    states = wait(cycle, press_at=3)
    assert states[:4] == ["waiting"] * 3 + ["settling"] and cycle.state == cycles.RUNNING
    sniff(cycle)
    assert set(wait(cycle)) == {"waiting"}


def test_a_response_is_the_first_sample_of_the_exposure():
    cycle = cycles.new_cycle("onset", 10, LENGTHS_MS, [0])
    watched = len(wait(cycle, lambda number: 50.0 if number >= 500 else 100.0))
    assert 500 - (watched - cycle.lead_slots + 1) == cycle.gas_on_slot == 40


@pytest.mark.parametrize("must_settle", [True, False])
def test_a_response_that_comes_before_a_whole_baseline_starts_nothing(must_settle):
    cycle = cycles.new_cycle("onset", 10, LENGTHS_MS, [0], must_settle)
    wait(cycle, lambda number: 50.0 if number >= 20 else 100.0)
    assert cycle.state == cycles.WAITING


def test_a_stream_settles_once_and_may_be_endless():
    cycle = cycles.new_cycle("window", 10, (0, 2000, 0), [0])
    assert wait(cycle) and sniff(cycle) == [STREAM] * 20 and not wait(cycle)
    assert cycles.phase_at(cycles.new_cycle("window", 10, (0, 0, 0), [0]), 10**9) == STREAM
