"""A second process, so that slow imports and a few side jobs take a second core.

Threads would not do, because importing and drawing hold the interpreter's lock.
"""

import gc
import logging
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, TypeVar

Result = TypeVar("Result")

log = logging.getLogger(__name__)

_submit: ContextVar[Callable[..., Any] | None] = ContextVar("submit", default=None)


def beside(job: Callable[[], Result]) -> Callable[[], Result]:
    """Start a job in the side process, and return the call that waits for its result.

    If there is no side process, or it fails, the result is worked out here once it is asked for.
    """
    if (submit := _submit.get()) is None:
        return job
    sent = submit(job)

    def result() -> Result:
        try:
            return sent.result()
        except (EOFError, OSError):
            log.info("the side process has ended, so its job is done here")
            return job()

    return result


@contextmanager
def side_process(warm_up: Callable[[], None]) -> Iterator[None]:
    """While the block runs, `beside` uses a process that starts by calling `warm_up`."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    # Its head start is the time that this process takes over its own imports.
    if cores < 2 or "numba" in sys.modules:
        yield
        return
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle ones spin on the other's core
    ours, theirs = multiprocessing.Pipe()
    spawning = multiprocessing.get_context("spawn")  # the one way that is safe on every system
    process = spawning.Process(target=_serve, args=(theirs, warm_up), daemon=True)
    with theirs:
        process.start()

    def ask(job: Callable[[], Any]) -> Any:
        ours.send(job)
        result = ours.recv()
        log.debug("the side process has done %s", getattr(job, "func", job).__name__)
        return result

    with ours, ThreadPoolExecutor(1) as in_turn:
        token = _submit.set(lambda job: in_turn.submit(ask, job))
        try:
            yield
        finally:
            _submit.reset(token)
            process.kill()


def _serve(connection: Any, warm_up: Callable[[], None]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the command to answer
    gc.set_threshold(100_000)
    # After a failure the command makes the call itself, and so meets the error where it is shown.
    with suppress(Exception), connection:
        warm_up()
        while True:
            connection.send(connection.recv()())
