"""What a run would cost, found by rehearsing it with no model."""

import re
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from compactlab.engine.summary.asking import length_asked_for
from compactlab.engine.tokens import Meter
from compactlab.lab.paid.bill import total_cost
from compactlab.lab.paid.caller import Caller, ReplyCache
from compactlab.lab.paid.cancelling import NotCalledError
from compactlab.lab.paid.conversation_client import ConversationClient, embedding_usage, usage_of
from compactlab.lab.paid.model import Model
from compactlab.lab.presence import text_of
from compactlab.models.calls import Endpoint, Reply, Request, Usage
from compactlab.models.thinking import thinking_room
from compactlab.text import counted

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
    may_think: bool = False
    """Whether a model may add thinking, whose length cannot be foreseen."""

    def __str__(self) -> str:
        cached = f" {self.cached:,} more {'is' if self.cached == 1 else 'are'} stored already." if self.cached else ""
        if not self.calls:
            return "No model call is needed: every reply is stored already." if self.cached else "No model is called."
        cost = total_cost(self.cost, self.assumed, self.unpriced, "about ")
        return f"{counted(self.calls, 'call')}, {cost}{', plus any thinking' * self.may_think}.{cached}"


def expected_summary(request: Request) -> Usage:
    """The usage to expect of a summary call that has not been made. How long a model thinks cannot be foreseen."""
    tokens = usage_of(request, Reply("")).input_tokens
    return Usage(
        tokens, min(int(tokens * _SUMMARY_SHARE), _SUMMARY_TOKENS, length_asked_for(request) or _SUMMARY_TOKENS)
    )


class Rehearsal(Caller):
    """Takes a Caller's place in any run. It sends nothing, and answers with filler what the cache cannot answer."""

    def __init__(
        self, cache: ReplyCache | None = None, models: Iterable[Model] = (), stop: threading.Event | None = None
    ) -> None:
        super().__init__(None, cache, models=models, concurrency=1, stop=stop)
        self._embedded: set[int] = set()
        self._may_think = False

    @property
    def estimate(self) -> Estimate:
        bill = self.bill
        return Estimate(bill.calls, bill.reused, bill.spent, tuple(bill.unpriced), tuple(bill.assumed), self._may_think)

    def include(self, other: "Rehearsal") -> None:
        """Adds another part of the same run to the estimate."""
        self.bill.add_bill(other.bill)
        self._may_think |= other._may_think

    def embed(self, endpoint: Endpoint, texts: Sequence[str]) -> list[list[float]]:
        # Made-up vectors could be remembered by the engine. Without any, recall is lexical and about as long.
        if fresh := [text for text in texts if hash((endpoint, text)) not in self._embedded]:
            self._embedded.update(hash((endpoint, text)) for text in fresh)
            self._bill_call(endpoint, "embeddings", embedding_usage(fresh))
        raise NotCalledError("Not asked: this is an estimate.")

    def _ask(self, request: Request, about: ConversationClient) -> Reply:
        usage = expected_summary(request)
        self._may_think |= thinking_room(request.endpoint) > 0
        if about.expected is None:
            # Words of the transcript, so that the filler is in the same language.
            words = re.findall(r"[^\W\d_]{1,8}", text_of(request.messages[-1]))[-usage.output_tokens :]
            tokens = max(Meter().text(" ".join(words)), usage.output_tokens, 1)
            text = f"Notes: {' '.join(words[: len(words) * usage.output_tokens // tokens])}."
        else:
            usage = Usage(usage.input_tokens, min(about.expected, request.max_tokens or about.expected))
            # No two are alike, so that a judge is taken to read each.
            text = f"Reply{id(request):x}x{self.bill.calls}"
        self._bill_call(request.endpoint, about.purpose, usage)
        return Reply(text, usage=usage)
