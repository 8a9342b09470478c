"""What in a reply or a tool call could have been copied from earlier.

Most of it is found by shape and rarity alone. A score on only what the fact guard extracts would flatter the guard.
"""

import calendar
import json
import re
from collections.abc import Iterator
from typing import Any

from compactlab.engine.history import Message
from compactlab.engine.languages.chinese import HAN
from compactlab.engine.languages.exact_values import EXACT_KINDS, values_in
from compactlab.engine.languages.words import has_han, is_function_word, rarity
from compactlab.models.tokenizers import count_tokens

_LONGEST = 80
_CODE = re.compile(r"[$€£¥￥#]?[A-Za-z0-9](?:[A-Za-z0-9_@]|[.:/-](?=[A-Za-z0-9])|(?<=\d),(?=\d{3}))*")
# A year, a small or round number, a range or a time of day recurs by chance.
_COMMONPLACE = re.compile(r"(?i)(?:(?:19|20)\d\d|\d0*(?:,000)*|\d\d|\d\.\d|\d\d?[-/]\d\d?|\d\d?:[03]0)(?:-?[a-z]+)*")
_CAPITALS = re.compile(r"[A-Z][a-z][\w'’]*(?: (?:(?:of|de|la|the|&) )?[A-Z][\w'’]*)*")
_HAN_RUN = re.compile(f"[{HAN}]{{3,}}")
_CALENDAR = frozenset([*calendar.day_name, *calendar.month_name])
# jieba's tags for adverbs, prepositions, conjunctions, particles and pronouns.
_GRAMMAR = frozenset("dpcur")
_RARE = 0.7
_PHRASE_WORDS = 6


def candidates(message: Message) -> Iterator[tuple[str, str]]:
    """Each value with the text around it."""
    for call in message.calls:
        for name, value in _arguments(call.arguments):
            if 3 <= len(value) <= _LONGEST and not _COMMONPLACE.fullmatch(value):
                yield value, f"{call.name}: {name} = {value}"
    text = message.text
    whole = (v.text for v in values_in(text, names=False) if v.kind in EXACT_KINDS or _is_dated(v.kind, v.text))
    for value in dict.fromkeys((*whole, *_codes(text), *_names(text), *_phrases(text))):
        if len(value) <= _LONGEST and not _COMMONPLACE.fullmatch(value) and value not in _CALENDAR:
            yield value, text


def _is_dated(kind: str, text: str) -> bool:
    return kind in ("date", "amount") and any(map(str.isdigit, text))


def _arguments(text: str) -> Iterator[tuple[str, str]]:
    try:
        waiting: list[tuple[str, Any]] = [("", json.loads(text))]
    except (ValueError, RecursionError):
        yield from (("", code) for code in _codes(text))
        return
    while waiting:
        name, value = waiting.pop()
        if isinstance(value, dict):
            waiting += value.items()
        elif isinstance(value, list):
            waiting += ((name, item) for item in value)
        elif isinstance(value, str | int | float) and not isinstance(value, bool):
            yield name, str(value).strip()


def _codes(text: str) -> Iterator[str]:
    for code in _CODE.findall(text):
        if len(code) >= 3 and re.search(r"[\d@_]", code) and not _COMMONPLACE.fullmatch(code):
            yield code


def _names(text: str) -> Iterator[str]:
    for found in _CAPITALS.finditer(text):
        words = re.sub(r"['’]s?$", "", found[0]).split()
        # A capital says nothing at the start of a sentence, and Markdown headings have one to a word.
        before = text[max(found.start() - 3, 0) : found.start()]
        if not re.search(r"[\w,;]\W{0,2}$", before) or re.search(r"[.!?:\n]", before):
            if text[found.end() : found.end() + 1] in (":", "*"):
                continue
            opener = len(words) == 1 or len(words[0]) <= 3 or is_function_word(words[0].lower())
            words = words[opener:]
        if words and sum(rarity(word.lower()) for word in words if not is_function_word(word.lower())) >= _RARE:
            yield " ".join(words)


def _phrases(text: str) -> Iterator[str]:
    """Chinese has no capitals. A name is a run of content words, some of which the dictionary does not know."""
    if not has_han(text):
        return
    import rjieba

    for run in _HAN_RUN.findall(text):
        words, tags = zip(*rjieba.tag(run), strict=True)
        for start in range(len(words)):
            for stop in range(start + 1, min(start + _PHRASE_WORDS, len(words)) + 1):
                if is_function_word(words[stop - 1]) or tags[stop - 1][0] in _GRAMMAR:
                    break
                phrase = "".join(words[start:stop])
                if len(phrase) >= 4 and sum(map(_han_rarity, words[start:stop])) >= 1.25:
                    yield phrase


def _han_rarity(word: str) -> float:
    """A word that the tokenizer holds whole is an everyday one."""
    tokens = count_tokens("o200k_base", word)
    return 0.3 if len(word) == 1 else 0.0 if tokens == 1 else min(0.25 * tokens, 1.0)
