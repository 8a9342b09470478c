"""The client that Tune builds with. It reaches a model only if a button's job has given it the means."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from compactlab.models.calls import Client, Endpoint, ModelError, Reply, Request
from compactlab.store.packing import pack
from compactlab.ui.tune.subject import Subject

_VECTOR = "vector"
NOT_EMBEDDED = "These messages are not embedded yet."


@dataclass
class TuneClient:
    subject: Subject
    endpoint: Endpoint | None = None
    """Where the summarizer is. A policy knows the current model only by its name."""
    answer: Callable[[Request], Reply] | None = None
    """Answers summary requests. Without it there are only stored replies."""
    embedder: Client | None = None
    """Gives the vectors that are not stored."""
    lacks_vectors: bool = False
    failure: ModelError | None = None
    """Why the embedder failed. The engine makes do without vectors, and so does not raise it."""
    last_request: Request | None = None

    def complete(self, request: Request) -> Reply:
        request = self.last_request = replace(request, endpoint=self.endpoint or request.endpoint)
        reply = self.answer(request) if self.answer else self.subject.store.replies.get(request)
        if reply is None:
            raise ModelError("It has not written this summary.")
        return reply

    async def acomplete(self, request: Request) -> Reply:
        return self.complete(request)

    def stream(self, request: Request) -> Iterator[str | Reply]:
        yield self.complete(request)

    def embed(self, endpoint: Endpoint, texts: Sequence[str]) -> list[list[float]]:
        vectors = [self.subject.store.results.get(_VECTOR, _vector_key(endpoint, text)) for text in texts]
        if missing := [text for text, vector in zip(texts, vectors, strict=True) if vector is None]:
            fetched = iter(self._fetch(endpoint, missing))
            return [next(fetched) if vector is None else vector for vector in vectors]
        return vectors

    def _fetch(self, endpoint: Endpoint, texts: Sequence[str]) -> list[list[float]]:
        if self.embedder is None or self.failure:
            self.lacks_vectors = True
            raise ModelError(NOT_EMBEDDED)
        try:
            vectors = self.embedder.embed(endpoint, texts)
        except ModelError as error:
            self.failure = error
            raise
        store = self.subject.store
        with store.transaction():
            for text, vector in zip(texts, vectors, strict=True):
                store.results.put(_VECTOR, _vector_key(endpoint, text), vector, conversation=self.subject.entry.id)
        return vectors


def _vector_key(endpoint: Endpoint, text: str) -> str:
    return hashlib.sha256(pack([endpoint.model, endpoint.api_base, text])).hexdigest()
