"""What a run would cost, found by rehearsing it with no model."""

import re
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from compactlab.lab.paid.caller import Caller, Model, ReplyCache, request_key, usage_of
from compactlab.lab.paid.cap import NotCalledError
from compactlab.lab.presence import text_of
from compactlab.lab.results import total_cost
from compactlab.models.calls import Endpoint, Reply, Request, Usage
from compactlab.text import counted

_ANSWER_TOKENS = 60
# A summary is taken to be this share of what it reads, and no longer than this.
_SUMMARY_SHARE, _SUMMARY_TOKENS = 0.25, 1000


@dataclass(frozen=True)
class Estimate:
    calls: int
    cached: int
    cost: float
    """Of the calls whose model has a price."""
    unpriced: tuple[str, ...]
    assumed: tuple[str, ...] = ()

    def __str__(self) -> str:
        cached = f" {self.cached:,} more {'is' if self.cached == 1 else 'are'} stored already." if self.cached else ""
        if not self.calls:
            return "No model call is needed: every reply is stored already." if self.cached else "No model is called."
        cost = total_cost(self.cost, self.assumed, self.unpriced, "about ")
        return f"{counted(self.calls, 'call')}, {cost}.{cached}"


class Rehearsal(Caller):
    """Counts the calls that it is given, and answers those that the cache lacks with filler."""

    def __init__(self, cache: ReplyCache | None = None, models: Iterable[Model] = ()) -> None:
        super().__init__(None, cache, models=models, concurrency=1)
        self._cost, self._cached = 0.0, 0
        self._seen: set[int] = set()
        self._counting = threading.Lock()

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.calls, self._cached, self._cost, tuple(sorted(self.unpriced)), tuple(sorted(self.assumed)))

    def complete(self, request: Request) -> Reply:
        """Taken for a summary. The filler is words of the transcript, so that it is in the same language."""
        tokens = min(int(usage_of(request, Reply("")).input_tokens * _SUMMARY_SHARE), _SUMMARY_TOKENS)
        words = re.findall(r"[^\W\d_]{1,8}", text_of(request.messages[-1]))
        return self.count(request, tokens) or Reply("Notes: " + " ".join(words[-tokens // 2 :]) + ".")

    def count(self, request: Request, output: int = _ANSWER_TOKENS) -> Reply | None:
        """The stored reply, if there is one."""
        key, stored = request_key(request), self.cache.get(request) if self.cache else None
        usage = Usage(usage_of(request, Reply("")).input_tokens, min(output, request.max_tokens or output))
        with self._counting:
            if key not in self._seen:
                self._seen.add(key)
                self._cached += stored is not None
                if stored is None:
                    self._add(request.endpoint, self.cost(request, Reply("", usage=usage)))
        return stored

    def embed(self, endpoint: Endpoint, texts: Sequence[str]) -> list[list[float]]:
        # Made-up vectors could be remembered by the engine. Without any, recall is lexical and about as long.
        with self._counting:
            fresh = [text for text in texts if hash((endpoint, text)) not in self._seen]
            self._seen.update(hash((endpoint, text)) for text in fresh)
            if fresh:
                self._add(endpoint, self._embedding_cost(endpoint, fresh))
        raise NotCalledError("Not asked: this is a rehearsal.")

    def _add(self, endpoint: Endpoint, cost: float | None) -> None:
        self.calls += 1
        self._cost += cost or 0
        self.unpriced |= {endpoint.model} if cost is None else set()
