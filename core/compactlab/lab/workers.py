"""Spreading conversations over an Executor."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
V = TypeVar("V")

Progress = Callable[[float, str], None]
"""Takes the share that is done and a few words. It may raise, to end the work."""

_MOST_WORKERS = 8
_IDLE_SECONDS = 30
_TICK_SECONDS = 0.1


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
    try:
        yield pool
    finally:
        # After a cancel, the work under way is not waited for.
        pool.shutdown(**{"kill_workers": True} if workers > 1 else {"wait": False})


def spread(executor: Executor, work: Callable[[T], V], items: Iterable[T], tick: Callable[[], None]) -> Iterator[V]:
    """Like `executor.map`, with only a few items under way, so that memory stays level.

    `tick` is called while it waits, and may raise to end the work.
    """

    def result(future: Future[V]) -> V:
        tick()
        while wait([future], _TICK_SECONDS).not_done:
            tick()
        return future.result()

    waiting: deque[Future[V]] = deque()
    try:
        for item in items:
            waiting.append(executor.submit(work, item))
            if len(waiting) > 2 * (os.cpu_count() or 1):
                yield result(waiting.popleft())
        while waiting:
            yield result(waiting.popleft())
    finally:
        for future in waiting:
            future.cancel()
