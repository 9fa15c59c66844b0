"""Running independent jobs on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from joblib import Parallel, parallel_config

from enose.errors import EnoseError

CONNECT_TIMEOUT_S = 10
WORKER_TIMEOUT_S = 30  # workers may still be starting


@contextmanager
def workers(
    n_jobs: int, scheduler: str | None, shared: object
) -> Iterator[Callable[[Iterable[Any]], Any]]:
    """Yields the call that takes joblib's delayed jobs and yields each result when it is ready.

    `shared` is a large argument of every job, which a cluster is sent only once.
    """
    if scheduler is None:
        yield Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
        return
    try:
        from distributed import Client
    except ImportError:
        raise EnoseError(
            "`scheduler` needs Dask. Install enose's `dask` extra, or `pip install distributed`."
        ) from None
    try:
        client = Client(scheduler, timeout=CONNECT_TIMEOUT_S)
    except (OSError, ValueError) as error:
        raise EnoseError(
            f"No Dask scheduler answers at `scheduler` {scheduler} ({error}). "
            "Start one with `dask scheduler`, and give the address that it prints."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_TIMEOUT_S)
        except TimeoutError:
            raise EnoseError(
                f"`scheduler` {scheduler} has no workers. Start one with `dask worker {scheduler}`."
            ) from None
        with parallel_config(backend="dask", scatter=[shared]):
            yield Parallel(-1, return_as="generator_unordered", batch_size=1)
