"""One ordered, streaming map, over local cores or a Dask cluster."""

import logging
import multiprocessing
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from operator import length_hint
from typing import Any, TypeVar

from rotorscope.errors import InputError
from rotorscope.parallel.pools import Pool, cluster_pool, core_count, local_pool

T = TypeVar("T")
R = TypeVar("R")

# What it takes a new process to import the libraries and warm them up.
START_SECONDS = 1.5
# Quick items travel in batches that take about this long, so that sending them costs little.
BATCH_SECONDS = 0.1
MAX_BATCH = 64


def ordered_map(
    function: Callable[[T], R],
    items: Iterable[T],
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    slow: bool = False,
) -> Iterator[R]:
    """Yield `function(item)` for each item, in order, with a bounded number in flight.

    Work begins in this process, and moves to at most `jobs` others (default: one a core) once the measured
    time says that they would repay their start. `slow` says that each item takes seconds, so they start at
    once. With `cluster`, a Dask scheduler's address, all work runs there. Each worker gets `function` once.
    Its exceptions and logged warnings arrive where they would in a plain loop.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs is {jobs}. Give 1 or more, or none to use all cores.")
    remaining = iter(items)
    if cluster is not None:
        with cluster_pool(function, cluster) as pool:
            yield from _pipelined(pool, remaining)
        return
    # A worker's cores are already spoken for.
    if jobs != 1 and multiprocessing.parent_process() is None:
        if not slow:
            yield from _while_quick(function, remaining, length_hint(items))
        first = list(islice(remaining, 2))
        if len(first) == 2 and (most := jobs or core_count()) > 1:
            first += islice(remaining, most - 2)
            with local_pool(function, workers=len(first)) as pool:
                yield from _pipelined(pool, chain(first, remaining))
            return
        remaining = chain(first, remaining)
    yield from map(function, remaining)


def _while_quick(function: Callable[[T], R], items: Iterator[T], total: int) -> Iterator[R]:
    """Work here until two workers would save more time than they take to start."""
    spent = 0.0
    for done, item in enumerate(items, 1):
        began = time.perf_counter()
        result = function(item)
        seconds = time.perf_counter() - began
        yield result
        # The first item pays for imports and compilation, which says nothing of the rest.
        spent += max(0.0, seconds - START_SECONDS) if done == 1 else seconds
        # A stream of unknown length is taken to be half over.
        ahead = total - done if total else done
        if spent > 2 * BATCH_SECONDS and spent / done * ahead / 2 > START_SECONDS:
            return


def _pipelined(pool: Pool, items: Iterator[Any]) -> Iterator[Any]:
    waiting: deque[Any] = deque()
    size = 1
    while True:
        while len(waiting) < 2 * pool.workers and (batch := list(islice(items, size))):
            waiting.append(pool.submit(batch))
        if not waiting:
            return
        outcomes = pool.collect(waiting.popleft())
        for outcome in outcomes:
            for logger, level, message in outcome.logged:
                logging.getLogger(logger).log(level, "%s", message)
            if outcome.error is not None:
                raise outcome.error
            yield outcome.value
        each = sum(outcome.seconds for outcome in outcomes) / len(outcomes)
        size = max(1, min(MAX_BATCH, 2 * size, int(BATCH_SECONDS / max(each, 1e-9))))
