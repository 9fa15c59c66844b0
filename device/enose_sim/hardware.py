"""What the firmware runs on in `enose sim`, in place of `enose_device.start.Hardware`."""

import json
import time

from enose_sim.bench import BenchSampler
from enose_sim.clock import Clock
from enose_sim.pipes import Pipes
from enose_sim.replay import ReplaySampler
from enose_sim.stopwatch import Stopwatch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Beside the board's own files, so that flashing and resets leave them be.
SETTINGS_PATH = "../settings.json"
DAY_PATH = "../day"

OPEN_ENDED_SPEED = 50  # times real time, for work with no end: quick, yet easy on the machine
# The console is served after this much board time, or this much real time if that is sooner.
EXCHANGE_MS = 500
EXCHANGE_S = 0.01
NAP_MS = 100  # a pipe holds far more input than a board does


class SimulatedHardware:
    watchdog = None

    def __init__(self) -> None:
        with open(SETTINGS_PATH) as file:
            self.settings = json.load(file)
        self.console = Pipes()
        self.clock = Clock(self._rest)
        self.timer = Stopwatch(self.clock)
        self._firmware: "Any" = None
        self._unexchanged_ms = 0
        self._owed_s = 0.0

    def sampler(self, config: dict, firmware: "Any") -> "Any":
        self._firmware = firmware
        kind = ReplaySampler if self.settings["replay"] else BenchSampler
        sampler = kind(config, self, firmware)
        sampler.pacer.nap_ms = NAP_MS
        return sampler

    def next_day(self) -> int:
        with open(DAY_PATH) as file:
            day = int(file.read() or "0") + 1
        with open(DAY_PATH, "w") as file:
            file.write(str(day))
        return day

    def _rest(self, slept_ms: int) -> None:
        job = self._firmware and self._firmware.job
        speed = self.settings["speed"]
        if not job or self._firmware.fault:
            speed = 1
        elif not speed and (job.cycles <= 0 or job.fields.get("stream_ms") == 0):
            speed = OPEN_ENDED_SPEED
        self._unexchanged_ms += slept_ms
        self._owed_s += slept_ms / 1000 / speed if speed else 0
        if self._unexchanged_ms >= EXCHANGE_MS or self._owed_s >= EXCHANGE_S:
            self.console.exchange()
            if self._owed_s:
                time.sleep(self._owed_s)
            self._unexchanged_ms, self._owed_s = 0, 0.0
