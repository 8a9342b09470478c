"""The content words of a text, and how rare each is."""

import math
import threading
from functools import cache
from itertools import chain
from typing import Any

import Stemmer

from compactlab.caching import TextCache
from compactlab.engine.patterns import lazy_re
from compactlab.engine.wording import HAN
from compactlab.models.tokenizers import encoder

FUNCTION_WORDS = frozenset(
    """a about above after again all also am an and any anything are aren as at be because been before being below
    between both but by can cannot could couldn d did didn do does doesn doing don down during each either else even
    ever few for from further get gets got had has hasn have haven having he her here hers herself him himself his how i
    if in into is isn it its itself just let ll m may me might more most much must my myself no nor not now of off oh ok
    okay on once one only or other our ours ourselves out over own please re really s same shall she should so some
    something such t than thank thanks that the their theirs them themselves then there these they this those through
    to too under until up us ve very was wasn we well were what when where which while who whom whose why will with
    would wouldn yeah yes yet you your yours yourself
    的 了 是 在 我 你 您 他 她 它 们 我们 你们 他们 这 那 这个 那个 这家 这些 那些 这样 那么 一个 一下 一些 什么 怎么
    哪 哪里 哪些 多少 吗 呢 吧 啊 呀 哦 嗯 啦 哈 和 与 或 也 都 就 还 又 很 太 把 被 给 让 对 从 到 有 没有 不 没 要 想
    会 能 可以 请 请问 帮 好 好的 你好 您好 谢谢 麻烦 然后 但是 不过 因为 所以 如果 还是 还有 已经 个 去 来 说 看 为
    着 过 得 地 再 才 下 上""".split()  # noqa: SIM905
)

# Forms that no suffix rule leads back to their word.
_IRREGULAR = dict(
    pair.split(":")
    for pair in """ate:eat began:begin bought:buy broke:break broken:break brought:bring built:build came:come
    children:child chose:choose chosen:choose drew:draw drawn:draw drove:drive eaten:eat felt:feel flew:fly found:find
    gave:give given:give gone:go kept:keep lost:lose made:make met:meet paid:pay ran:run said:say saw:see seen:see
    sent:send sold:sell spent:spend taken:take taught:teach thought:think told:tell took:take went:go wore:wear
    written:write wrote:write""".split()  # noqa: SIM905
)

_WORD = lazy_re(rf"[^\W_{HAN}]+")
_LOWER_WITHOUT_SIGNS = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256)).lower()
_HAS_HAN = lazy_re(f"[{HAN}]")
# These are rare in print, which says nothing of their worth in a chat.
_CHATTER = lazy_re(
    r"h+m+|u+[hm]+|o+[fhp]+s?|a+[hw]+|(?:ha)+h?|ugh|wow|whoa|phew|hey|hi|hello|bye|goodbye|yep|yup|nope"
    r"|nah|alright|sure|"
    r"great|perfect|awesome|excellent|wonderful|fantastic|lovely|glad|congrat\w+|sorry|apologi\w+|appreciate\w*|noted|"
    r"(?=\w{8})\w++(?:(?<=\w{4}fully)|(?<=tely|ally|inly|stly|ably|usly))|really|actually|哈+|客气|不客气|抱歉|不好意思|再见|感谢"
)
_per_thread = threading.local()


def has_han(text: str) -> bool:
    return not text.isascii() and _HAS_HAN.search(text) is not None


def _stem(word: str) -> str:
    if word in FUNCTION_WORDS:
        return ""
    if has_han(word):
        return word
    word = _IRREGULAR.get(word, word)
    if not hasattr(_per_thread, "stemmer"):
        _per_thread.stemmer = Stemmer.Stemmer("english", 0)
    stem: str = _per_thread.stemmer.stemWord(word)
    return stem


# STEMS[lower-case word] is its stem, or "" for a function word.
STEMS = TextCache(_stem)


def words_of(text: str) -> list[str]:
    """In lower case, with Chinese divided into words."""
    if text.isascii():
        return text.encode().translate(_LOWER_WITHOUT_SIGNS).decode().split()
    if has_han(text):
        return list(chain.from_iterable(map(_WORDS_IN_PIECE.__getitem__, chinese_pieces(text))))
    return _WORD.findall(text.lower())


def chinese_pieces(text: str) -> list[str]:
    """The words and signs of a Chinese text. Joined, they are the text."""
    pieces: list[str] = _jieba().cut(text, False)
    return pieces


def part_of_speech(word: str) -> str:
    """The dictionary's tag for a Chinese word."""
    tag: str = _jieba().tag(word, False)[0][1]
    return tag


@cache
def _jieba() -> Any:
    import rjieba

    return rjieba


def words_in(piece: str) -> list[str]:
    return [piece] if has_han(piece) else _WORD.findall(piece.lower())


_WORDS_IN_PIECE = TextCache(words_in)


def stems_of(text: str) -> list[str]:
    return list(filter(None, map(STEMS.__getitem__, words_of(text))))


def is_chatter(word: str) -> bool:
    return _CHATTER.fullmatch(word) is not None


def _rarity(word: str) -> float:
    """A tokenizer learns common words first, so a word's ids say how common it is, with no word list to ship."""
    if is_chatter(word):
        return 0.0
    han = has_han(word)
    ids = encoder("o200k_base")(word if han else " " + word)
    if han:
        return min(0.25 * len(ids), 1.0) if len(word) > 1 else 0.1
    return 1.0 if len(ids) > 1 else min(max(math.log(max(ids[0], 1) / 1500) / math.log(130), 0.05), 1.0)


def _is_proper(word: str) -> bool:
    """The tokenizer learned it with a capital and not without, as it did "Lisbon"."""
    if len(word) < 4 or not word.isalpha() or word in FUNCTION_WORDS or word.endswith(("ing", "ed", "ly", "ers")):
        return False
    encode = encoder("o200k_base")
    return RARITY[word] == 1 and len(encode(" " + word.capitalize())) == 1 and len(encode(" " + word)) > 1


# PROPER[lower-case word] says whether it is a name, however it was typed.
PROPER = TextCache(_is_proper)
# RARITY[lower-case word] runs from 0, an everyday word, to 1.
RARITY = TextCache(_rarity)
