"""The sampling clock."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

NAP_MS = 20  # an ESP32's input buffer holds 22 ms of the serial line
BUSY_NAP_MS = 1


class Pacer:
    """Hands out evenly spaced slots. One that is a whole period overdue is skipped, not shifted.

    `serve` is called while waiting, and returns whether it has more to do.
    """

    def __init__(self, clock: "Any", rate_hz: float, serve: "Callable[[], bool]") -> None:
        self._clock = clock
        self._serve = serve
        self.period_us = round(1000000 / rate_hz)
        self.nap_ms = NAP_MS
        self.start()

    def start(self) -> None:
        self.slot = -1  # the latest one handed out
        self._due_us = self._clock.ticks_us()

    def wait(self) -> None:
        """Wait for the next slot."""
        skipped = self.wait_until(self._due_us) // self.period_us
        self.slot += 1 + skipped
        self._due_us = self._clock.ticks_add(self._due_us, (1 + skipped) * self.period_us)

    def pause(self, duration_ms: int) -> None:
        self.wait_until(self._clock.ticks_add(self._clock.ticks_us(), duration_ms * 1000))

    def wait_until(self, due_us: int) -> int:
        """Returns how many microseconds late it is by then."""
        clock = self._clock
        while True:
            nap_ms = BUSY_NAP_MS if self._serve() else self.nap_ms
            left_us = clock.ticks_diff(due_us, clock.ticks_us())
            if left_us <= 0:
                return -left_us
            clock.sleep_ms(min(nap_ms, (left_us + 999) // 1000))
