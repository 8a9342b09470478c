"""Exact values in a text: identifiers, amounts, dates, addresses, names and the like."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple, cast, get_args

from compactlab.engine.languages import LANGUAGES, language_of
from compactlab.engine.languages.language import Language, ValueKind
from compactlab.engine.languages.words import has_han, is_function_word, is_name, rarity

CONTACT_KINDS: frozenset[ValueKind] = frozenset({"address", "phone", "email"})
EXACT_KINDS: frozenset[ValueKind] = CONTACT_KINDS | {"identifier", "path"}

_NUMBER = r"\d+(?:[.,]\d+)*"
_IN_ANY_LANGUAGE: dict[ValueKind, str] = {
    "email": r"[A-Za-z0-9_.+-]{1,64}@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){1,5}",
    "path": r"(?:https?://|www\.)[!#-&*-;=?-Z_a-z~]{2,300}[A-Za-z0-9/=]"
    r"|(?:[A-Z]:\\|~?/|\.\.?/)[A-Za-z0-9_.-]{1,80}(?:[/\\][A-Za-z0-9_.-]{0,80}[A-Za-z0-9_]){1,12}"
    r"|(?:[A-Za-z0-9_.-]{1,80}/){0,12}[A-Za-z0-9_-]{2,80}\.(?:py|[jt]sx?|json|ya?ml|toml|md|txt|csv|pdf|docx?|xlsx?"
    r"|pptx?|sql|sh|go|rs|java|cpp|html|css|log|conf|ini|png|jpg|zip|com|org|net|io|cn)(?![A-Za-z0-9_])",
    "date": r"\d{4}[-/.]\d\d?[-/.]\d\d?(?:[T ]\d\d:\d\d(?::\d\d)?)?(?![\d-])|\d\d?/\d\d?(?:/\d{2,4})?(?![\d/])"
    r"|\d\d?\.\d\d?\.\d{4}",
    "phone": r"\+\d{1,3}(?:[ .-]?\(?\d{1,5}\)?){2,6}(?<=\d\d)|\(\d{3,4}\) ?\d{3,4}[ -]?\d{4}"
    r"|(?:\d{3}[ .-]\d{3,4}[ .-]\d{4}|0\d{2,4}[ -]\d{3,4}[ -]?\d{3,4}|1[3-9]\d{9}|0\d{9,11}|\d{3}-\d{4})"
    r"(?![\dA-Za-z]|-\d)",
    "amount": rf"(?:[A-Z]{{0,2}}\$|[€£¥￥₹]|(?:USD|EUR|GBP|RMB|CNY) ?) ?{_NUMBER}[kKM]?"
    rf"|{_NUMBER} ?(?:[€£₽]|USD|EUR|GBP|RMB|CNY)",
    "time": r"\d\d?:\d\d(?::\d\d)?",
    "identifier": r"#[A-Za-z]{0,4}\d[A-Za-z0-9-]{1,40}|v?\d+\.\d+\.\d+(?:\.\d+)?|\d{5,40}(?![A-Za-z0-9]|[.,-]\d)"
    r"|[A-Za-z][A-Za-z0-9]{0,30}(?:_[A-Za-z0-9]{1,30}){1,8}(?![A-Za-z0-9_-])"
    r"|(?!\d+(?:[-.]\d+)?-?(?:[a-z]{1,12}|[KMGT]B)(?:-[a-z]+)*(?![A-Za-z0-9_])|\d{1,4}(?:-\d{1,4})?(?![A-Za-z0-9_-]))"
    r"(?=[A-Za-z_-]{0,40}\d)[A-Za-z0-9][A-Za-z0-9_-]{2,80}[A-Za-z0-9](?:\.\d+)*",
    "quantity": rf"{_NUMBER}(?: ?%|°[CF]?|-?[A-Za-z]{{1,12}}\b)?",
}
_CAPITALIZED = r"[A-ZÀ-ÖØ-ÞА-Я][a-zA-Zà-öø-ÿа-я]+(?:[-&'’][a-zA-Z]{2,})*"
_NAME = re.compile(rf"(?<![A-Za-z0-9_]){_CAPITALIZED}(?: (?:(?:of|the|de|la|van|von|&) ){{0,2}}{_CAPITALIZED}){{0,9}}")
_OPENS_A_SENTENCE = re.compile(r"(?:^|[.!?:\n\"“]|^\w{1,6},)[\W_]*$")
_LONGEST_READ = 20_000


class Value(NamedTuple):
    kind: ValueKind
    text: str


def values_in(text: str, *, names: bool = True) -> list[Value]:
    text = text[:_LONGEST_READ]
    pattern = _pattern(tuple(language for language in LANGUAGES if language.spaced or not text.isascii()))
    found = [Value(cast("ValueKind", str(match.lastgroup)), match[0]) for match in pattern.finditer(text)]
    if not names:
        return found
    for value in found:
        text = text.replace(value.text, "\0", 1)
    return found + [Value("name", name) for name in _names(text)]


@lru_cache(maxsize=8)
def _pattern(languages: tuple[Language, ...]) -> re.Pattern[str]:
    """Where two kinds could start at one place, the one that ValueKind lists first wins, and counting things last."""
    tables = [*(language.values for language in languages), _IN_ANY_LANGUAGE]
    kinds = {kind: "|".join(table[kind] for table in tables if kind in table) for kind in get_args(ValueKind)}
    branches = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items() if pattern)
    return re.compile(rf"(?=[^\s,])(?:(?<![A-Za-z0-9_])|(?=[^\x00-\x7f]))(?:{branches})")


def _names(text: str) -> Iterator[str]:
    for match in _NAME.finditer(text):
        words = match[0].split()
        opens = _OPENS_A_SENTENCE.search(text[max(match.start() - 8, 0) : match.start()])
        # A sentence's first word has its capital anyway, so it counts only with another, or as all that was said.
        alone = len(words) == 1 and not (rarity(words[0].lower()) == 1 and text.strip(" .!") == words[0])
        if is_function_word(words[0].lower()) or (opens and alone):
            words = words[1:]
        if words and not is_function_word(words[0].lower()):
            yield " ".join(words)
    if not text.isascii() and (language := language_of(text)) and language.divide:
        # A short word is too often an everyday one.
        yield from (word for word in language.divide(text) if len(word) > 2 and has_han(word) and is_name(word))
