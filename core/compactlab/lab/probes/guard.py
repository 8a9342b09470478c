"""Probes on what the fact guard finds: exact values, corrections and standing rules."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from compactlab.engine.audit import Fact
from compactlab.engine.conversation import Probe
from compactlab.engine.languages.words import has_han
from compactlab.lab.probes.cloze import cloze

Facts = Sequence[tuple[int, Fact]]

# A rule has probes of its own kind, and a bare number is everywhere, so a match would prove nothing either way.
_UNMATCHABLE = ("rule", "quantity")


def guard_probes(facts: Facts) -> Iterator[Probe]:
    earlier: dict[str, list[str]] = {}
    for _, fact in facts:
        if fact.replaced_by:
            earlier.setdefault(fact.replaced_by, []).append(fact.text)
    for index, fact in facts:
        if not fact.replaced_by and fact.kind not in _UNMATCHABLE and (question := cloze(fact.clause, fact.text)):
            yield Probe(question, (fact.text,), tuple(earlier.get(fact.text, ())), index, "guard")


def correction_probes(facts: Facts) -> Iterator[Probe]:
    """They are scored apart, since a few wrong values would not show among many right ones."""
    return (replace(probe, origin="correction") for probe in guard_probes(facts) if probe.outdated)


def rule_probes(facts: Facts) -> Iterator[Probe]:
    """A model is given the first third of a rule, and is asked for all of it."""
    for index, fact in facts:
        if fact.kind == "rule":
            if has_han(fact.text):
                question = f"我之前提过一条要求，开头是“{fact.text[: len(fact.text) // 3]}……”。请完整复述它。"
            else:
                words = fact.text.split()
                start = " ".join(words[: max(len(words) // 3, 1)])
                question = f"Earlier I told you something that began “{start}…”. Repeat it in full."
            yield Probe(question, (fact.text,), (), index, "rule")
