"""The time that the searches of one training run may take, and Ctrl-C during them."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from enose.model.masks.search import Mask
from enose.terminal import note


class SearchTimer:
    """Shares a time limit evenly among `n_fits` fits."""

    def __init__(self, time_limit_s: float | None = None, n_fits: int = 1) -> None:
        self.cut_short = False
        self._each_fit_s = (time_limit_s or math.inf) / n_fits
        self._deadline_s = time.monotonic()
        self._running = False

    def begin_fit(self) -> None:
        """It has its share, and whatever the fits before it left."""
        self._deadline_s += self._each_fit_s

    @contextmanager
    def hurried_by_interrupt(self, enabled: bool) -> Iterator[None]:
        """Let the first Ctrl-C end every search with its best so far. A second one stops all."""
        if not enabled or threading.current_thread() is not threading.main_thread():
            yield
            return

        def hurry(*_: object) -> None:
            signal.signal(signal.SIGINT, usual)
            note("Finishing with the best features so far. Press Ctrl-C again to stop.")
            self._each_fit_s = self._deadline_s = 0.0
            if self._running:
                raise KeyboardInterrupt

        usual = signal.signal(signal.SIGINT, hurry)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, usual)

    def run(self, search: Callable[[float | None], Mask]) -> Mask:
        """Run a search, which takes a time limit in seconds."""
        limit_s = max(self._deadline_s - time.monotonic(), 0.0)
        self._running = True
        try:
            mask = search(None if limit_s == math.inf else limit_s)
        except KeyboardInterrupt:
            if self._each_fit_s or not limit_s:
                raise
            return self.run(search)  # it had no mask to give yet
        finally:
            self._running = False
        if mask.interrupted and time.monotonic() < self._deadline_s:
            raise KeyboardInterrupt  # the search took a Ctrl-C that was meant to stop the run
        self.cut_short |= mask.interrupted
        return mask
