"""The two kinds of workers, behind one interface."""

import logging
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

from rotorscope.errors import InputError, RotorscopeError, import_extra
from rotorscope.parallel.worker import Outcome, install, run_batch, uninstall

CONNECT_SECONDS = 10
_THREAD_VARIABLES = (
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)

log = logging.getLogger(__name__)


class Pool(NamedTuple):
    workers: int
    submit: Callable[[list[Any]], Any]
    """Start a batch, and return its future."""
    collect: Callable[[Any], list[Outcome]]


def core_count() -> int:
    """The cores that this process may use, within its affinity and its container's quota."""
    import joblib

    return joblib.cpu_count()


@contextmanager
def local_pool(function: Callable[[Any], Any], workers: int) -> Iterator[Pool]:
    # loky starts fresh interpreters: no lock of a running thread is inherited, and no script is run again.
    from joblib.externals.loky import ProcessPoolExecutor

    threads = str(max(1, core_count() // workers))
    limits = dict.fromkeys(_THREAD_VARIABLES, threads)
    executor = ProcessPoolExecutor(workers, initializer=install, initargs=("", function), env=limits)
    last = None

    def submit(batch: list[Any]) -> Any:
        nonlocal last
        return (last := executor.submit(run_batch, "", batch))

    try:
        yield Pool(workers, submit, lambda future: future.result())
    except BrokenExecutor as error:
        raise RotorscopeError(
            "A worker process died, most likely for lack of memory. Run again with fewer --jobs."
        ) from error
    finally:
        # loky prints a traceback if it is killed before it has queued every batch. It has room for ours.
        while last and not (last.running() or last.done()):
            time.sleep(0.001)
        executor.shutdown(kill_workers=True)


@contextmanager
def cluster_pool(function: Callable[[Any], Any], address: str) -> Iterator[Pool]:
    distributed = import_extra("distributed", "cluster")
    key = f"rotorscope-{uuid.uuid4().hex}"

    # The scheduler hands a plugin to each worker once, also to one that joins later or replaces a lost one.
    class Installer(distributed.WorkerPlugin):  # type: ignore[name-defined]
        def setup(self, worker: object) -> None:
            install(key, function)

        def teardown(self, worker: object) -> None:
            uninstall(key)

    # Errors of the function itself come back as outcomes, so any error here is the cluster's.
    @contextmanager
    def explained() -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise RotorscopeError(
                f"The cluster at {address} failed ({error!r:.200}). See its logs, and check that it runs "
                "this version of rotorscope."
            ) from error

    @explained()
    def submit(batch: list[Any]) -> Any:
        # Inside a partial, Dask does not search the items for tasks and keys of its own.
        return client.submit(partial(run_batch, key, batch), key=f"rotorscope-{uuid.uuid4().hex}")

    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Give its address as tcp://HOST:PORT."
        ) from error
    try:
        with explained():
            if not client.nthreads():
                log.warning("The cluster at %s has no workers yet. Waiting for one.", address)
                client.wait_for_workers(1)
            client.register_plugin(Installer(), name=key)
            workers = max(1, len(client.nthreads()))
        yield Pool(workers, submit, explained()(lambda future: future.result()))
    finally:
        if client.status == "running":
            with suppress(OSError, ValueError):
                client.unregister_worker_plugin(key)
        # Closing a client that has lost its scheduler logs tracebacks, which say nothing new.
        with distributed.utils.silence_logging_cmgr(logging.CRITICAL):
            client.close()
