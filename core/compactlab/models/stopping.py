"""Waiting for a provider in a way that can be cancelled, though a blocked read cannot be interrupted."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Iterable, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from compactlab.models.calls import CallCancelledError

T = TypeVar("T")

_CHECK_SECONDS = 0.05


def until_stopped(produce: Callable[[], Iterable[T]], stop: threading.Event | None) -> Iterator[T]:
    """The items of `produce`, which runs in a thread that is left behind once `stop` is set or the reader goes away.

    What has already arrived is still given. Then CallCancelledError is raised.
    """
    if stop is None:
        yield from produce()
        return
    arrived: SimpleQueue[tuple[T] | BaseException | None] = SimpleQueue()
    left = threading.Event()

    def read() -> None:
        try:
            for item in produce():
                if stop.is_set() or left.is_set():
                    return
                arrived.put((item,))
            arrived.put(None)
        except BaseException as error:
            if not stop.is_set():
                arrived.put(error)

    threading.Thread(target=read, name="compactlab-call", daemon=True).start()
    try:
        while not (stop.is_set() and arrived.empty()):
            got: tuple[T] | BaseException | tuple[()] | None = ()
            with suppress(Empty):
                got = arrived.get(timeout=_CHECK_SECONDS)
            if got is None:
                return
            if isinstance(got, BaseException):
                raise got
            yield from got
    finally:
        left.set()
    raise CallCancelledError


async def unless_stopped(work: Coroutine[Any, Any, T], stop: threading.Event | None) -> T:
    """The result of `work`. Once `stop` is set, the work is cancelled and CallCancelledError is raised."""
    if stop is None:
        return await work
    task = asyncio.ensure_future(work)
    try:
        while not task.done():
            if stop.is_set():
                raise CallCancelledError
            await asyncio.wait([task], timeout=_CHECK_SECONDS)
        return task.result()
    finally:
        task.cancel()
