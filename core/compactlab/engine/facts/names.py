"""Names of people, places and things, in scripts that have capitals."""

from compactlab.caching import TextCache
from compactlab.engine.facts.values import Span, blanked
from compactlab.engine.patterns import lazy_re
from compactlab.engine.wording import HAN
from compactlab.engine.words import FUNCTION_WORDS, RARITY, is_chatter

_UPPER = "A-ZÀ-ÖØ-ÞА-Я"
_REST = rf"(?<!\bI(?!\w))[^\W_{HAN}]*+(?:[-&'’.][^\W_{HAN}]{{2,}})*"
_LINK = r"\s(?:(?:of|the|de|la|del|van|von|da|du|&)\s){0,2}"
_NAME = lazy_re(rf"[{_UPPER}](?<![^\W{HAN}].){_REST}(?:{_LINK}[{_UPPER}]{_REST}){{0,9}}")
_QUOTED = lazy_re(
    r"《[^《》\0]{1,40}》|「[^「」\0]{1,30}」|“[^“”\0.?!。？！]{2,40}”|\"(?<!\w\")[^\"\0.?!]{2,40}\"|`[^`\0]{2,60}`"
)
_CONTENT_WORD = rf"(?!(?:{'|'.join(sorted(FUNCTION_WORDS))}|back)\b)[a-z][\w'-]+"
_CALLED = lazy_re(rf"(?:called|named|titled),? ((?:the )?{_CONTENT_WORD}(?: {_CONTENT_WORD}){{0,3}})")
_OPENS = lazy_re(r".*: |\w{1,6}, ")
_FIRST_WORD = lazy_re(r"(\w+)(?:['’]\w+)?\s*")
# A word that opens a sentence has its capital anyway, so it must be rare to count as a name, unless it is all there is.
_RARE_ENOUGH = 0.93
_RARE_ENOUGH_ALONE = 0.6


def find_names(sentence: str, opens: bool = True, after: int = 0) -> list[Span]:
    """Names from `after` on in a sentence whose other values are blanked.

    `opens` says that the sentence's first capital means nothing.
    """
    spans: list[Span] = []
    if ('"' in sentence or "`" in sentence or not sentence.isascii()) and _QUOTED.search(sentence):
        spans = [(match.start() + 1, match.end() - 1, "name") for match in _QUOTED.finditer(sentence)]
        sentence = blanked(sentence, spans)
        spans = [span for span in spans if span[0] >= after]
    if "lled" in sentence or "named" in sentence or "titled" in sentence:
        spans += [(*match.span(1), "name") for match in _CALLED.finditer(sentence, after)]
    for match in _NAME.finditer(sentence, after):
        start, stop = match.span()
        if opens and (not start or (sentence[start - 2] in ":," and _OPENS.fullmatch(sentence, 0, start))):
            alone = not sentence[stop:].strip(".!")
            start += (_ORDINARY_ALONE if alone else _ORDINARY)[match[0]]
        if stop - start > 1 and (" " in (name := sentence[start:stop]) or _CAN_BE_A_NAME[name]):
            spans.append((start, stop, "name"))
    return spans


def _can_be_a_name(text: str) -> bool:
    return text.lower() not in FUNCTION_WORDS and not is_chatter(text.lower())


def _ordinary_opening(name: str, rare_enough: float) -> int:
    """How many characters at the start of a sentence only look like a name."""
    first = _FIRST_WORD.match(name)
    assert first
    word = first[1]
    named = word.isupper() or first.end() < len(name) or RARITY[word.lower()] >= rare_enough
    return 0 if named and _CAN_BE_A_NAME[word] else first.end()


_CAN_BE_A_NAME = TextCache(_can_be_a_name)
_ORDINARY = TextCache(lambda name: _ordinary_opening(name, _RARE_ENOUGH))
_ORDINARY_ALONE = TextCache(lambda name: _ordinary_opening(name, _RARE_ENOUGH_ALONE))
