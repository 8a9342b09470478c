"""The record of one turn: the exact request, what it left out, and how the reply went."""

from functools import lru_cache
from itertools import groupby
from typing import Any

from pydantic import BaseModel

from compactlab.engine.context import Context, Fate
from compactlab.models.calls import ChatMessage, Finish, Usage
from compactlab.store import Store
from compactlab.ui.chat.chat import Chat

_DROPPED = {
    "single_turn": "This mode sends the question alone.",
    "last_n": "Only the last {last_n} messages are sent, as far as they fit the budget.",
    "window": "This was left out to fit the budget of {budget:,} tokens.",
}
_WHY: dict[Fate, str] = {
    "system": "The system prompt is always sent in full.",
    "pending": "The model is answering this, so it is always sent in full.",
    "kept": "This is sent word for word.",
    "condensed": "This old tool result was shortened to make room.",
    "summarized": "The summary is sent in place of this.",
    "recalled": "This relates to the question, so it is quoted just before it.",
    "dropped": "The budget of {budget:,} tokens left no room, even for a summary.",
}


class Span(BaseModel):
    """Neighbouring messages of the history that had the same fate."""

    start: int
    stop: int
    fate: Fate
    tokens: int
    why: str


class TurnLog(BaseModel):
    """It is stored, so a field may be added with a default but never renamed."""

    version: int = 1
    model: str = ""
    """Empty where the reply was typed, and the request is what a model would have been sent."""
    model_id: str = ""
    messages: list[ChatMessage] = []
    tokens: list[int] = []
    exact: bool = False
    tokenizer: str = ""
    spans: list[Span] = []
    reason: str = ""
    failed: bool = False
    """Whether a compaction was due and failed."""
    partial: str = ""
    """A reply that has not ended."""
    partial_by: str = ""
    """The model that wrote `partial`, if an earlier try did."""
    error: str = ""
    finish: Finish | None = None
    usage: Usage | None = None
    seconds: float = 0.0
    tools: list[dict[str, Any]] | None = None
    maybe_truncated: bool = False

    @property
    def author(self) -> str:
        return self.partial_by or self.model

    @property
    def early_end(self) -> str:
        """How a stored reply fell short of being whole, or nothing."""
        if self.finish == "refusal":
            return "stopped by a content filter"
        return "cut off by the length limit" if self.finish == "length" else "cut off" if self.partial else ""

    def describe(self, chat: Chat, context: Context, tools: list[dict[str, Any]] | None) -> None:
        meter, start, self.tools = chat.meter, 0, tools
        self.messages, self.tokens = context.messages, [meter.message(message) for message in context.messages]
        self.exact, self.tokenizer = context.tokens.exact, context.tokens.tokenizer
        self.reason, self.failed = context.outcome.reason, context.outcome.status == "failed"
        for fate, run in groupby(context.fates):
            stop = start + len(list(run))
            why = _DROPPED.get(chat.policy.mode, _WHY[fate]) if fate == "dropped" else _WHY[fate]
            why = why.format(last_n=chat.policy.last_n, budget=context.budget.history)
            tokens = meter.messages(chat.messages[start:stop])
            self.spans.append(Span(start=start, stop=stop, fate=fate, tokens=tokens, why=why))
            start = stop

    def save(self, chat: Chat) -> None:
        """Under the index that the reply has, or would have had. Nothing is kept for a deleted chat."""
        with chat.store.transaction():
            if chat.store.conversations.entry(chat.id):
                chat.store.chats.log_request(chat.id, len(chat.messages), self.model_dump())


def log_at(chat: Chat, position: int) -> TurnLog | None:
    stored = chat.store.chats.request(chat.id, position)
    return TurnLog.model_validate(stored) if stored else None


def early_end(chat: Chat, position: int) -> str:
    """That of the reply at `position`. The page asks about every reply that it shows, on every rerun."""
    return _early_end(chat.store, chat.id, chat.entry.revision if chat.entry else 0, position)


@lru_cache(maxsize=512)
def _early_end(store: Store, id: int, revision: int, position: int) -> str:
    return TurnLog.model_validate(store.chats.request(id, position) or {}).early_end
