"""What a Compactor remembers to be fast. All of it is bounded in bytes, and none of it changes a result."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from compactlab.caching import SharedCache
from compactlab.engine.history.turns import Digests
from compactlab.engine.quoting.links import Links
from compactlab.engine.quoting.reader import Reader
from compactlab.engine.quoting.transcript import Transcript
from compactlab.engine.tokens import Counts

if TYPE_CHECKING:
    from compactlab.engine.recall.ranking import Archive


class Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


@dataclass
class Study:
    """A transcript, with what is worked out from it whatever the budget. Cached apart, they would evict each other."""

    transcript: Transcript
    reader: Reader

    @cached_property
    def links(self) -> Links:
        return Links(self.transcript)

    @cached_property
    def archive(self) -> "Archive":
        # It needs numpy, which takes as long to import as the rest of the engine.
        from compactlab.engine.recall.ranking import Archive

        return Archive(self.transcript, self.reader.lexicon)

    @cached_property
    def nbytes(self) -> int:
        """The passages, and an allowance for each one's links and for each term in the search index."""
        texts = [said.passages for said in self.transcript.utterances]
        return sum([text.nbytes + 400 + 12 * len(text.terms) for text in texts])


class Caches:
    def __init__(self) -> None:
        self.counts = Counts()
        self.digests = Digests()
        self.reader = Reader()
        self.studies: SharedCache[Hashable, Study] = SharedCache(48_000_000, lambda study: study.nbytes)
        """By the digest of their messages."""
        self.vectors: SharedCache[Hashable, Sized] = SharedCache(128_000_000, lambda vector: vector.nbytes + 300)
