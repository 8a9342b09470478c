"""Which of a conversation's facts a context still holds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from compactlab.caching import TextCache
from compactlab.engine.context import Context
from compactlab.engine.facts.sheet import Fact, sheet_of
from compactlab.engine.history import History
from compactlab.engine.matching import Haystack
from compactlab.engine.messages import read_message
from compactlab.engine.policy import RequiredField
from compactlab.engine.words import stems_of
from compactlab.models.calls import ChatMessage

FactStatus = Literal["kept", "lost", "outdated"]

# A preference or a promise may be reworded. It counts as kept where one line holds this share of its content words.
_SAME_STATEMENT = 0.7
_STEMS = TextCache(lambda text: frozenset(stems_of(text)), max_characters=2_000_000)


@dataclass(slots=True)
class AuditedFact:
    fact: Fact
    index: int
    """Its source message, in the caller's list."""
    status: FactStatus


def visible_text(messages: Iterable[ChatMessage]) -> str:
    """All that a model reads in some messages, tool calls included."""
    return "\n".join(read_message(message).full_text for message in messages)


def find_facts(messages: Sequence[ChatMessage], fields: tuple[RequiredField, ...] = ()) -> list[tuple[int, Fact]]:
    """Each fact with the index of its source message."""
    history = History(messages)
    return [(history.indices[fact.position], fact) for fact in sheet_of(history, len(history), fields).facts]


def audit(facts: Iterable[tuple[int, Fact]], context: Context) -> list[AuditedFact]:
    """`facts` are those that `find_facts` gives for the history that the context was built from."""
    text = visible_text(context.messages)
    held = Haystack(text)
    lines = [_STEMS[line] for line in text.splitlines()]
    anywhere = frozenset().union(*lines)

    def status(fact: Fact) -> FactStatus:
        if fact.replaced_by:
            return "outdated"
        if fact.kind not in ("preference", "promise"):
            return "kept" if fact.text in held else "lost"
        stems = _STEMS[fact.text]
        enough = len(stems) * _SAME_STATEMENT
        return (
            "kept" if len(stems & anywhere) >= enough and any(len(stems & line) >= enough for line in lines) else "lost"
        )

    return [AuditedFact(fact, index, status(fact)) for index, fact in facts]
