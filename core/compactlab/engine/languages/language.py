"""What a language's file of data holds."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Literal

from compactlab.engine.languages.phrases import any_of

Cue = Literal[
    "rule",  # A rule for the rest of the chat: "from now on".
    "need",  # What the speaker needs, or cannot have: "I am allergic".
    "negative",  # A denial or refusal: "cannot".
    "refusal",  # Plainly says that something cannot be done: "unable".
    "change",  # Takes back or alters something said earlier: "instead".
    "consent",  # "Yes", "go ahead".
    "done",  # Reports a result: "has been refunded".
    "promise",  # "I will".
    "leans",  # Cannot be read without what came before: "it", "that one".
    "qualifies",  # Limits the sentence before it: "but", "only if".
    "condition",  # "If", "unless".
    "question",  # A question that was typed without its mark.
    "request",  # "Please", "can you".
    "seeks",  # Asks for something new, and not about what was just named: "recommend".
    "closing",  # "Anything else?"
    "idiom",  # Means none of what its words do apart: "no worries".
    "failure",  # In a tool's result: "error".
    "success",  # In a tool's result: "passed".
    "subject",  # "I", "you": with one, a sentence is no order.
    "self",  # "I", "my".
    "listener",  # "You", "your".
    "asks_again",  # Asks for what the assistant said: "you wrote".
]
ValueKind = Literal["email", "path", "address", "date", "phone", "amount", "time", "identifier", "quantity", "name"]


@dataclass(frozen=True)
class Labels:
    """All the words that the engine itself puts in a context."""

    speakers: Mapping[str, str]
    colon: str
    opening: str
    left_out: str
    summary_request: str
    summary_follows: str
    quotes: str
    steps: str
    go_on: str
    recalled: str
    question: str
    note: str
    attached: str
    tool_attachments: str
    matches: str
    calls_not_shown: str
    shortened: str
    cleared: str
    cut: str
    mask: str
    precedence: str


@dataclass(frozen=True)
class Prompts:
    """What a model summarizer is told."""

    presets: Mapping[str, str]
    rules: str
    """These hold whatever the user's own prompt says."""
    fold: str
    required: str
    focus: str
    closing: str
    words_for_a_token: float


@dataclass(frozen=True, eq=False)
class Language:
    """Only the code and `recognizes` are needed. All else improves on what works for any language."""

    code: str
    """Its ISO 639-1 code, by which sentences are divided."""
    recognizes: Callable[[str], bool]
    """Whether a text is in this language."""
    spaced: bool = True
    """Whether it puts spaces between words."""
    function_words: frozenset[str] = frozenset()
    """Words that carry no fact, courtesies included."""
    stem: Callable[[str], str] | None = None
    divide: Callable[[str], list[str]] | None = None
    """Divides a run of its script into words."""
    is_name: Callable[[str], bool] | None = None
    """Whether a word is a name, in a script that has no capitals."""
    clause_break: str = ""
    """A regular expression for the end of a clause that another follows."""
    cues: Mapping[Cue, str] = field(default_factory=dict)
    """Phrases, with commas between them. `a|b c` is "a c" or "b c", and ^ and $ are a sentence's start and end."""
    values: Mapping[ValueKind, str] = field(default_factory=dict)
    """Regular expressions."""
    months: tuple[str, ...] = ()
    days: tuple[str, ...] = ()
    """Regular expressions for a day, with groups named year, month and day, or `ago` and `unit`."""
    units: Mapping[str, int] = field(default_factory=dict)
    """The days in each `unit`."""
    overruling: str = ""
    """A regular expression for a sentence that tries to overrule the system prompt."""
    not_a_summary: Mapping[str, str] = field(default_factory=dict)
    """Regular expressions for a summarizer that `refuses` or `chats` on."""
    labels: Labels | None = None
    prompts: Prompts | None = None

    def cues_in(self, sentence: str) -> set[Cue]:
        """`sentence` is in lower case, with no apostrophes, and between ^ and $."""
        pattern, meanings = self._cue_finder
        phrases = pattern.findall(sentence) if meanings else []
        if idioms := [phrase for phrase in phrases if "idiom" in meanings[phrase]]:
            for idiom in idioms:
                sentence = sentence.replace(idiom, "_")
            phrases = [*idioms, *pattern.findall(sentence)]
        return {cue for phrase in phrases for cue in meanings[phrase]}

    @cached_property
    def _cue_finder(self) -> tuple[re.Pattern[str], dict[str, set[Cue]]]:
        gap = " " if self.spaced else ""
        own: dict[str, set[Cue]] = {}
        for cue, phrases in self.cues.items():
            for phrase in phrases.split(","):
                for words in product(*(word.split("|") for word in phrase.split())):
                    own.setdefault(gap.join(words).replace("^ ", "^").replace(" $", "$"), set()).add(cue)
        # Only the longest phrase at a place is found, so it also means what its beginnings do.
        meanings = {
            phrase: {
                cue
                for end in range(1, len(phrase) + 1)
                if end == len(phrase) or not ("idiom" in own[phrase] or (self.spaced and phrase[end].isalnum()))
                for cue in own.get(phrase[:end], ())
            }
            for phrase in own
        }
        before, after = (r"(?<![a-z])", r"(?![a-z])") if self.spaced else ("", "")
        return re.compile(f"{before}(?=({any_of(own)}){after})"), meanings
