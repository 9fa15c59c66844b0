"""A second process, so that a command can use a second core.

Threads would not do, because importing, drawing and fitting small tables all hold the
interpreter's lock.
"""

import gc
import logging
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

Result = TypeVar("Result")

log = logging.getLogger(__name__)

_submit: ContextVar[Callable[..., Future] | None] = ContextVar("submit", default=None)


def beside(job: Callable[[], Result]) -> Callable[[], Result]:
    """Start a job in the side process, and return the call that waits for its result.

    With no side process, the job is done here once it is asked for.
    """
    submit = _submit.get()
    return partial(_result, submit(job), job) if submit else job


def shared_out(jobs: Sequence[Callable[[], Result]]) -> Iterator[Result]:
    """The results in order. This process works from the first job, and the other from the last."""
    submit = _submit.get()
    sent = [submit(job) if submit else Future() for job in reversed(jobs)]
    for job, future in zip(jobs, reversed(sent), strict=True):
        yield job() if future.cancel() else _result(future, job)


def _result(sent: Future, job: Callable[[], Result]) -> Result:
    try:
        return sent.result()
    except (EOFError, OSError):
        log.info("the side process has ended, so its job is done here")
        return job()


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
    process = spawning.Process(target=_serve, args=(theirs, warm_up))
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
