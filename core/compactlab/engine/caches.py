"""What a Compactor remembers to be fast. All of it is bounded in bytes, and none of it changes a result."""

from collections.abc import Hashable
from typing import Protocol

from compactlab.caching import SharedCache
from compactlab.engine.quoting.reader import Reader
from compactlab.engine.quoting.transcript import Transcript
from compactlab.engine.tokens import Counts


class Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


class Caches:
    def __init__(self) -> None:
        self.counts = Counts()
        self.reader = Reader()
        self.transcripts: SharedCache[Hashable, Transcript] = SharedCache(32_000_000, lambda value: value.nbytes)
        """By the digest of their messages."""
        self.vectors: SharedCache[Hashable, Sized] = SharedCache(128_000_000, lambda vector: vector.nbytes + 300)
