"""Spreading conversations over an Executor."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
V = TypeVar("V")

Progress = Callable[[float, str], None]
"""Takes the share that is done and a few words. It may raise, to end the work."""

_MOST_WORKERS = 8
_IDLE_SECONDS = 30


@contextmanager
def executor_for(given: Executor | None, heavy: bool) -> Iterator[Executor]:
    """The caller's own, or processes where the work is worth their start."""
    if given is not None:
        yield given
        return
    # The standard pool would run the main script again in each worker, which here is a page or a notebook.
    import loky

    workers = min(loky.cpu_count(), _MOST_WORKERS) if heavy else 1
    pool = loky.ProcessPoolExecutor(workers, timeout=_IDLE_SECONDS) if workers > 1 else ThreadPoolExecutor(1)
    with pool:
        yield pool


def spread(executor: Executor, work: Callable[[T], V], items: Iterable[T]) -> Iterator[V]:
    """Like `executor.map`, with only a few items under way, so that memory stays level and a cancel is quick."""
    waiting: deque[Future[V]] = deque()
    try:
        for item in items:
            waiting.append(executor.submit(work, item))
            if len(waiting) > 2 * (os.cpu_count() or 1):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()
