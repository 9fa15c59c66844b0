"""The firmware on a scripted rig and a made-up clock. Runs on MicroPython and on CPython."""

import json

from enose_device.firmware import Firmware
from enose_device.sampler import Sampler
from enose_shared import protocol
from enose_sim.clock import Clock


class ScriptedBoard:
    """Is the firmware's rig, console and timer at once. `ohms(board, index)` gives each reading."""

    def __init__(self, slot, ohms, start_ms=0):
        self.ohms = ohms
        self.now_ms = 0
        self.phase = None  # None while pump and valve are off
        self.phase_began_ms = 0
        self.lit = False
        self.press_at_ms = None
        self.host_reads = True
        self.typed = b""
        self._alarm = None
        self._end_ms = 0
        self._on_frame = lambda frame: None
        self.clock = Clock(self._pass, start_ms)
        self.firmware = Firmware("test", self, self.clock, timer=self)
        self.firmware.set_up(slot, self)

    def sampler(self, config, listener):
        return Sampler(config, self, self.clock, listener)

    def run(self, seconds, on_frame):
        """Run until Ctrl-C comes, after so many seconds."""
        self._end_ms = self.now_ms + 1000 * seconds
        self._on_frame = on_frame
        try:
            self.firmware.run()
        except KeyboardInterrupt:
            return

    def command(self, kind, request, **fields):
        self.typed += protocol.encode(kind, request, fields)

    def _pass(self, duration_ms):
        self.now_ms += duration_ms
        if self.now_ms >= self._end_ms:
            raise KeyboardInterrupt
        if self._alarm and self.now_ms >= self._alarm_ms:
            self._alarm(self)

    def init(self, period, callback):
        self._alarm_ms, self._alarm = self.now_ms + period, callback

    def deinit(self):
        self._alarm = None

    def read_byte(self):
        byte, self.typed = self.typed[:1], self.typed[1:]
        return byte

    def write(self, frame, start):
        if not self.host_reads:
            return start
        self._on_frame(frame)
        return len(frame)

    def read(self, indices, values):
        for index in indices:
            values[index] = self.ohms(self, index)

    def set_phase(self, phase):
        if phase != self.phase:
            self.phase, self.phase_began_ms = phase, self.now_ms

    def off(self):
        self.phase = None

    def led(self, on):
        self.lit = on

    def button_pressed(self):
        if self.press_at_ms is None or self.now_ms < self.press_at_ms:
            return False
        self.press_at_ms = None
        return True

    def climate(self):
        return 21.5, 40.0


def soak(slot, cycles):
    """Classify across the wrap of both tick counters, and print what a test needs to know."""
    import gc

    seen = {"verdicts": 0, "heap": [0] * 10, "labels": {}, "intervals_ms": {}}
    last_ms = [0]

    def ohms(board, index):
        return 20000.0 * ((0.4, 0.8, 1.3)[index] if board.phase == 1 else 1)

    def on_frame(frame):
        if frame[1:2] != protocol.VERDICT:
            return
        seen["labels"][json.loads(protocol.decode(frame)[2])["label"]] = True
        if seen["verdicts"]:
            seen["intervals_ms"][str(board.now_ms - last_ms[0])] = True
        last_ms[0] = board.now_ms
        seen["verdicts"] += 1
        if seen["verdicts"] % (cycles // 10) == 0:
            gc.collect()
            seen["heap"][seen["verdicts"] // (cycles // 10) - 1] = gc.mem_alloc()
        if seen["verdicts"] == cycles:
            raise KeyboardInterrupt

    board = ScriptedBoard(slot, ohms, start_ms=(1 << 30) - 5000000)
    board.run(100 * cycles, on_frame)
    seen["ticks_ms"] = board.clock.ticks_ms()
    print(json.dumps(seen))
