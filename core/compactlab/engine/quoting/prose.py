"""Dividing what people and assistants write into sentences, list items and lines of code."""

import re
from itertools import pairwise

import sentencex

from compactlab.engine.languages.language import Language
from compactlab.engine.quoting.passages import Piece

_LINE = re.compile(r"(\s*\n)?([^\S\n]*\S(?:[^\n]*\S)?)")
_ITEM = re.compile(r"\s*(?:[-*•+]\s|\d{1,3}[.)]\s|\d{1,3}[、）]|[A-Za-z][.)]\s|[(（]\w{1,2}[)）])\s*")
_HEADING = re.compile(r"#{1,6} |\*\*[^*]+\*\*:?$")
_CODE = re.compile(r"(?: {4}|\t)|.*[;{}]$|\||(?:def|class|import|return) .*[:()\w]$")
_MAY_HOLD_TWO = re.compile(r"[.!?]\W*\s|[。！？।؟].")
# With no list of a language's abbreviations, a stop after a number or a short word may not end the sentence.
_DOUBTFUL_STOP = re.compile(r"(?:\d|(?<![^\s.(])\w{1,4})\.\s*$")


def prose_pieces(text: str, language: Language | None) -> list[Piece]:
    text = text.strip("\r\n")
    if "\n" not in text:
        return _sentences(text.strip(), "\n", -1, 0, language) if text.strip() else []
    pieces: list[Piece] = []
    # What the coming lines may belong to, outermost first: an indentation and a piece.
    owners: list[tuple[float, int]] = []
    fenced = False
    for joint, line in _LINE.findall(text):
        body = line.lstrip()
        fence, item = body.startswith(("```", "~~~")), _ITEM.match(line)
        code = fenced or fence or (not item and _CODE.match(line) is not None)
        heads = not code and not item and (body.endswith((":", "：")) or _HEADING.match(body) is not None)
        depth = len(line) - len(body) + (0.5 if code or item else 0) - (0.25 if fence else 0)
        while owners and owners[-1][0] >= depth:
            owners.pop()
        parent, first = owners[-1][1] if owners else -1, len(pieces)
        pieces += (
            [Piece(line, joint, parent, verbatim=True)] if code else _sentences(line, joint, parent, first, language)
        )
        if heads or item or (code and not fence):
            owners.append((depth, len(pieces) - 1 if heads else first))
        fenced ^= fence
    return pieces


def _sentences(line: str, joint: str, parent: int, first: int, language: Language | None) -> list[Piece]:
    """`first` is the place that the first of them will have."""
    item = _ITEM.match(line)
    start = item.end() if item else 0
    found = [line]
    if _MAY_HOLD_TWO.search(line, start):
        found = _segments(line[start:], language) or [""]
        found[0] = line[:start] + found[0]
    pieces: list[Piece] = []
    for sentence in found:
        owner = first if item and pieces else parent
        for number, clause in enumerate(_clauses(sentence, language)):
            text = clause.rstrip()
            pieces.append(Piece(text, joint, owner, continues=number > 0))
            joint = clause[len(text) :]
    return pieces


def _segments(text: str, language: Language | None) -> list[str]:
    """Too few cuts cost tokens, but too many can part a statement from its condition."""
    sentences: list[list[str]] = []
    for segment in sentencex.segment(language.code if language else "en", text):
        last = sentences[-1][-1][-12:] if sentences else ""
        doubtful = language is None and last.rstrip().endswith(".") and not segment[:1].isupper()
        if sentences and (doubtful or not segment.strip() or (language is None and _DOUBTFUL_STOP.search(last))):
            sentences[-1].append(segment)
        else:
            sentences.append([segment])
    whole = list(map("".join, sentences))
    return whole if "".join(whole) == text else [text]


def _clauses(sentence: str, language: Language | None) -> list[str]:
    if not (language and language.clause_break):
        return [sentence]
    ends = [found.end() for found in re.finditer(language.clause_break, sentence)]
    return [sentence[start:stop] for start, stop in pairwise([0, *ends, None])] if ends else [sentence]
