"""Bounded caches."""

import threading
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from cachetools import LRUCache

K = TypeVar("K")
V = TypeVar("V")

_ENTRY_OVERHEAD = 100


class TextCache(dict[str, V]):
    """`cache[text]` is `compute(text)`, remembered.

    A hit costs one dict lookup, which an LRU cannot match. The bound is on characters, not entries, so a few huge
    messages cannot fill memory. When it is reached, entries that were not used since the last time are dropped.
    Threads may share it: a race only computes a value twice.
    """

    __slots__ = ("_characters", "_compute", "_max_characters", "_previous")

    def __init__(self, compute: Callable[[str], V], max_characters: int = 16_000_000) -> None:
        super().__init__()
        self._compute = compute
        self._max_characters = max_characters
        self._characters = 0
        self._previous: dict[str, V] = {}

    def __missing__(self, text: str) -> V:
        previous = self._previous
        return self._remember(text, previous[text] if text in previous else self._compute(text))

    def many(self, texts: Sequence[str], compute_all: Callable[[list[str]], list[V]]) -> list[V]:
        """The value of each text, with those not yet known computed in one call."""
        if missing := [text for text in dict.fromkeys(texts) if text not in self and text not in self._previous]:
            for text, value in zip(missing, compute_all(missing), strict=True):
                self._remember(text, value)
        return list(map(self.__getitem__, texts))

    def _remember(self, text: str, value: V) -> V:
        if self._characters > self._max_characters:
            self._previous, self._characters = self.copy(), 0
            self.clear()
        self._characters += len(text) + _ENTRY_OVERHEAD
        self[text] = value
        return value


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
