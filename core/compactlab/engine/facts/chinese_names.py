"""Names in Chinese, which has no capitals. Each word gets a class of one letter, and patterns run over the letters."""

from itertools import accumulate

from compactlab.caching import TextCache
from compactlab.engine.facts.values import Span
from compactlab.engine.patterns import lazy_re
from compactlab.engine.words import chinese_pieces, part_of_speech

# The dictionary tags many ordinary two-character words as people or brands, so those need three.
_SHORTEST_PROPER = {"ns": 2, "nt": 2, "nr": 3, "nrt": 3, "nrfg": 3, "nz": 3}
# Pronouns, prepositions, particles, conjunctions, place and time words, and punctuation end a name.
_ENDING_TAGS = frozenset({"r", "p", "u", "uj", "ul", "uz", "ug", "ud", "uv", "y", "c", "f", "x", "e", "t"})
_ENDING_WORDS = frozenset("是 有 去 到 找 吃 看 选 您 啊 就 还 想 要 请 帮 一家 一个 一下 谢谢 谢谢您 不 没有".split())  # noqa: SIM905
_INTRODUCING_WORDS = frozenset({"叫", "名叫", "叫做", "名为", "推荐", "介绍", "找到"})
_PLACE_ENDING = lazy_re(
    r"(?:[店馆厅楼园院寺宫站场城山湖居谷村镇街桥塔陵庙府殿坊屋庄厂局岛湾区]|公司|集团|银行|大学|中学|小学"
    r"|中心|大厦|快递|先生|女士|小姐|经理|老师|医生)$"
)
_INTRODUCED = lazy_re(r"(?:名?叫做?|名为|(?:推荐|介绍)[你您]们?去|[为给][你您](?:推荐|找到))$")
_BRANCH = lazy_re(r"[(（][^()（）\0]{0,20}[店馆区站场院][)）]")

# The classes: P proper noun, E ends as a place or a title does, o a lone character (left over where the dictionary
# knows no word, as in most names), v verb or modifier, n other content word, i may introduce a name, ( opens a bracket.
_MAY_HOLD_A_NAME = lazy_re(r"P|i|\(|o[onv]*E")
_RUN = lazy_re(r"[PEovn](?<![PEovn].)[PEovn]{0,13}+(?![PEovn])")
_NAME = lazy_re(r"v*+(.*P(?:.*E)?|.*o.*E)")


def _classify(word: str) -> str:
    tag = part_of_speech(word)
    if word in _INTRODUCING_WORDS or word in "(（":
        return "i" if word in _INTRODUCING_WORDS else "("
    if tag in _ENDING_TAGS or word in _ENDING_WORDS:
        return " "
    if len(word) >= _SHORTEST_PROPER.get(tag, 99) and word[-1] not in "你您我了":
        return "P"
    if _PLACE_ENDING.search(word):
        return "E"
    if len(word) == 1:
        return "n" if tag in ("m", "q") else "o"
    return "v" if tag[0] in "vdma" else "n"


_CLASS = TextCache(_classify)


def find_chinese_names(sentence: str, words: list[str]) -> list[Span]:
    """`words` are all the pieces of the sentence, punctuation too."""
    classes = "".join(map(_CLASS.__getitem__, words))
    if not _MAY_HOLD_A_NAME.search(classes):
        return []
    offsets = [0, *accumulate(map(len, words))]
    spans: list[Span] = []
    for run in _RUN.finditer(classes):
        start, stop = offsets[run.start()], offsets[run.end()]
        if spans and start < spans[-1][1]:
            continue
        if branch := _BRANCH.match(sentence, stop):
            spans.append((start, branch.end(), "name"))
        elif (
            stop - start > 2
            and _INTRODUCED.search(sentence, max(start - 6, 0), start)
            and sentence[start] not in "一两几"
        ):
            last = max(run[0].rfind("E"), run[0].rfind("P") if run[0].endswith(("Pn", "Pv")) else -1)
            spans.append((start, offsets[run.start() + last + 1] if last >= 0 else stop, "name"))
        elif name := _NAME.match(classes, *run.span()):
            spans.append((offsets[name.start(1)], offsets[name.end(1)], "name"))
    return spans


def reads_as_ordinary(name: str, clause: str) -> bool:
    """Whether grammar suggests that what was found as a name is not one."""
    head, _, tail = clause.partition(name)
    own = chinese_pieces(name)
    *before, last = chinese_pieces(head)[-1:] + own
    if not before or len(last) != 2:
        return False
    shape, tag = "".join(map(_CLASS.__getitem__, own)), part_of_speech(before[-1])
    if shape.endswith("oE"):
        # A verb and its object, as in "回学院" or "别回学院".
        return tag == "v" and (len(own) == 2 or before[-2].endswith(("别", "不")))
    # The dictionary takes many short nouns and verbs for places. A place is counted or qualified only as part of a
    # longer noun, as in "老北京布鞋".
    lone = shape.find("P") == len(shape) - 1 and "E" not in shape
    in_a_noun = tail and _CLASS[chinese_pieces(tail)[0]] in "nP"
    return lone and not in_a_noun and (before[-1] in "的请把" or tag in ("m", "q", "d", "a"))
