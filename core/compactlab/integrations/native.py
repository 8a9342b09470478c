"""A history in another format, compacted without being converted.

The engine reads a view of each message. Its context is then traced back to the caller's own messages, so that what is
kept goes out as it came, with all that the view did not show.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from compactlab.engine.context import Context
from compactlab.engine.history import History, Message, read_message
from compactlab.engine.languages import LANGUAGES, labels_of
from compactlab.engine.languages.overruling import without_instructions
from compactlab.engine.policy import Policy
from compactlab.integrations.command import read_commands
from compactlab.integrations.views import blocks_of
from compactlab.models.calls import ChatMessage
from compactlab.models.catalog import model_info

T = TypeVar("T")

_LABELS = [labels_of(language) for language in LANGUAGES]


@dataclass(frozen=True)
class Kept(Generic[T]):
    """One of the caller's messages, and the changes that it needs."""

    original: T
    text: str | None = None
    """What stands in place of its text, if that was shortened or filtered."""
    attachments: bool = True
    """False for an old result, whose images and files go with its text."""
    reasoning: bool = True
    """False once Claude would refuse its thinking, because something before it has changed."""
    finished: bool = False
    """Whether it belongs to an earlier turn."""
    note: str = ""
    """The label of a system message that the target takes only as a user's."""


class Outgoing(NamedTuple, Generic[T]):
    """One message of a context."""

    wire: ChatMessage
    """As the engine wrote it."""
    text: str
    """The engine's own words. They go before what is kept, but after the system prompt."""
    kept: list[Kept[T]]

    @property
    def role(self) -> str:
        return str(self.wire["role"])


class NativeHistory(Generic[T]):
    def __init__(self, entries: Iterable[tuple[ChatMessage, T]]) -> None:
        """`entries` pairs each view with what it stands for."""
        entries = list(entries)
        originals = {id(view): original for view, original in entries}
        self.views, self.focus = read_commands([view for view, _ in entries])
        self.had_commands = len(self.views) < len(entries)
        self._originals = [originals[id(view)] for view in self.views]
        for index, view in enumerate(self.views):
            for part in view["content"][:1] if isinstance(view["content"], list) else ():
                if part["type"] == "thinking":
                    part["of"] = index

    def is_unchanged(self, context: Context, policy: Policy) -> bool:
        rewrites = self.had_commands or policy.filter_instructions or policy.system_precedence
        return not (rewrites or context.state or context.outcome.left_out)

    def traced(self, context: Context, policy: Policy, models: Sequence[str]) -> Iterator[Outgoing[T]]:
        """The context's messages. The first is the system prompt, even if that is empty."""
        history = History(self.views, without_instructions if policy.filter_instructions else None, prefill=True)
        claude = any(model_info(model).family == "anthropic" for model in models)
        sent = list(zip(context.messages, context.sources, strict=True))
        start = next((at for at, (wire, sources) in enumerate(sent) if not _opens(wire, sources, history)), len(sent))
        said = "\n\n".join(read_message(wire).text for wire, _ in sent[:start])
        for message in history.system_prompt:
            said = said.lstrip().removeprefix(message.text.lstrip())
        yield Outgoing({"role": "system"}, said.strip(), list(map(Kept, self._originals[: history.lead])))
        for wire, sources in sent[start:]:
            if wire["role"] == "tool":
                yield Outgoing(wire, "", [self._result(wire, sources[0], history, context)])
            elif (outgoing := self._speech(wire, sources, history, claude)).text or outgoing.kept:
                yield outgoing

    def _result(self, wire: ChatMessage, index: int, history: History, context: Context) -> Kept[T]:
        position = index - history.lead
        if context.fates[index] == "condensed":
            return Kept(self._originals[index], read_message(wire).text, attachments=position in history.newest)
        return Kept(self._originals[index], self._filtered(index, history[position]))

    def _speech(self, wire: ChatMessage, sources: Sequence[int], history: History, claude: bool) -> Outgoing[T]:
        """The engine joins neighbours and puts its own words in front, so they are taken off again from the end."""
        text, kept = read_message(wire).text, list[Kept[T]]()
        valid = {part.get("of") for part in blocks_of(wire.get("content")) if part["type"] == "thinking"}
        for index in reversed(sources):
            message = history[position := index - history.lead]
            if message.role == "tool" and wire["role"] == "user":
                # Its attachments were moved here. In their own format they stay with the result.
                text = _without_ending(text, *(labels.tool_attachments for labels in _LABELS))
                continue
            if message.role == "tool" or (message.calls and not (wire.get("tool_calls") and index == sources[-1])):
                # A call without its result, or the reverse, goes as the text that the engine made of it.
                break
            text = _without_ending(_without_ending(text, message.text), f"{message.name}: " if message.name else "")
            moved = message.role == "system" and wire["role"] == "user"
            note = next((each.note for each in _LABELS if moved and text.rstrip().endswith(each.note.rstrip())), "")
            text = _without_ending(text, note)
            changed, reasoning = self._filtered(index, message), index in valid or not claude
            kept.append(Kept(self._originals[index], changed, True, reasoning, position < history.pending, note))
        return Outgoing(wire, text.strip(), kept[::-1])

    def _filtered(self, index: int, message: Message) -> str | None:
        return None if message.raw is self.views[index] else message.text


def _opens(wire: ChatMessage, sources: Sequence[int], history: History) -> bool:
    return wire["role"] == "system" and all(index < history.lead for index in sources)


def _without_ending(text: str, *endings: str) -> str:
    text = text.rstrip()
    return next((text.removesuffix(end) for end in map(str.rstrip, endings) if text.endswith(end)), text)
