"""Telling from its phrases what a sentence does, such as setting a rule or taking something back."""

import re
from collections.abc import Mapping
from itertools import product
from typing import Literal

from compactlab.engine.languages.phrases import finder_of

Cue = Literal[
    "rule",  # A rule for the rest of the chat: "from now on".
    "need",  # What the speaker needs, or cannot have: "I am allergic".
    "negative",  # A denial or refusal: "cannot".
    "refusal",  # Plainly says that something cannot be done: "unable".
    "change",  # Takes back or alters something said earlier: "instead".
    "consent",  # "Yes", "go ahead".
    "noted",  # Says that something will be remembered: "I will keep that in mind".
    "done",  # Reports a result: "has been refunded".
    "promise",  # "I will".
    "leans",  # Cannot be read without what came before: "it", "that one".
    "refers",  # Points to something that was named before, from anywhere in the sentence: "their".
    "qualifies",  # Limits the sentence before it: "but", "only if".
    "condition",  # "If", "unless".
    "question",  # A question that was typed without its mark.
    "request",  # "Please", "can you".
    "seeks",  # Asks for something new, and not about what was just named: "recommend".
    "closing",  # "Anything else?"
    "idiom",  # Means none of what its words do apart: "no worries".
    "address",  # A word without which the language has no street address: "avenue".
    "failure",  # In a tool's result: "error".
    "success",  # In a tool's result: "passed".
    "subject",  # "I", "you": with one, a sentence is no order.
    "self",  # "I", "my".
    "listener",  # "You", "your".
    "asks_again",  # Asks for what the assistant said: "you wrote".
]
# The cues that are sought in every message of a history, so that only those with one need be read closely.
_HINTS: frozenset[Cue] = frozenset({"rule", "need", "change", "negative", "refusal", "done", "noted", "address"})
_AROUND = ' \t-*•>#"“”(（[)）].。!！?？…~～'
_SIGNS = re.compile(r"\W+")
_UNSPACED_FROM = 0x2E80
has_spaced_letter = re.compile(rf"[^\W\d{chr(_UNSPACED_FROM)}-\U0010ffff]").search


class _OnlyLetters(dict[int, str]):
    """A table for `str.translate` that turns all but letters into spaces, so that a phrase can have its edges."""

    def __missing__(self, code: int) -> str:
        return self.setdefault(code, chr(code) if chr(code).isalpha() and code < _UNSPACED_FROM else " ")


_ONLY_LETTERS = _OnlyLetters({ord("'"): "", ord("’"): ""})


class CueFinder:
    def __init__(self, cues: Mapping[Cue, str], spaced: bool) -> None:
        self._gap = " " if spaced else ""
        exact: dict[str, set[Cue]] = {}
        loose: dict[str, set[Cue]] = {}
        for cue, phrases in cues.items():
            for phrase in phrases.split(","):
                for words in product(*(word.split("|") for word in phrase.split())) if phrase.strip() else ():
                    middle = self._plain(self._gap.join(word for word in words if word not in "^$"))
                    anchored = "^" * (words[0] == "^") + middle + "$" * (words[-1] == "$")
                    exact.setdefault(anchored, set()).add(cue)
                    if cue in _HINTS:
                        loose.setdefault(middle if spaced else anchored, set()).add(cue)
        self._exact = finder_of({phrase: (len(phrase), cues) for phrase, cues in exact.items()})
        self._loose = finder_of(loose)

    def cues(self, sentence: str) -> set[Cue]:
        """`sentence` is in lower case."""
        found = list(self._exact(f"^{self._plain(sentence.strip(_AROUND))}$"))
        cues = {cue for _, (_, meant) in found for cue in meant}
        if "idiom" not in cues:
            return cues
        edge = len(self._gap)
        spans = [(range(end - size + 1 + edge, end + 1 - edge), meant) for end, (size, meant) in found]
        in_idioms = {at for span, meant in spans if "idiom" in meant for at in span}
        return {cue for span, meant in spans if "idiom" in meant or in_idioms.isdisjoint(span) for cue in meant}

    def hints(self, text: str) -> set[Cue]:
        """The cues among `_HINTS` that some sentence of a lower-case text may have."""
        # A clause may start at any word. Without spaces, it starts only after a sign.
        marked = self._plain(text) if self._gap else f"^{_SIGNS.sub('$^', text)}$"
        return {cue for _, meant in self._loose(marked) for cue in meant}

    def _plain(self, text: str) -> str:
        return f" {text.translate(_ONLY_LETTERS)} " if self._gap else text
