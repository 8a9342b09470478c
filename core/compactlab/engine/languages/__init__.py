"""The languages that have a file of data. Any other works by sentences, rarity, numbers and adjacency alone."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from compactlab.engine.languages.chinese import CHINESE
from compactlab.engine.languages.cues import Cue, CueFinder, has_spaced_letter
from compactlab.engine.languages.english import ENGLISH
from compactlab.engine.languages.language import Labels, Language, Prompts

# The first that recognizes a text has it.
LANGUAGES: list[Language] = [CHINESE, ENGLISH]

_LONGEST_READ = 600


def language_of(text: str) -> Language | None:
    for language in LANGUAGES:
        if language.recognizes(text):
            return language
    return None


def main_language(texts: Iterable[str]) -> Language:
    """The one that most of the texts are in, or else English."""
    found = [language for text in texts if (language := language_of(text))]
    return max(found, key=found.count, default=ENGLISH)


def labels_of(language: Language) -> Labels:
    labels = language.labels or ENGLISH.labels
    assert labels
    return labels


def prompts_of(language: Language) -> Prompts:
    prompts = language.prompts or ENGLISH.prompts
    assert prompts
    return prompts


def cues_of(sentence: str) -> frozenset[Cue]:
    return _in_every_language(CueFinder.cues, sentence[:_LONGEST_READ])


def hints_of(text: str) -> frozenset[Cue]:
    """Of a few cues, those that some sentence of the text may have. It is quicker than dividing the text."""
    return _in_every_language(CueFinder.hints, text)


def _in_every_language(find: Callable[[CueFinder, str], set[Cue]], text: str) -> frozenset[Cue]:
    """People mix languages."""
    text, found = text.lower(), set[Cue]()
    for language in LANGUAGES:
        if has_spaced_letter(text) if language.spaced else not text.isascii():
            found |= find(language.cue_finder, text)
    return _shared(frozenset(found))


def any_language(pattern_of: Callable[[Language], str | None]) -> re.Pattern[str]:
    """One pattern for what any language's pattern matches, in lower-case text."""
    return re.compile("|".join(filter(None, map(pattern_of, LANGUAGES))))


@lru_cache(maxsize=4096)
def _shared(cues: frozenset[Cue]) -> frozenset[Cue]:
    """Most sentences have one of a few sets of cues, and a set takes more memory than a sentence."""
    return cues
