"""Which of a conversation's facts a context still holds. This is for people, and none of it reaches a model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from compactlab.engine.context import Context
from compactlab.engine.history import History, read_message
from compactlab.engine.languages import labels_of, main_language
from compactlab.engine.languages.exact_values import Value, values_in
from compactlab.engine.languages.language import ValueKind
from compactlab.engine.languages.words import Lexicon
from compactlab.engine.matching import Haystack
from compactlab.engine.policy import RequiredField
from compactlab.engine.probable_changes import probable_changes
from compactlab.engine.quoting.reader import Reader
from compactlab.engine.quoting.required import find_required
from compactlab.engine.quoting.transcript import Quote, Transcript, read_transcript
from compactlab.engine.quoting.worth import is_standing
from compactlab.models.calls import ChatMessage

FactStatus = Literal["kept", "lost", "outdated"]

# A rule may be reworded. It counts as kept where one line holds this share of its content words.
_SAME_STATEMENT = 0.7
# In a longer message, "never" is more likely to be part of a pasted text than a rule.
_LONGEST_WITH_RULES = 1200


@dataclass(frozen=True)
class Fact:
    kind: ValueKind | Literal["required", "rule"]
    """A `rule` is a sentence in which the user sets a rule for the chat or says what they need."""
    text: str
    clause: str
    """The words that it was said in."""
    label: str = ""
    """The name of a required field."""
    replaced_by: str | None = None
    """What has probably taken its place."""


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
    """Each distinct fact, with the index of the message that first holds it. A secret is not a fact to keep."""
    history = History(messages)
    transcript = read_transcript(history, 0, len(history), Reader(), labels_of(main_language(())))
    mentions = list(_mentions(transcript))
    changes = probable_changes(transcript, mentions)
    facts: dict[str, tuple[int, Fact]] = {}
    for quote, (kind, text) in mentions:
        # Finding "10" in a text says nothing about what was counted.
        if not (kind == "quantity" and len(text) < 3 and text.isascii()) and (key := text.lower()) not in facts:
            clause, position = _clause(transcript, quote), transcript.utterances[quote[0]].position
            facts[key] = history.indices[position], Fact(kind, text, clause, replaced_by=changes.get(key))
    for at, said in enumerate(transcript.utterances):
        for quote in (
            transcript.quotes_of(at) if said.role == "user" and said.passages.length < _LONGEST_WITH_RULES else ()
        ):
            if is_standing(transcript[quote]) and transcript[quote].terms:
                text = _clause(transcript, quote)
                facts.setdefault(text.lower(), (history.indices[said.position], Fact("rule", text, text)))
    for name, value, position in find_required(history.between(0, len(history)), fields):
        index, known = facts.get(value.lower(), (history.indices[position], Fact("required", value, value)))
        facts[value.lower()] = index, replace(known, kind="required", label=name)
    return sorted(facts.values(), key=lambda found: found[0])


def audit(facts: Iterable[tuple[int, Fact]], context: Context) -> list[AuditedFact]:
    """`facts` are those that `find_facts` gives for the history that the context was built from."""
    held = Holdings(visible_text(context.messages))

    def status(fact: Fact) -> FactStatus:
        return (
            "outdated" if fact.replaced_by else "kept" if held.has(fact.text, reworded=fact.kind == "rule") else "lost"
        )

    return [AuditedFact(fact, index, status(fact)) for index, fact in facts]


class Holdings:
    """What a text holds."""

    def __init__(self, text: str) -> None:
        self._text, self._haystack, self._lexicon = text, Haystack(text), Lexicon()
        self._lines: list[set[str]] | None = None

    def has(self, wanted: str, reworded: bool = False) -> bool:
        """With `reworded`, a line that has most of its content words will do."""
        if (exact := wanted in self._haystack) or not reworded:
            return exact
        if self._lines is None:
            self._lines = [set(self._lexicon.terms(line)) for line in self._text.splitlines()]
        words = set(self._lexicon.terms(wanted))
        return bool(words) and any(len(words & line) >= len(words) * _SAME_STATEMENT for line in self._lines)


def _clause(transcript: Transcript, quote: Quote) -> str:
    return transcript.without_secrets(transcript[quote].text.strip(), transcript.utterances[quote[0]].passages.secrets)


def _mentions(transcript: Transcript) -> Iterator[tuple[Quote, Value]]:
    for at, said in enumerate(transcript.utterances):
        for quote in transcript.quotes_of(at) if said.role != "system" else ():
            if transcript[quote].terms or "@" in transcript[quote].text:
                text = _clause(transcript, quote)
                # A field's name is the tool's own word, not something that was said.
                text = text.partition('": ')[2] or text.partition('":')[2] if '":' in text and said.action else text
                yield from ((quote, value) for value in values_in(text))
