"""The firmware's loop, on a scripted rig."""

import json
import os
import subprocess
from collections import Counter
from math import exp
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from enose.board.messages import End, Fault, Gap, Hello, Sample, Status, Verdict
from enose.board.simulation.setups import simulated_config
from enose_device.faults import SensorFault
from enose_device.watchdog import GRACE_MS, Watchdog
from enose_shared import protocol
from enose_shared.phases import BASELINE, EXPOSURE, RECOVERY
from support.flashable import deployed_on, recordings_in
from support.models import sniffs
from support.scripted_board import ScriptedBoard
from support.scripted_runs import CHANNELS, COFFEE, coffee, of, run

ROOT = Path(__file__).parents[2]
FEATURES = ["MQ-3.dr_norm", "TGS.dr_norm"]


@pytest.fixture(scope="module")
def model():
    limits = np.array([[15e3, 25e3]] * 3)
    return deployed_on(sniffs(), FEATURES, baseline_range=limits, unknown_distance=1.0)[0]


@pytest.fixture
def slot(tmp_path):
    def make(model=None, channels=CHANNELS, **cycle):
        timing = {"mode": "timed", "baseline_s": 2, "exposure_s": 9, "recovery_s": 5, "warmup_s": 0}
        config = simulated_config(channels, 5, timing | cycle)
        (tmp_path / "board.json").write_text(json.dumps(config, ensure_ascii=False), "utf-8")
        if model:
            (tmp_path / "model.bin").write_bytes(getattr(model, "device_bytes", model))
        return str(tmp_path)

    return make


def first_verdict_s(timed):
    return next(time_ms for time_ms, message in timed if isinstance(message, Verdict)) / 1000


def test_it_names_smells_unasked_and_reads_only_the_models_sensors(slot, model):
    read = set()
    board = ScriptedBoard(slot(model), lambda board, index: read.add(index) or coffee(board, index))
    timed = run(board, 75)
    assert [(v.label, v.baseline_moved) for v in of(Verdict, timed)] == [("coffee", False)] * 3
    assert read == {0, 2}
    assert not of(Sample, timed)
    assert board.phase is None  # Ctrl-C came in mid-cycle


def test_sensors_go_by_name_in_any_case_and_an_unused_one_may_be_absent(slot, model):
    channels = ("TGS", "spare", "MQ-3")
    folder = slot(model, ("tgs", "spare", "Mq-3"))
    board = ScriptedBoard(folder, lambda b, index: coffee(b, index, channels))
    assert of(Verdict, run(board, 30))[0].label == "coffee"


def test_recording_reads_every_sensor_and_works_the_valve(slot, model):
    board = ScriptedBoard(slot(model), lambda board, index: 1000 * index + (board.phase or 0))
    board.command(protocol.RECORD, 7, cycles=2)
    board.command(protocol.RECORD, 7, cycles=2)  # a repeat, which must not start it again
    timed = run(board, 100)
    first, second = recordings_in(message for _, message in timed)
    assert np.array_equal(first.time_s, np.arange(80) / 5)
    assert np.array_equal(first.phase, np.repeat([BASELINE, EXPOSURE, RECOVERY], [10, 45, 25]))
    assert np.array_equal(second.values, first.phase[:, None] + [0.0, 1000, 2000])
    assert of(Status, timed)[-1] == Status("idle", request=7, climate=(21.5, 40))
    assert not of(Verdict, timed)


def test_no_verdict_until_warm(slot, model):
    timed = run(ScriptedBoard(slot(model, warmup_s=120), coffee), 160)
    assert 120 + 10 + 10 < first_verdict_s(timed) < 145  # then two blocks to settle, and a sniff
    assert of(Status, timed)[0].state == "warming"


def test_no_verdict_while_a_sensor_is_still_moving(slot, model):
    def ohms(board, index):
        return coffee(board, index) * (1 + (index == 2) * max(0, 100 - board.now_ms / 1000) / 100)

    timed = run(ScriptedBoard(slot(model), ohms), 140)
    assert first_verdict_s(timed) > 110
    assert {status.channel for time_ms, status in timed if 12e3 < time_ms < 99e3} == {"TGS"}


def test_the_button_starts_one_sniff(slot, model):
    board = ScriptedBoard(slot(model, mode="button"), coffee)
    board.press_at_ms = 50_000
    timed = run(board, 200)
    assert [verdict.label for verdict in of(Verdict, timed)] == ["coffee"]
    assert first_verdict_s(timed) == pytest.approx(50 + 2 + 9, abs=0.5)


def coffee_at_40_s(board, index):
    since_s = board.now_ms / 1000 - 40
    return 20e3 * (1 - COFFEE[CHANNELS[index]] * (1 - exp(-since_s / 2)) * (0 < since_s < 10))


def test_a_response_starts_one_sniff(slot, model):
    timed = run(ScriptedBoard(slot(model, mode="onset"), coffee_at_40_s), 200)
    assert [verdict.label for verdict in of(Verdict, timed)] == ["coffee"]
    assert first_verdict_s(timed) == pytest.approx(49, abs=0.5)


def test_a_sniff_started_by_a_response_has_the_baseline_from_before_it(slot):
    board = ScriptedBoard(slot(mode="onset", baseline_s=20), coffee_at_40_s)
    board.command(protocol.RECORD, 1, cycles=1)
    (recording,) = recordings_in(message for _, message in run(board, 200))
    assert np.array_equal(recording.time_s, np.arange(170) / 5)
    assert np.all(recording.values[recording.phase == BASELINE] == 20e3)
    expected = 20e3 * (1 - 0.6 * (1 - np.exp(-np.arange(1, 46) / 10)))
    assert recording.values[recording.phase == EXPOSURE, 0] == pytest.approx(expected)


def test_windows_slide_without_end(slot):
    model = deployed_on(sniffs(stream=True), ["MQ-3.mean", "TGS.mean"])[0]

    def ohms(board, index):
        depths = (0.6, 0.2, -0.3) if board.now_ms < 100_000 else (0.2, 0.6, 0.1)
        return 20e3 * (1 - depths[index])

    timed = run(ScriptedBoard(slot(model, mode="window"), ohms), 1200)
    labels = [(time_ms, m.label) for time_ms, m in timed if isinstance(m, Verdict)]
    assert {label for time_ms, label in labels if time_ms < 100_000} == {"coffee"}
    assert {label for time_ms, label in labels if time_ms > 105_000} == {"tea"}
    assert len(labels) == pytest.approx(1190 / 2, abs=3)


def test_a_strange_smell_is_unknown_with_its_nearest_class(slot, model):
    def ohms(board, index):
        return 20e3 * (1 + 3 * (index == 2) * (board.phase == EXPOSURE))

    verdict = of(Verdict, run(ScriptedBoard(slot(model), ohms), 30))[0]
    assert verdict.label == "unknown"
    assert verdict.nearest in model.labels


def test_a_moved_baseline_is_reported(slot, model):
    board = ScriptedBoard(slot(model), lambda board, index: 3 * coffee(board, index))
    verdict = of(Verdict, run(board, 30))[0]
    assert (verdict.label, verdict.baseline_moved) == ("coffee", True)


@pytest.mark.parametrize(
    ("error", "fault"),
    [
        (SensorFault("TGS", "zero"), Fault("zero", "TGS")),
        (ZeroDivisionError("oops"), Fault("crash", None, "ZeroDivisionError: oops")),
        (MemoryError("full"), Fault("crash", None, "MemoryError: full")),
    ],
)
def test_a_fault_stops_the_pump_and_the_verdicts_until_it_clears(slot, model, error, fault):
    phases = []

    def ohms(board, index):
        if 15_000 <= board.now_ms < 60_000:
            phases.append(board.phase)
            if len(phases) == 5:
                board.command(protocol.DESCRIBE, 9)
            raise error
        return coffee(board, index)

    timed = run(ScriptedBoard(slot(model), ohms), 100)
    assert phases[0] == EXPOSURE and set(phases[1:]) == {None}
    assert set(of(Fault, timed)) == {fault}
    assert of(Hello, timed)[-1].faults == (fault,)
    assert first_verdict_s(timed) > 60 + 10 + 10


def test_a_fault_cuts_the_recording_which_is_then_taken_again(slot):
    def ohms(board, index):
        if board.now_ms == 15_000:
            raise SensorFault("TGS", "full_scale")
        return 1.0

    board = ScriptedBoard(slot(), ohms)
    board.command(protocol.RECORD, 1, cycles=1)
    assert of(End, run(board, 60)) == [End(False, 0), End(True, 0)]


def test_a_slow_reading_skips_slots_and_shifts_none(slot):
    def ohms(board, index):
        if board.now_ms == 3000:
            board.clock.sleep_ms(700)
        return board.now_ms

    board = ScriptedBoard(slot(), ohms)
    board.command(protocol.RECORD, 1, cycles=1, settle=False)
    timed = run(board, 60)
    assert of(End, timed) == [End(True, 2)]
    assert of(Sample, timed)[-1] == Sample(15.8, RECOVERY, (15800,) * 3)


def test_a_host_that_stops_reading_costs_frames_but_no_time(slot):
    readings_ms = []

    def ohms(board, index):
        board.host_reads = not 2000 <= board.now_ms < 12_000
        readings_ms.append(board.now_ms)
        return 1.0

    board = ScriptedBoard(slot(), ohms)
    board.command(protocol.RECORD, 1, cycles=1, settle=False)
    timed = run(board, 16)
    assert sorted(set(readings_ms)) == list(range(0, 16_000, 200))
    assert len(of(Gap, timed)) == 1
    assert of(End, timed) == [End(True, 80 - len(of(Sample, timed)))]
    assert 30 < len(of(Sample, timed)) < 50


def test_noise_and_bad_commands_change_nothing(slot, model):
    board = ScriptedBoard(slot(model), coffee)
    board.typed = bytes(range(4, 256)) * 4 + b"\n" + protocol.encode(protocol.STOP, 1, {})[:-20]
    board.typed += b"\n" + protocol.encode(b"?", 2, {}) + protocol.encode(protocol.STOP, 3, 5)
    assert len(of(Verdict, run(board, 75))) == 3


@pytest.mark.parametrize("place", [0, 5, 20, 300, -1])
def test_a_corrupt_model_is_refused(slot, model, place):
    damaged = bytearray(model.device_bytes)
    damaged[place] ^= 0x10
    board = ScriptedBoard(slot(bytes(damaged)), coffee)
    board.command(protocol.CLASSIFY, 1)
    timed = run(board, 60)
    (hello,) = of(Hello, timed)
    assert (hello.model_id, hello.faults[0].code) == (None, "model")
    assert not of(Verdict, timed)


def test_a_board_with_a_damaged_board_file_says_so(slot):
    folder = slot()
    Path(folder, "board.json").write_text("{", "utf-8")
    (hello,) = of(Hello, run(ScriptedBoard(folder, coffee), 3))
    assert "enose flash --board" in hello.faults[0].explanation


@pytest.mark.parametrize("chip", ["Raspberry Pi Pico with RP2040", "Generic ESP32 module"])
def test_the_watchdog_waits_a_minute_is_fed_and_lets_go_at_ctrl_c(slot, model, chip):
    started, fed_ms = [], []

    def start(timeout):
        started.append((board.now_ms, timeout))
        return SimpleNamespace(feed=lambda: fed_ms.append(board.now_ms))

    machine = SimpleNamespace(WDT=start, mem32=Counter({0x40058000: 0x47000000}))
    board = ScriptedBoard(slot(model), coffee)
    board.firmware._watchdog = Watchdog(machine, board.clock, chip)
    run(board, 100)
    assert started[0] == (GRACE_MS, 8000)
    assert max(np.diff([GRACE_MS, *fed_ms, 100_000])) < 100
    if "RP2040" in chip:
        assert machine.mem32 == {0x40058000: 0x07000000}
    else:
        assert started[-1][1] > 7 * 24 * 3600 * 1000


def micropython_env():
    folders = (str(ROOT / folder) for folder in ("device", "shared", "tests"))
    return os.environ | {"MICROPYPATH": os.pathsep.join(folders)}


def test_a_thousand_cycles_across_a_tick_wrap_leave_the_heap_flat(slot, model, micropython):
    program = f"from support.scripted_board import soak; soak({slot(model)!r}, 1000)"
    command = [micropython, "-c", program]
    seen = json.loads(subprocess.check_output(command, env=micropython_env()))
    assert seen["verdicts"] == 1000
    assert seen["ticks_ms"] < 30_000_000  # it began just under 2**30
    assert list(seen["labels"]) == ["coffee"]
    assert len(seen["intervals_ms"]) == 1
    assert max(seen["heap"]) - min(seen["heap"]) <= 512  # one 32-byte block a cycle would be 28 kB


def test_the_real_console_never_waits_for_a_full_pipe(micropython):
    program = """
import sys
from array import array
from enose_device.port import Console, Port
port = Port(Console())
for sample in range(5000):
    port.send_sample(1, sample, 0, array("f", [sample] * 8))
sys.stderr.write("done")
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([micropython, "-c", program], env=micropython_env(), **pipes) as board:
        assert board.stderr.read() == b"done"  # with nothing read from its output so far
        *lines, _ = board.stdout.read().split(b"\n")
    assert 100 < len(lines) < 5000
    assert [protocol.decode(line)[1] for line in lines] == list(range(len(lines)))
