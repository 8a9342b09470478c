"""What a Compactor remembers to be fast. All of it is bounded in bytes, and none of it changes a result."""

from collections.abc import Hashable
from typing import Protocol

from compactlab.caching import SharedCache
from compactlab.engine.history.turns import Digests
from compactlab.engine.quoting.reader import Reader
from compactlab.engine.quoting.studies import Studies
from compactlab.engine.tokens import Counts


class Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


class Caches:
    def __init__(self) -> None:
        self.counts = Counts()
        self.digests = Digests()
        self.reader = Reader()
        self.studies = Studies()
        self.vectors: SharedCache[Hashable, Sized] = SharedCache(128_000_000, lambda vector: vector.nbytes + 300)
