"""Probes on the values that the fact guard extracts."""

from collections.abc import Iterator

from compactlab.engine.audit import find_facts
from compactlab.engine.conversation import Conversation, Probe
from compactlab.lab.probes.cloze import cloze

# A statement may be reworded and a bare number is everywhere, so a match would prove nothing either way.
_UNMATCHABLE = ("rule", "quantity")


def guard_probes(conversation: Conversation) -> Iterator[Probe]:
    facts = find_facts(conversation.messages)
    earlier: dict[str, list[str]] = {}
    for _, fact in facts:
        if fact.replaced_by:
            earlier.setdefault(fact.replaced_by, []).append(fact.text)
    for index, fact in facts:
        if not fact.replaced_by and fact.kind not in _UNMATCHABLE and (question := cloze(fact.clause, fact.text)):
            yield Probe(question, (fact.text,), tuple(earlier.get(fact.text, ())), index, "guard")
