"""What the firmware tells an app, and what a bad one can and cannot do to it."""

import json
import sys
from types import SimpleNamespace

import pytest

from enose.board.messages import End, Fault, Verdict
from enose.board.simulation.setups import simulated_config
from enose_device.app import MODULE, STALL_MS
from enose_device.faults import SensorFault
from enose_shared import protocol
from support.flashable import deployed_on
from support.models import sniffs
from support.scripted_board import ScriptedBoard
from support.scripted_runs import CHANNELS, coffee, of, run


@pytest.fixture(scope="module")
def model():
    return deployed_on(sniffs(), ["MQ-3.dr_norm", "TGS.dr_norm"])[0]


@pytest.fixture
def with_app(tmp_path, model, monkeypatch):
    """Makes a board whose app has these hooks."""
    cycle = {"mode": "timed", "baseline_s": 2, "exposure_s": 9, "recovery_s": 5, "warmup_s": 0}
    (tmp_path / "board.json").write_text(json.dumps(simulated_config(CHANNELS, 5, cycle)))
    (tmp_path / "model.bin").write_bytes(model.device_bytes)
    (tmp_path / "app").mkdir()
    (tmp_path / "app" / f"{MODULE}.py").touch()
    monkeypatch.setattr(sys, "path", list(sys.path))

    def make(ohms=coffee, **hooks):
        monkeypatch.setitem(sys.modules, MODULE, SimpleNamespace(**hooks))
        return ScriptedBoard(str(tmp_path), ohms)

    return make


def test_it_hears_of_each_verdict_and_state_and_once_of_a_lasting_fault(with_app, model):
    def ohms(board, index):
        if board.now_ms > 30_000:
            raise SensorFault("TGS", "zero")
        return coffee(board, index)

    heard = {hook: [] for hook in ("on_start", "on_verdict", "on_state", "on_fault", "on_tick")}
    run(with_app(ohms, **{hook: calls.append for hook, calls in heard.items()}), 40)
    assert heard["on_start"][0]["model_id"] == model.model_id
    assert [(v["label"], v["climate"]) for v in heard["on_verdict"]] == [("coffee", (21.5, 40))]
    states = [status["state"] for status in heard["on_state"]]
    assert states[:4] == ["settling", "baseline", "exposure", "recovery"] and states[-1] == "fault"
    assert heard["on_fault"] == [{"code": "zero", "channel": "TGS"}]
    assert len(heard["on_tick"]) == 39


@pytest.mark.parametrize("hook", ["on_verdict", "on_state", "on_tick"])
@pytest.mark.parametrize("error", [ValueError("oops"), SystemExit("oops"), MemoryError("oops")])
def test_an_exception_is_reported_and_changes_neither_valve_nor_verdicts(with_app, hook, error):
    def fail(fields):
        fields.clear()
        raise error

    def outcome(**hooks):
        phases = []
        board = with_app(lambda b, i: phases.append((b.now_ms, b.phase)) or coffee(b, i), **hooks)
        timed = run(board, 60)
        assert board.phase is None
        return (phases, of(Verdict, timed)), set(of(Fault, timed))

    (usual, _), (with_failures, faults) = outcome(), outcome(**{hook: fail})
    assert with_failures == usual and usual[1]
    assert faults == {Fault("app", None, f"{hook}: {type(error).__name__}: oops")}


def test_samples_that_a_slow_call_costs_are_counted(with_app):
    def dawdle(status):
        if status["state"] == "exposure":
            board.clock.sleep_ms(900)

    board = with_app(on_state=dawdle)
    timed = run(board, 30)
    assert of(Verdict, timed)[0].missed_samples == 3
    assert "on_state: it took longer than the 200 ms" in of(Fault, timed)[0].detail

    board = with_app(on_state=dawdle)
    board.command(protocol.RECORD, 1, cycles=1)
    assert of(End, run(board, 40)) == [End(True, 3)]


def test_a_call_that_hangs_has_the_pump_stopped_under_it_and_its_sniff_dropped(with_app):
    pumping_ms = []

    def hang(status):
        if status["state"] == "exposure" and not pumping_ms:
            for waited_ms in range(0, 20_000, 100):
                pumping_ms.extend([waited_ms] * (board.phase is not None))
                board.clock.sleep_ms(100)

    board = with_app(on_state=hang)
    timed = run(board, 60)
    assert 0 < max(pumping_ms) < STALL_MS
    fault, *_, verdict = of(Fault | Verdict, timed)
    assert fault == Fault("app_stalled", None, "on_state")
    assert of(Verdict, timed) == [verdict]
    assert (verdict.label, verdict.missed_samples) == ("coffee", 0)
