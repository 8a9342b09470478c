"""The clients of Tune: one for sliders, which cannot call out, and one for each button that can."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from compactlab.engine.tokens import Meter
from compactlab.models.calls import Endpoint, ModelError, Reply, Request
from compactlab.models.client import LiteLLMClient
from compactlab.store.values import pack
from compactlab.ui.jobs import Job
from compactlab.ui.registry import record_usage, resolve
from compactlab.ui.tune.subject import Subject

_VECTOR = "vector"
NOT_EMBEDDED = "These messages are not embedded yet."


@dataclass
class ReplayClient:
    """Answers every summary request with `summary`, or fails with `error`, and gives only vectors that are stored."""

    subject: Subject
    summary: str = ""
    error: str = ""
    lacks_vectors: bool = False

    def complete(self, request: Request) -> Reply:
        if self.error:
            raise ModelError(self.error)
        return Reply(self.summary)

    async def acomplete(self, request: Request) -> Reply:
        return self.complete(request)

    def stream(self, request: Request) -> Iterator[str | Reply]:
        yield self.complete(request)

    def embed(self, endpoint: Endpoint, texts: Sequence[str]) -> list[list[float]]:
        vectors = [self.subject.store.results.get(_VECTOR, _vector_key(endpoint, text)) for text in texts]
        if missing := [text for text, vector in zip(texts, vectors, strict=True) if vector is None]:
            fetched = iter(self.fetch(endpoint, missing))
            return [next(fetched) if vector is None else vector for vector in vectors]
        return vectors

    def fetch(self, endpoint: Endpoint, texts: Sequence[str]) -> list[list[float]]:
        self.lacks_vectors = True
        raise ModelError(NOT_EMBEDDED)


@dataclass
class SummarizingClient(ReplayClient):
    """Sends summary requests to `endpoint`. A run that stopped halfway resumes without paying twice."""

    endpoint: Endpoint = field(kw_only=True)
    job: Job = field(kw_only=True)
    expected: int = field(kw_only=True)
    answered: list[tuple[Request, Reply]] = field(default_factory=list)

    def complete(self, request: Request) -> Reply:
        replies, done = self.subject.store.replies, len(self.answered)
        if done:
            # A further request shows that the engine took the last reply. One that it refuses must not be replayed.
            replies.put(*self.answered[-1])
        several = self.expected > 1
        part = f", part {done + 1} of {max(self.expected, done + 1)}" if several else ""
        self.job.report(done / self.expected if several else None, f"{self.endpoint.model} is summarizing{part}…")
        request = replace(request, endpoint=self.endpoint)
        if (reply := replies.get(request)) is None:
            reply = LiteLLMClient().complete(request)
            counted = Meter({resolve(self.endpoint.model).tokenizer: 1.0}).messages(request.messages)
            record_usage(self.endpoint.model, counted, reply.usage)
        self.answered.append((request, reply))
        return reply


@dataclass
class EmbeddingClient(ReplayClient):
    """Fetches and stores the vectors that are lacking. The engine makes do without them, so `failure` has the cause."""

    job: Job = field(kw_only=True)
    failure: ModelError | None = None

    def fetch(self, endpoint: Endpoint, texts: Sequence[str]) -> list[list[float]]:
        self.job.report()
        if self.failure:
            raise self.failure
        try:
            vectors = LiteLLMClient().embed(endpoint, texts)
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
