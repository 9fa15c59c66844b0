"""The timer that watches an app's calls, on a simulated board."""

import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from enose_sim.clock import Clock

SCHEDULING_NS = 200000000  # a delay below this may be the computer's doing, and not the app's


class Stopwatch:
    """The board's clock stands still while an app runs, so a slow call is charged to it after."""

    def __init__(self, clock: "Clock") -> None:
        self._clock = clock
        self._started_ns = 0

    def init(self, period: int, callback: "Callable[[object], None]") -> None:
        self._started_ns = time.time_ns()

    def deinit(self) -> None:
        elapsed_ns = time.time_ns() - self._started_ns
        if elapsed_ns > SCHEDULING_NS:
            self._clock.sleep_ms(elapsed_ns // 1000000)
