"""Whether a context holds a probe's answer. No model is involved."""

from collections.abc import Sequence

from compactlab.engine.audit import Holdings
from compactlab.engine.context import Context
from compactlab.engine.conversation import Probe
from compactlab.engine.history import read_message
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
                holdings = Holdings(text)
                for number in numbers:
                    if untried >> number & 1 and has_answer(holdings, self._probes[number]):
                        found |= 1 << number
                self._known[text] = tried | untried, found
            missing &= ~found
        return [not missing >> number & 1 for number in numbers]


def has_answer(text: Holdings, probe: Probe, outdated: bool = False) -> bool:
    """Whether it holds an accepted answer, or else an `outdated` one. Only a rule may be in other words."""
    return any(text.has(value, probe.origin == "rule") for value in (probe.outdated if outdated else probe.answers))


def text_of(message: ChatMessage) -> str:
    content = message.get("content")
    return content if isinstance(content, str) and "tool_calls" not in message else read_message(message).full_text


def passage_with(messages: Sequence[ChatMessage], probe: Probe, outdated: bool = False) -> str:
    """The last line that holds an accepted answer, or else an `outdated` one. It is "" if there is none."""

    def holds(text: str) -> bool:
        return has_answer(Holdings(text), probe, outdated)

    wanted = probe.outdated if outdated else probe.answers
    text = next(filter(holds, map(text_of, reversed(messages) if wanted else ())), "")
    return next(filter(holds, reversed(text.splitlines())), text)
