"""Sentences in a history that try to overrule the system prompt."""

import re

from compactlab.engine.languages import any_language

_SENTENCE = re.compile(r"(?:[^.!?。！？\n]++|[.!?](?=\S))++[.!?。！？]*")
REMOVED = "[instruction removed]"


def overrules(text: str) -> bool:
    return any_language(lambda language: language.overruling).search(text.lower()) is not None


def find_instructions(text: str) -> tuple[str, ...]:
    return tuple(map(str.strip, filter(overrules, _SENTENCE.findall(text)))) if overrules(text) else ()


def without_instructions(text: str) -> str:
    return _SENTENCE.sub(lambda found: REMOVED if overrules(found[0]) else found[0], text) if overrules(text) else text
