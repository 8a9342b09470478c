"""What a language's file of data holds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from compactlab.engine.languages.cues import Cue, CueFinder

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
    calendar: frozenset[str] = frozenset()
    """The words for months and days, in lower case."""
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

    @cached_property
    def cue_finder(self) -> CueFinder:
        return CueFinder(self.cues, self.spaced)
