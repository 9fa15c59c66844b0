"""The time that the searches of one training run may take, and Ctrl-C during them."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from numpy.typing import ArrayLike

from enose.selection.base import FitnessSelector
from enose.terminal import note


class SearchTimer:
    """Shares a time limit evenly among `n_fits` fits."""

    def __init__(self, time_limit_s: float | None = None, n_fits: int = 1) -> None:
        self.cut_short = False
        self._each_fit_s = (time_limit_s or math.inf) / n_fits
        self._running = False

    @contextmanager
    def hurried_by_interrupt(self, enabled: bool) -> Iterator[None]:
        """Let the first Ctrl-C end every search with its best so far. A second one stops all."""
        if not enabled or threading.current_thread() is not threading.main_thread():
            yield
            return

        def hurry(*_: object) -> None:
            signal.signal(signal.SIGINT, usual)
            note("Finishing with the best features so far. Press Ctrl-C again to stop.")
            self._each_fit_s = 0.0
            if self._running:
                raise KeyboardInterrupt

        usual = signal.signal(signal.SIGINT, hurry)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, usual)

    def fit(self, selector: FitnessSelector, *data: ArrayLike, share: float = 1.0) -> None:
        """Fit the selector to X, y and groups, within this share of one fit's time."""
        limit_s = share * self._each_fit_s
        selector.time_limit_s = None if limit_s == math.inf else limit_s
        self._running = True
        start_s = time.monotonic()
        try:
            selector.fit(*data)
        except KeyboardInterrupt:
            if self._each_fit_s or not limit_s:
                raise
            self.fit(selector, *data)  # it had not yet scored a mask
            return
        finally:
            self._running = False
        if selector.interrupted_ and time.monotonic() - start_s < share * self._each_fit_s:
            raise KeyboardInterrupt  # the selector took a Ctrl-C that was meant to stop the run
        self.cut_short |= selector.interrupted_
