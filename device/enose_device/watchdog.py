"""Resets a board that hangs, which also switches its pump and valve off."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TIMEOUT_MS = 8000  # an RP2040 allows 8,388
GRACE_MS = 60000  # after each boot any tool can get in, whatever becomes of the watchdog

_RP2040_CONTROL = 0x40058000
_RP2350_CONTROL = 0x400D8000
_RP2_ENABLE = 1 << 30
_ESP32_NEVER_MS = 1000000000


class Watchdog:
    """MicroPython cannot stop a watchdog, and one left running would reset a board mid-flash."""

    def __init__(self, machine: "Any", clock: "Any", chip: str, grace_ms: int = GRACE_MS) -> None:
        self._machine = machine
        self._clock = clock
        self._chip = chip  # as in sys.implementation._machine
        self._start_ms = clock.ticks_add(clock.ticks_ms(), grace_ms)
        self._timer: "Any" = None

    def feed(self) -> None:
        if self._timer:
            self._timer.feed()
        else:
            self.start_if_due()

    def start_if_due(self) -> None:
        if not self._timer and self._clock.ticks_diff(self._clock.ticks_ms(), self._start_ms) >= 0:
            self._timer = self._machine.WDT(timeout=TIMEOUT_MS)

    def release(self) -> None:
        if not self._timer:
            return
        if "RP2" in self._chip:
            control = _RP2040_CONTROL if "RP2040" in self._chip else _RP2350_CONTROL
            self._machine.mem32[control] &= ~_RP2_ENABLE
        else:
            self._machine.WDT(timeout=_ESP32_NEVER_MS)
        self._timer = None
