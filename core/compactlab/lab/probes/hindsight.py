"""Probes that need no labels: where a reply reused a value from much earlier, its context had to hold that value."""

import json
import re
from collections.abc import Iterator

from compactlab.engine.conversation import Conversation, Probe
from compactlab.engine.history import read_message
from compactlab.engine.languages.chinese import HAN
from compactlab.engine.matching import Haystack, normalize
from compactlab.lab.probes.cloze import cloze
from compactlab.lab.probes.reuse import candidates

GAP = 4
"""At least this many messages lie between a value's last mention and the turn that reuses it."""
# More than this is a listing that was repeated, and would outweigh the rest of the conversation.
_MOST_IN_A_REPLY = 8
_KEYS = re.compile(rf"(?=([{HAN}]{{2}}))|(\d+|[^\W\d_{HAN}]+)")


class _Mentions:
    """The messages so far, indexed so that a search reads only those that could hold the value."""

    def __init__(self) -> None:
        self._texts: dict[int, Haystack] = {}
        self._holders: dict[str, list[int]] = {}

    def add(self, index: int, text: str) -> None:
        self._texts[index] = Haystack(text)
        for key in _keys(text):
            self._holders.setdefault(key, []).append(index)

    def last(self, value: str) -> int | None:
        holders = min((self._holders.get(key, []) for key in _keys(value)), key=len, default=[])
        return next((index for index in reversed(holders) if value in self._texts[index]), None)


def hindsight_probes(conversation: Conversation) -> Iterator[Probe]:
    messages = list(map(read_message, conversation.messages))
    rules = [message.text for message in messages if message.role in ("system", "developer")]
    speakers = {message.name for message in messages if message.role != "tool"}
    supplied = Haystack("\n".join([*rules, *speakers, json.dumps(conversation.tools, ensure_ascii=False)]))
    mentions, turn = _Mentions(), 0
    for index, message in enumerate(messages):
        # Several user messages in a row are one question.
        if message.role == "user" and (not index or messages[index - 1].role != "user"):
            turn = index
        if message.role == "assistant" and turn > GAP:
            reused: list[Probe] = []
            seen: list[Haystack] = []
            for value, text in sorted(candidates(message), key=lambda pair: -len(pair[0])):
                source = mentions.last(value)
                if source is None or any(value in longer for longer in seen):
                    continue
                seen.append(Haystack(value))
                if source < turn - GAP and value not in supplied and (question := cloze(text, value)):
                    reused.append(Probe(question, (value,), source=source, origin="hindsight", upto=index))
                if len(reused) == _MOST_IN_A_REPLY:
                    break
            yield from reused
        mentions.add(index, message.full_text)


def _keys(text: str) -> set[str]:
    return {pair or word for pair, word in _KEYS.findall(normalize(text))}
