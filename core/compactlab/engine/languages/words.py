"""The content words of a text in any language, and how much each tells."""

import math
import re
from itertools import pairwise

from compactlab.caching import TextCache
from compactlab.engine.languages import LANGUAGES
from compactlab.engine.languages.chinese import HAN
from compactlab.engine.languages.language import Language
from compactlab.models.tokenizers import encoder

Terms = dict[str, float]
"""Words in their base form, each with its weight: near 0 for an everyday word, and most for an identifier."""

EVERYDAY = 0.3
"""The weight of the rarest word that is neither a name nor a number."""
RARE = 0.55 * EVERYDAY
"""From this weight on, two passages that share a word are likely to be about the same thing."""
VALUE = 1.0
"""From this weight on, a term is a name, a number or the like. A small count has just this."""
NAME = 1.1
CALENDAR = 1.15
"""A month or a day of the week: a value like a name, but never what a sentence is about."""
NUMBER = 2.4
IDENTIFIER = 3.0
_SYMBOL = 1.2
# A word as common as this is no name, even with a capital.
_COMMON = 0.25
_FILE = 2.5

# Chinese, Japanese, Thai, Lao, Burmese and Khmer.
_UNSPACED = f"{HAN}\u3040-\u30ff\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
# `\w` lacks the vowel signs of Indic scripts, and other combining marks.
_LETTERS = rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0966-\u0dff])"
# "KT-40417", "7:30", "1,200.50" and "cart.py" are one word each.
_TAIL = r"(?:[-.:,]\d{0}*|\.[a-z]{{1,5}}\b)*"
_ASCII_WORD = re.compile(r"\w+" + _TAIL.format(r"\w"), re.ASCII)
_WORD = re.compile(f"{_LETTERS}+{_TAIL.format(_LETTERS)}")
# A small number recurs by chance, so it is known by what follows it: "4 pm", "46元".
_COUNT = re.compile(rf"\d(?<![\w.,:-]\d)\d?(?![\w.,:-]\d|[\dA-Za-z])(?: ?[{_UNSPACED}]| [^\W\d]{{1,3}})?", re.ASCII)
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_HAS_HAN = re.compile(f"[{HAN}]")
# A date is none, nor is a range of round numbers, nor a word with one digit such as "address2".
_IDENTIFIER = re.compile(
    r"(?!\d{4}-\d\d-\d\d|[1-9]\d{0,2}0-[1-9]\d{0,2}0$|[a-z]{3,}\d$)(?:[A-Za-z].{3}|\d+[A-Z]+\d|\d[A-Z]{4}|(?:\d-?){5})"
)
_CODE_IN_CAPITALS = re.compile(r"[A-Z]{6,8}")
_FILE_NAME = re.compile(r"\w{2,}\.[a-z]{1,5}")
_SYMBOLIC = re.compile(r"[A-Za-z][_.][A-Za-z]|[a-z][A-Z]")
_LONGEST_WORD = 80
_CACHE_BYTES = 16_000_000


def has_han(text: str) -> bool:
    return not text.isascii() and _HAS_HAN.search(text) is not None


def is_function_word(word: str) -> bool:
    return any(word in language.function_words for language in LANGUAGES)


def rarity(word: str) -> float:
    """A tokenizer learns common words first, so a word's ids say how common it is, with no word list to ship."""
    if _UNSPACED_RUN.match(word):
        ids = encoder("o200k_base")(word)
        return 0.3 if len(word) == 1 else min(0.3 * len(ids), 1.0)
    ids = encoder("o200k_base")(" " + word)
    return 1.0 if len(ids) > 1 else min(max(math.log(max(ids[0], 1) / 1500) / math.log(130), 0.05), 1.0)


def is_name(word: str) -> bool:
    if not _UNSPACED_RUN.match(word):
        return len(word) > 1 and word[0].isupper() and (word.isupper() or rarity(word.lower()) > _COMMON)
    # The tokenizer holds everyday words whole, and lacks the rare characters that names are made of.
    if len(word) == 1 or len(encoder("o200k_base")(word)) == 1:
        return False
    knowing = [language for language in LANGUAGES if language.is_name and language.recognizes(word)]
    return any(language.is_name and language.is_name(word) for language in knowing)


def _term(word: str) -> tuple[str, float] | None:
    lower = word.lower()
    if len(word) > _LONGEST_WORD or is_function_word(lower) or not word.strip("_"):
        return None
    if _FILE_NAME.fullmatch(word):
        return lower, _FILE
    if not word.isalpha() and any(map(str.isdigit, word)):
        return lower, IDENTIFIER if _IDENTIFIER.match(word) else NUMBER if len(word) > 2 else EVERYDAY
    if _CODE_IN_CAPITALS.fullmatch(word) and len(encoder("o200k_base")(" " + lower)) > 2:
        return lower, IDENTIFIER
    if _SYMBOLIC.search(word):
        return lower, _SYMBOL
    if any(lower in language.calendar for language in LANGUAGES):
        return lower, CALENDAR
    weight = NAME if is_name(word) else EVERYDAY * rarity(lower)
    for language in LANGUAGES:
        if language.stem and lower.isascii():
            return language.stem(lower), weight
    return lower, weight


class Lexicon:
    """Finds terms, and remembers the words that it has weighed."""

    def __init__(self) -> None:
        self._term = TextCache(_term, _CACHE_BYTES).__getitem__

    def terms(self, sentence: str, language: Language | None = None) -> Terms:
        if sentence.isascii():
            words = _ASCII_WORD.findall(sentence)
        else:
            words = _WORD.findall(sentence)
            for run in _UNSPACED_RUN.findall(sentence):
                words += _divided(run, language)
        # The first word has its capital anyway.
        if words and words[0].istitle() and words[0].isalpha():
            words[0] = words[0].lower()
        terms = dict(filter(None, map(self._term, words)))
        for count in _COUNT.findall(sentence) if EVERYDAY in terms.values() else ():
            terms[count.lower()] = VALUE
        return terms


def _divided(run: str, language: Language | None) -> list[str]:
    """With no dictionary, pairs of characters serve as words."""
    if language is None and len(_HAS_HAN.findall(run)) == len(run):
        language = next((known for known in LANGUAGES if known.divide and known.recognizes(run)), None)
    if language and language.divide:
        return language.divide(run)
    return list(map("".join, pairwise(run))) or [run]
