"""The record of one turn: the exact request, what it left out, and how the reply went."""

from itertools import groupby

from pydantic import BaseModel

from compactlab.engine.context import Context, Fate
from compactlab.models.calls import ChatMessage, Finish, Usage
from compactlab.ui.chat.chat import Chat

_DROPPED = {
    "single_turn": "The single_turn mode sends the question alone.",
    "last_n": "Beyond the last {last_n} messages, or past the budget.",
    "window": "Evicted to fit the budget of {budget:,} tokens.",
}
_WHY: dict[Fate, str] = {
    "system": "The system prompt always goes whole.",
    "pending": "The turn that is being answered.",
    "kept": "Sent word for word.",
    "condensed": "An oversized tool result, shortened to its identifiers.",
    "summarized": "Left out: the summary stands for it.",
    "recalled": "Quoted ahead of the question, since it bears on it.",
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
    error: str = ""
    finish: Finish | None = None
    usage: Usage | None = None
    seconds: float = 0.0

    def describe(self, chat: Chat, context: Context) -> None:
        meter, start = chat.meter, 0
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
