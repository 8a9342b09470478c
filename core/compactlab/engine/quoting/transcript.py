"""Part of a history as a list of who said what, ready to be quoted."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

from compactlab.engine.history import Call, History, Message
from compactlab.engine.history.messages import attachment_name, text_within
from compactlab.engine.languages import LANGUAGES
from compactlab.engine.languages.language import Labels
from compactlab.engine.languages.phrases import finder_of
from compactlab.engine.quoting.actions import Action, settle
from compactlab.engine.quoting.passages import Passage
from compactlab.engine.quoting.reader import Form, Passages, Reader
from compactlab.engine.quoting.secrets import SPREADS, masked

Role = Literal["user", "assistant", "system", "call", "result"]
Quote = tuple[int, int]
"""An utterance's place in the transcript, and a passage's place in that utterance."""

GAP = "…"
_SPEAKER = re.compile(r"^([^\s:：\[][^:：\n]{0,70})(?:: ?|：)", re.MULTILINE)


@dataclass(slots=True)
class Utterance:
    """A message's text, one tool call, or one result."""

    position: int
    role: Role
    speaker: str
    passages: Passages
    understood: bool = True
    day: str = ""
    attached: int = 0
    """How many of its last passages name an attachment."""
    action: Action | None = None
    partial: bool = False
    """It was read back from an earlier summary, which had a gap after it."""

    @property
    def routine(self) -> Collection[int]:
        """The passages that only repeat what its tool always has."""
        if self.action is None:
            return ()
        return self.action.usual_arguments if self.role == "call" else self.action.envelope


@dataclass
class Transcript:
    labels: Labels
    utterances: list[Utterance] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)
    secrets: set[str] = field(default_factory=set)

    def __getitem__(self, quote: Quote) -> Passage:
        return self.utterances[quote[0]].passages.items[quote[1]]

    def quotes_of(self, at: int) -> list[Quote]:
        return [(at, place) for place in range(len(self.utterances[at].passages.items))]

    def sentence_of(self, quote: Quote) -> list[Quote]:
        """All the clauses of its sentence."""
        items, first, last = self.utterances[quote[0]].passages.items, quote[1], quote[1]
        while first and items[first].continues:
            first -= 1
        while last + 1 < len(items) and items[last + 1].continues:
            last += 1
        return [(quote[0], place) for place in range(first, last + 1)]

    def action_quotes(self, at: int) -> Iterator[Quote]:
        """What a call acted on and how it went, and the same of its last repeat or its retry if that differs."""
        action = self.utterances[at].action
        if action is None:
            yield from ((at, key) for key in self.utterances[at].passages.keys)
            return
        latest = action.latest or action.retry
        differs = latest and (latest.outcome != action.outcome or latest.arguments != action.arguments)
        for each in (action, latest) if latest and differs else (action,):
            yield from ((each.at, key) for key in each.call.keys if key not in each.usual_arguments)
            if result := each.result:
                own = (place for place, item in enumerate(result.items) if item.terms and place not in each.envelope)
                plain = islice(own, each.purpose in ("edit", "command", "other"))
                # That a file could be read goes without saying.
                verdict = () if each.purpose == "read" and each.envelope and not each.failed else result.keys
                yield from ((each.at + 1, key) for key in verdict or plain)

    def without_secrets(self, text: str, own: Collection[str] = ()) -> str:
        return masked(text, {*self.secrets, *own}, self.labels.mask) if self.secrets or own else text


def read_transcript(
    history: History,
    start: int,
    stop: int,
    reader: Reader,
    labels: Labels,
    wanted: Collection[str] = (),
    read: Sequence[Utterance] = (),
) -> Transcript:
    """Even a very long text keeps its passages that hold a `wanted` term. `read` is a beginning with no tool step,
    from an earlier transcript.
    """
    reading = _Reading(history, reader, labels, wanted)
    if read:
        reading.resume(read)
        start = read[-1].position + 1
    for position, message in enumerate(history.between(start, stop), start):
        reading.add(position, message)
    reading.close_step()
    settle(reading.transcript.actions)
    return reading.transcript


class _Reading:
    def __init__(self, history: History, reader: Reader, labels: Labels, wanted: Collection[str]) -> None:
        self.transcript = Transcript(labels)
        self._history, self._reader, self._labels, self._wanted = history, reader, labels, wanted
        self._unanswered: list[tuple[int, Call]] = []
        self._understood = True
        self._asked_for = ""
        self._known_labels = [language.labels for language in LANGUAGES if language.labels]
        self._headings = tuple(heading for known in self._known_labels for heading in (known.quotes, known.steps))
        self._find_headings = finder_of(dict.fromkeys(self._headings, True))
        self._fillers = {text for known in self._known_labels for text in (known.summary_request, known.go_on)}

    def resume(self, read: Sequence[Utterance]) -> None:
        self.transcript.utterances += read
        self.transcript.secrets.update(
            [secret for said in read for secret in said.passages.secrets if len(secret) >= SPREADS]
        )
        last = next((said for said in reversed(read) if said.role != "result"), None)
        self._understood = read[-1].understood
        self._asked_for = last.passages.asks_for if last and last.role == "assistant" else ""

    def add(self, position: int, message: Message) -> None:
        text = message.text
        if message.attachments:
            names = (self._labels.attached.format(attachment_name(part)) for part in message.attachments)
            inner = text_within(list(message.attachments)) if message.role == "tool" else ""
            text = "\n".join(filter(None, (text, inner, *names)))
        if message.role == "tool":
            self._add_result(position, message, text)
            return
        if self._unanswered:
            self.close_step()
        if self._is_ours(position, message):
            self._add_earlier_summary(position, text)
        elif text.strip() and text not in self._fillers:
            role: Role = "user" if message.role == "user" else "system" if message.role == "system" else "assistant"
            said = self._say(position, role, self._speaker(message, role), text)
            said.day, said.attached = message.day, len(message.attachments)
        if message.calls:
            self._unanswered = [(position, call) for call in message.calls]

    def close_step(self) -> None:
        while self._unanswered:
            self._add_call(*self._unanswered.pop(0))

    def _is_ours(self, position: int, message: Message) -> bool:
        """Only where the engine puts its summaries, so that nobody can type one to speak for somebody else."""
        if message.role == "assistant":
            return any(self._find_headings(message.text))
        return not position and message.text.startswith(self._headings)

    def _speaker(self, message: Message, role: Role) -> str:
        own, name = self._labels.speakers[role], message.name and " ".join(message.name.split())
        if not name:
            return own
        poses = any(name.casefold().startswith(label.casefold()) for label in self._labels.speakers.values())
        return f"{own} {name}" if poses else name

    def _say(self, position: int, role: Role, speaker: str, text: str, form: Form = "prose") -> Utterance:
        asked_for = self._asked_for if role == "user" else ""
        passages = self._reader.read(text, form, asked_for, self._wanted)
        if form == "prose":
            self._asked_for = passages.asks_for if role == "assistant" else ""
            self._understood = self._understood if passages.understood is None else passages.understood
        if passages.secrets:
            self.transcript.secrets.update(secret for secret in passages.secrets if len(secret) >= SPREADS)
        self.transcript.utterances.append(utterance := Utterance(position, role, speaker, passages, self._understood))
        return utterance

    def _add_call(self, position: int, call: Call) -> Action:
        speaker = f"{self._labels.speakers['call']} {' '.join(call.name.split())}"
        said = self._say(position, "call", speaker, call.arguments, "arguments")
        said.action = Action(call.name, hash(call.arguments), len(self.transcript.utterances) - 1, said.passages)
        self.transcript.actions.append(said.action)
        return said.action

    def _add_result(self, position: int, message: Message, text: str) -> None:
        answered = str(message.raw.get("tool_call_id") or "")
        asking = next((entry for entry in self._unanswered if entry[1].id == answered), None)
        action = None
        if asking:
            self._unanswered.remove(asking)
            action = self._add_call(*asking)
        speaker = f"{self._labels.speakers['result']} #{self._history.number(position)}"
        said = self._say(position, "result", speaker, text, "result")
        if action:
            said.action, action.result = action, said.passages

    def _add_earlier_summary(self, position: int, text: str) -> None:
        """Its quotes go back under their own speakers."""
        heading = next(heading for heading in self._headings if heading in text)
        by_model, _, quotes = text.partition(heading)
        if by_model.strip():
            self._say(position, "assistant", self._labels.speakers["assistant"], by_model)
        for speaker, said in _speeches(quotes):
            roles = (role for known in self._known_labels for role, label in known.speakers.items() if label in speaker)
            found = next(roles, "user")
            role: Role = "user" if found == "user" else "system" if found == "system" else "assistant"
            utterance = self._say(position, role, speaker, said.removesuffix(GAP).rstrip())
            utterance.partial = said.endswith(GAP)


def _speeches(quotes: str) -> Iterator[tuple[str, str]]:
    """Every utterance has a passage, so a speaker of whom there is only a gap is left out."""
    _, *parts = _SPEAKER.split(quotes)
    pairs = zip(parts[::2], map(str.strip, parts[1::2]), strict=True)
    return ((speaker, said) for speaker, said in pairs if said.removesuffix(GAP).strip())
