"""Names of people, places and things."""

import re

from compactlab.engine.facts.values import Span
from compactlab.engine.wording import HAN
from compactlab.engine.words import FUNCTION_WORDS, RARITY, has_han

_CAPITALIZED = r"(?!I\b)[A-ZÀ-ÖØ-ÞА-Я][^\W_" + HAN + r"]*(?:[-&'’.][^\W_" + HAN + r"]{2,})*"
_LINK = r"(?:\s(?:(?:of|the|de|la|del|van|von|da|du|&)\s){0,2})"
_LATIN_NAME = re.compile(rf"(?<![^\W{HAN}]){_CAPITALIZED}(?:{_LINK}{_CAPITALIZED}){{0,9}}")
_QUOTED = re.compile(
    r"《[^《》\0]{1,40}》|「[^「」\0]{1,30}」|“[^“”\0.?!。？！]{2,40}”|(?<!\w)\"[^\"\0.?!]{2,40}\"|`[^`\0]{2,60}`"
)
_FIRST_WORD = re.compile(r"\w+(?:['’]\w+)?\s*")
# A word that opens a sentence has its capital anyway, so it must be rare to count as a name.
_RARE_ENOUGH = 0.93

# The dictionary tags many ordinary two-character words as people or brands, so those need three.
_SHORTEST_PROPER = {"ns": 2, "nt": 2, "nr": 3, "nrt": 3, "nrfg": 3, "nz": 3}
# Pronouns, prepositions, particles, conjunctions, place and time words, and punctuation end a Chinese name.
_ENDING_TAGS = frozenset({"r", "p", "u", "uj", "ul", "uz", "ug", "ud", "uv", "y", "c", "f", "x", "e", "t"})
_ENDING_WORDS = frozenset(
    "是 有 去 到 叫 找 吃 看 选 您 啊 就 也 还 想 要 请 帮 推荐 一家 一个 一下 谢谢 谢谢您 名叫 叫做 不 没有".split()  # noqa: SIM905
)
_INSTITUTION = re.compile(
    r"..(?:[店馆厅楼园院寺宫站场城山湖居谷村镇街桥塔陵庙府殿坊屋庄厂局岛湾区]|公司|集团|银行|大学|中学|小学|中心|大厦|快递|先生|女士|小姐|经理|老师|医生)$"
)
# What follows these words is a name, whatever it looks like.
_INTRODUCES = re.compile(r"(?:名?叫做?|名为|(?:推荐|介绍)[你您]们?去|[为给][你您](?:推荐|找到))$")
_CALLED = re.compile(
    r"\b(?:called|named|titled),? (?!(?:me|you|us|him|her|them|it|back|about|to|in|for|and)\b)((?:the )?[a-z][\w'-]+(?: (?!(?:%s)\b)[a-z][\w'-]+){0,3})"
    % "|".join(sorted(FUNCTION_WORDS))
)
_LONGEST_RUN = 14
_BRANCH = re.compile(r"[(（][^()（）\0]{0,20}[店馆区站场院][)）]")


def find_names(sentence: str) -> list[Span]:
    """Names in a sentence whose other values are blanked."""
    spans: list[Span] = [(match.start() + 1, match.end() - 1, "name") for match in _QUOTED.finditer(sentence)]
    if spans:
        sentence = _QUOTED.sub(lambda match: "\0" * len(match[0]), sentence)
    chinese = has_han(sentence)
    if "ed" in sentence:
        spans += [(*match.span(1), "name") for match in _CALLED.finditer(sentence)]
    for match in _LATIN_NAME.finditer(sentence):
        start, stop = match.span()
        if not chinese and sentence[max(start - 2, 0) : start] in ("", ": "):
            start += _ordinary_opening(match[0], alone=not sentence[stop:].strip(".!"))
        if stop - start > 1 and sentence[start:stop].lower() not in FUNCTION_WORDS:
            spans.append((start, stop, "name"))
    return spans + _chinese_names(sentence) if chinese else spans


def _ordinary_opening(name: str, alone: bool) -> int:
    """How many characters at the start of a sentence only look like a name."""
    opening = _FIRST_WORD.match(name)
    first = opening[0] if opening else name
    word = re.split("['’]", first.strip().lower())[0]
    if word in FUNCTION_WORDS or RARITY[word] == 0 and len(first) == len(name):
        return len(first)
    if first.strip().isupper() or len(first) < len(name) or RARITY[word] >= (0.6 if alone else _RARE_ENOUGH):
        return 0
    return len(first)


def _chinese_names(sentence: str) -> list[Span]:
    import rjieba

    spans: list[Span] = []
    run: list[tuple[int, str, str]] = []
    position = 0
    for word, tag in (*rjieba.tag(sentence, False), ("", "x")):
        if tag in _ENDING_TAGS or word in _ENDING_WORDS:
            if run and (not spans or run[0][0] >= spans[-1][1]):
                spans += _name_in(run, sentence)
            run = []
        else:
            run.append((position, word, tag))
        position += len(word)
    return spans


def _is_proper(word: str, tag: str) -> bool:
    return tag in _SHORTEST_PROPER and len(word) >= _SHORTEST_PROPER[tag] and word[-1] not in "你您我了"


def _name_in(run: list[tuple[int, str, str]], sentence: str) -> list[Span]:
    """The name in a run of content words: it holds a proper noun, or is introduced as a name, or ends like one."""
    introduced = _INTRODUCES.search(sentence, max(run[0][0] - 6, 0), run[0][0])
    while not introduced and run and run[0][2][0] in "vdma" and len(run[0][1]) > 1:
        run = run[1:]
    if not run or len(run) > _LONGEST_RUN:
        return []
    start, stops = run[0][0], [at + len(word) for at, word, _ in run]
    if branch := _BRANCH.match(sentence, stops[-1]):
        return [(start, branch.end(), "name")]
    proper = [stop for stop, (_, word, tag) in zip(stops, run, strict=True) if _is_proper(word, tag)]
    ends = [stop for stop in stops if _INSTITUTION.search(sentence, max(stop - 4, start), stop)]
    # Single characters are left over where the dictionary knows no word, as in most names.
    odd = [stop for stop, (_, word, tag) in zip(stops, run, strict=True) if len(word) == 1 and tag not in ("m", "q")]
    if introduced and stops[-1] - start > 2 and run[0][2] != "m":
        return [(start, max(ends, default=stops[-1]), "name")]
    if proper or (ends and odd and odd[0] < ends[-1]):
        return [(start, max(proper + ends), "name")]
    return []
