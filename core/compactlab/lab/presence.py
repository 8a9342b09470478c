"""Whether a context holds a probe's answer. No model is involved."""

from collections.abc import Sequence

from compactlab.engine.context import Context
from compactlab.engine.conversation import Probe
from compactlab.engine.history import read_message
from compactlab.engine.matching import Haystack
from compactlab.lab.probes import holds
from compactlab.models.calls import ChatMessage

_MAX_TEXTS = 4000


class Presence:
    """For one conversation's probes. Most messages recur in every context, so each is searched once."""

    def __init__(self, probes: Sequence[Probe]) -> None:
        self._probes = probes
        # By text: the probes that were looked for, and those that were found, as bits.
        self._known: dict[str, tuple[int, int]] = {}

    def held(self, context: Context, numbers: Sequence[int]) -> list[bool]:
        """`numbers` are places in the list of probes."""
        if len(self._known) > _MAX_TEXTS:
            self._known.clear()
        missing = sum(1 << number for number in numbers)
        for text in map(text_of, context.messages):
            tried, found = self._known.get(text, (0, 0))
            if untried := missing & ~tried:
                haystack = Haystack(text)
                for number in numbers:
                    if untried >> number & 1 and holds(haystack, self._probes[number].answers):
                        found |= 1 << number
                self._known[text] = tried | untried, found
            missing &= ~found
        return [not missing >> number & 1 for number in numbers]


def text_of(message: ChatMessage) -> str:
    content = message.get("content")
    return content if isinstance(content, str) and "tool_calls" not in message else read_message(message).full_text


def passage_with(messages: Sequence[ChatMessage], values: Sequence[str]) -> str:
    """The last line that holds one of the values, or ""."""
    for text in map(text_of, reversed(messages)) if values else ():
        if holds(Haystack(text), values):
            return next((line for line in reversed(text.splitlines()) if holds(Haystack(line), values)), text)
    return ""
