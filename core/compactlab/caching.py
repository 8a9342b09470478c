"""Bounded caches."""

import sys
import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from cachetools import LRUCache

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

_ENTRY_BYTES = 150


class Recent(dict[K, V]):
    """A dict that forgets what was not used lately, and holds about `max_bytes` at most.

    A hit costs one dict lookup, which an LRU cannot match. When half of the bytes are taken, the entries are set
    aside, and those that are not used before the next time are dropped. Threads may share it.
    """

    __slots__ = ("__weakref__", "_aside", "_bytes", "_half", "_size")

    def __init__(self, max_bytes: int, size: Callable[[K, V], int]) -> None:
        super().__init__()
        self._half, self._size, self._bytes = max_bytes // 2, size, 0
        self._aside: dict[K, V] = {}

    def find(self, key: K) -> V | None:
        value = self.get(key)
        if value is None and (value := self._aside.get(key)) is not None:
            self.put(key, value)
        return value

    def put(self, key: K, value: V) -> V:
        if self._bytes > self._half:
            self._aside, self._bytes = self.copy(), 0
            self.clear()
        self._bytes += self._size(key, value) + _ENTRY_BYTES
        self[key] = value
        return value

    def grew(self, by: int) -> None:
        """A value has taken more bytes since it was put."""
        self._bytes += by


class TextCache(Recent[str, V]):
    """`cache[text]` is `compute(text)`, remembered. It suits values that are small beside their text."""

    __slots__ = ("_compute",)

    def __init__(self, compute: Callable[[str], V], max_bytes: int) -> None:
        super().__init__(max_bytes, lambda text, value: sys.getsizeof(text))
        self._compute = compute

    def __missing__(self, text: str) -> V:
        aside = self._aside
        return self.put(text, aside[text] if text in aside else self._compute(text))


class SharedCache(Generic[K, V]):
    """A bounded LRU cache that threads share. The lock is not held while a value is computed."""

    def __init__(self, capacity: int, size: Callable[[V], int]) -> None:
        self._values: LRUCache[K, V] = LRUCache(capacity, getsizeof=lambda value: min(size(value), capacity))
        self._lock = threading.Lock()

    def peek(self, key: K) -> V | None:
        with self._lock:
            return self._values.get(key)

    def put(self, key: K, value: V) -> V:
        with self._lock:
            self._values[key] = value
        return value

    def get(self, key: K, compute: Callable[[], V]) -> V:
        value = self.peek(key)
        return self.put(key, compute()) if value is None else value
