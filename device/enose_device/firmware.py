"""The firmware's loop: classify alone or record for a host, and outlive any fault."""

import gc
import json
import os

from enose_device.faults import SensorFault
from enose_device.job import Job
from enose_device.pacer import Pacer
from enose_device.port import Port
from enose_device.sampler import BEFORE
from enose_shared import protocol
from enose_shared.board_json import channel_units

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HEARTBEAT_MS = 1000
RETRY_MS = 1000
APP_FOLDER = "app"

_NO_BOARD = {"name": "", "channels": [], "rate_hz": 1, "cycle": {}}


class _NewJob(Exception):
    """Abandons what the board was doing."""


class _Spoilt(Exception):
    """Abandons a sniff. Its argument is the fault."""


class Firmware:
    def __init__(
        self,
        version: str,
        console: "Any",
        clock: "Any",
        watchdog: "Any" = None,
        timer: "Any" = None,
    ) -> None:
        self._version = version
        self._port = Port(console)
        self._clock = clock
        self._watchdog = watchdog
        self._timer = timer
        self._config: "dict[str, Any]" = _NO_BOARD
        self._sampler: "Any" = None
        self._classifier: "Any" = None
        self._app: "Any" = None
        self._period_ms: "int | None" = None  # between samples, while a job is being worked on
        self.job: "Job | None" = None
        self._setup_faults: "list[dict[str, Any]]" = []
        self.fault: "dict[str, Any] | None" = None
        self._status: "dict[str, Any]" = {"state": "idle", "request": 0}
        self._reported_state = ""
        self._recording = 0
        self._heartbeat_ms = clock.ticks_ms()

    def set_up(self, slot: str, hardware: "Any") -> None:
        """A board that cannot be set up still runs, so that it can say why."""
        try:
            with open(slot + "/board.json", "rb") as file:
                self._config = json.loads(file.read())
            self._sampler = hardware.sampler(self._config, self)
        except Exception as error:
            self._setup_faults.append(_fault("board", error))
        if "model.bin" in os.listdir(slot):
            try:
                from enose_device.classifier import Classifier
                from enose_shared.model import load

                gc.collect()
                self._classifier = Classifier(load(slot + "/model.bin"), self._config)
                self._classifier.model.features.clear()  # their names have served, and take 3 kB
            except Exception as error:
                self._setup_faults.append(_fault("model", error))
        self._config = _without_wiring(self._config)
        if APP_FOLDER in os.listdir(slot) and os.listdir(slot + "/" + APP_FOLDER):
            self._start_app(slot + "/" + APP_FOLDER)
        self._take_job(protocol.CLASSIFY, {})

    def _start_app(self, folder: str) -> None:
        from enose_device.app import App

        gc.collect()
        self._app = App(folder, self._clock, self._timer, self._send_fault, self._halt)
        board = self._description()
        model = self._classifier and self._classifier.model
        board["amount_unit"] = (
            model.amount_unit if model and "amount" in dict(model.heads) else None
        )
        board["i2c"] = getattr(self._sampler and self._sampler.rig, "i2c", None)
        self._app.start(board)
        for fault in self._setup_faults:
            self._tell("on_fault", fault)

    def _take_job(self, kind: bytes, fields: dict) -> None:
        self.job = None
        if self._sampler and kind == protocol.RECORD:
            self.job = Job(self._config, fields)
        elif self._sampler and self._classifier and kind == protocol.CLASSIFY:
            self.job = Job(self._config, fields, self._classifier.model)

    def run(self) -> None:
        """Runs until Ctrl-C. However a job ends, the pump and valve go off."""
        pacer = Pacer(self._clock, 1, self.serve)
        try:
            self._describe(0)
            while True:
                try:
                    self._attempt()
                    pacer.pause(RETRY_MS)
                except _NewJob:
                    pass
        except KeyboardInterrupt:
            if self._watchdog:
                self._watchdog.release()
            raise

    def _attempt(self) -> None:
        if not self._sampler:
            return
        job = self.job
        try:
            try:
                if job:
                    self._period_ms = self._sampler.pacer.period_us // 1000
                    self._work(job)
                else:
                    self._sampler.probe()
                    self.fault = None
            finally:
                self._period_ms = None
                self._sampler.rig.off()
                self._sampler.rig.led(False)
        except _NewJob:
            raise
        except Exception as error:
            lasting, self.fault = self.fault, _fault("crash", error)
            self._send_fault(self.fault)
            if self.fault != lasting:
                self._tell("on_fault", self.fault)
        self.report("fault" if self.job else "idle")

    def _work(self, job: Job) -> None:
        self._sampler.start(job)
        while job.model:
            self._classify()
        while job.cycles > 0:
            self._record()
            job.cycles -= 1
        self.job = None

    def _record(self) -> None:
        sampler, port = self._sampler, self._port
        self._recording = self._recording % protocol.SEQUENCE_MASK + 1
        end = {"recording": self._recording, "complete": False}
        try:
            for phase in sampler.recording():
                self.fault = None
                if phase == BEFORE:
                    port.send_sample(0, 0, 0, sampler.values)
                else:
                    port.send_sample(self._recording, sampler.time_us, phase, sampler.values)
            end["complete"] = True
        finally:
            end["samples"] = sampler.due_samples
            if sampler.due_samples:
                port.send(protocol.END, end)

    def _classify(self) -> None:
        sampler, classifier = self._sampler, self._classifier
        classifier.begin()
        due = missed = 0
        for phase in sampler.recording():
            self.fault = None
            if phase != BEFORE:
                missed += sampler.due_samples - due - 1
                if classifier.add(sampler.time_us, phase, sampler.values):
                    self._announce(missed)
                    missed = 0
            due = sampler.due_samples
        if not classifier.verdicts:
            self._announce(missed + sampler.due_samples - due)

    def _announce(self, missed_samples: int) -> None:
        verdict = self._classifier.verdict()
        verdict["missed_samples"] = missed_samples
        verdict["climate"] = self._climate()
        if self._sampler.truth is not None:
            verdict["truth"] = self._sampler.truth
        self._port.send(protocol.VERDICT, verdict)
        if self.job and self.job.cycles:
            self.job.cycles -= 1
        self._tell("on_verdict", verdict)

    def _climate(self) -> "tuple[float, float] | None":
        return self._sampler and self._sampler.rig.climate()

    def _send_fault(self, fault: dict) -> None:
        self._port.send(protocol.FAULT, fault)

    def _tell(self, hook: str, fields: dict) -> None:
        stall = self._app and self._app.call(hook, fields, self._period_ms)
        if stall and self._period_ms:
            raise _Spoilt(stall)

    def _halt(self, fault: dict) -> None:
        """Runs from a timer while the app hangs. If it never returns, the watchdog ends that."""
        if self._sampler:
            self._sampler.rig.off()
        self._send_fault(fault)
        if self._watchdog:
            self._watchdog.start_if_due()

    def report(
        self, state: str, duration_s: "float | None" = None, channel: "int | None" = None
    ) -> None:
        """Note what the board is doing. A new state is sent at once, the rest by the heartbeat."""
        status = self._status
        status["duration_s"] = duration_s
        status["channel"] = None if channel is None else self._config["channels"][channel]["name"]
        if state != self._reported_state:
            self._reported_state = status["state"] = state
            self._port.send(protocol.STATUS, status)
            self._tell("on_state", status)

    def serve(self) -> bool:
        """All that goes on between samples. Returns whether output is still waiting."""
        if self._watchdog:
            self._watchdog.feed()
        port, clock = self._port, self._clock
        port.flush()
        command = port.command()
        if command:
            self._obey(*command)
        if clock.ticks_diff(clock.ticks_ms(), self._heartbeat_ms) >= HEARTBEAT_MS:
            self._heartbeat_ms = clock.ticks_ms()
            self._status["climate"] = self._climate()
            port.send(protocol.STATUS, self._status)
            self._tell("on_tick", self._status)
        return bool(port.sending)

    def _obey(self, kind: bytes, request: int, fields: dict) -> None:
        if kind == protocol.DESCRIBE:
            self._describe(request)
        elif request == self._status["request"]:
            self._port.send(protocol.STATUS, self._status)  # the host missed the answer
        elif kind in (protocol.RECORD, protocol.CLASSIFY, protocol.STOP):
            self._take_job(kind, fields)
            self._status = {"state": "starting" if self.job else "idle", "request": request}
            self._reported_state = ""
            self._port.send(protocol.STATUS, self._status)
            raise _NewJob

    def _describe(self, request: int) -> None:
        hello = self._description()
        hello["request"] = request
        self._port.send(protocol.HELLO, hello)

    def _description(self) -> "dict[str, Any]":
        config, sampler = self._config, self._sampler
        model = self._classifier and self._classifier.model
        faults = self._setup_faults + ([self.fault] if self.fault else [])
        return {
            "protocol": protocol.VERSION,
            "firmware": self._version,
            "board": config["name"],
            "channels": [channel["name"] for channel in config["channels"]],
            "units": channel_units(config),
            "records_climate": bool(sampler and len(sampler.values) > len(config["channels"])),
            "rate_hz": config["rate_hz"],
            "cycle": dict(config["cycle"]),
            "value_type": sampler.value_type if sampler else "f",
            "simulated": bool(sampler and sampler.simulated),
            "levels": sampler.levels() if sampler else (),
            "climate": self._climate(),
            "model_id": model and model.model_id,
            "labels": tuple(model.labels) if model else (),
            "state": self._status["state"],
            "faults": faults + (list(self._app.faults.values()) if self._app else []),
            "app": bool(self._app and self._app.is_running),
        }


def _without_wiring(config: dict) -> dict:
    """What is read of board.json once the board is set up."""
    kept = {key: config.get(key, _NO_BOARD[key]) for key in _NO_BOARD}
    named = zip(kept["channels"], channel_units(kept))
    kept["channels"] = [{"name": channel["name"], "unit": unit} for channel, unit in named]
    return kept


def _fault(code: str, error: Exception) -> "dict[str, Any]":
    if isinstance(error, _Spoilt):
        return error.args[0]
    if isinstance(error, SensorFault):
        return {"code": error.code, "channel": error.channel}
    return {"code": code, "detail": type(error).__name__ + ": " + str(error)}
