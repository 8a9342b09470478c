"""The questions that a policy is scored on, from every source."""

import random
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeVar

from compactlab.engine.audit import find_facts, visible_text
from compactlab.engine.conversation import Conversation, Probe, ProbeOrigin
from compactlab.engine.matching import Haystack
from compactlab.lab.probes.guard import Facts, correction_probes, guard_probes, rule_probes
from compactlab.lab.probes.hindsight import hindsight_probes
from compactlab.text import without_surrogates

T = TypeVar("T")

SOURCES: dict[ProbeOrigin, str] = {
    "user": "Your probes",
    "hindsight": "Hindsight",
    "model": "Model-labelled",
    "rule": "Standing rules",
    "correction": "Corrections",
    "guard": "Fact guard",
}
MOST_FOUND = 50
"""By default, a conversation gives at most this many probes from each automatic source."""
_ENOUGH = 20
_FROM_FACTS = {"guard": guard_probes, "rule": rule_probes, "correction": correction_probes}


@dataclass(frozen=True)
class ProbeSet:
    usable: list[Probe]
    set_aside: list[tuple[Probe, str]]
    """With the reason why each would prove nothing."""


def collect(
    conversation: Conversation,
    sources: Collection[ProbeOrigin] = tuple(SOURCES),
    *,
    most: int = MOST_FOUND,
    open_answers: bool = False,
) -> ProbeSet:
    """`open_answers` admits answers that the history does not hold word for word, which only a model can give."""
    found = ProbeSet([], [])
    rules = Haystack(visible_text(m for m in conversation.messages if m["role"] in ("system", "developer")))
    facts = cache(lambda: find_facts(conversation.messages))
    for source in SOURCES:
        usable = []
        for probe in _from(conversation, source, facts) if source in sources else ():
            if (flaw := _flaw(probe, conversation, rules, open_answers)) is None:
                usable.append(probe)
            elif source in ("user", "model"):
                found.set_aside.append((probe, flaw))
        found.usable.extend(usable if source in ("user", "model") else sample(usable, most))
    return found


def goal_sources(counts: Counter[ProbeOrigin], chosen: Collection[ProbeOrigin] = ()) -> list[ProbeOrigin]:
    """The sources that a goal applies to. The built-in summary is written from what the guard extracts, so unless
    they are chosen the guard's probes count only where the others are too few.
    """
    enough = counts["user"] + counts["hindsight"] + counts["model"] >= _ENOUGH
    wanted = chosen or [source for source in SOURCES if source != "guard" or not enough]
    return [source for source in SOURCES if source in wanted and counts[source]]


def sample(items: Sequence[T], most: int) -> list[T]:
    """The same ones every time, in their order."""
    if len(items) <= most:
        return list(items)
    return [items[index] for index in sorted(random.Random(len(items)).sample(range(len(items)), most))]


def holds(text: Haystack, values: Iterable[str]) -> bool:
    return any(value in text for value in values)


def _from(conversation: Conversation, source: ProbeOrigin, facts: Callable[[], Facts]) -> Iterable[Probe]:
    stored = [_well_formed(probe) for probe in conversation.probes if probe.origin == source]
    if source == "hindsight":
        return stored or map(_well_formed, hindsight_probes(conversation))
    return stored or _FROM_FACTS[source](facts()) if source in _FROM_FACTS else stored


def _well_formed(probe: Probe) -> Probe:
    answers, outdated = (tuple(map(without_surrogates, texts)) for texts in (probe.answers, probe.outdated))
    return replace(probe, question=without_surrogates(probe.question), answers=answers, outdated=outdated)


def _flaw(probe: Probe, conversation: Conversation, rules: Haystack, open_answers: bool) -> str | None:
    if not probe.question.strip() or not any(map(str.strip, probe.answers)):
        return "It lacks a question or an answer."
    if probe.upto is not None and not 0 < probe.upto <= len(conversation.messages):
        return "It is asked at a message that the conversation does not have."
    if holds(Haystack(probe.question), probe.answers):
        return "The question gives the answer away."
    if holds(rules, probe.answers):
        return "The system prompt holds the answer, and it is never cut."
    if probe.origin not in ("user", "model") and probe.source is not None:
        said = conversation.messages[probe.source : probe.source + 1]
        if not holds(Haystack(visible_text(said)), probe.answers):
            return "The message that it comes from does not hold the answer word for word."
    if probe.origin in ("user", "model") and not open_answers:
        history = Haystack(visible_text(conversation.messages[: probe.upto]))
        if not holds(history, probe.answers):
            return "Where the conversation does not hold the answer word for word, only a model can be scored."
    return None


def asked(conversation: Conversation, question: str) -> Probe:
    """The stored probe that asks this, or else one with no accepted answer."""
    question = without_surrogates(question.strip())
    stored = collect(conversation, ("user", "model"), open_answers=True).usable
    return next((p for p in stored if p.question.strip() == question and p.upto is None), Probe(question, ()))
