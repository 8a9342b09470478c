"""Shorter forms of a clause. They drop courtesy and filler, and never a value, a negation or a condition."""

from functools import lru_cache

from compactlab.engine.facts.clauses import Clause
from compactlab.engine.facts.cues import Cue, chinese_cues, english_cues
from compactlab.engine.patterns import lazy_re
from compactlab.engine.words import FUNCTION_WORDS, RARITY, has_han, words_of

# These may also be a sentence's own first word, as in "Fine is $50", so they go only before a pause.
_COURTESY = (
    r"(?:yes|yeah|yep|ok|okay|sure|alright|all right|great|perfect|good|fine|well|oh|hi|hello|hey|now|thanks"
    r"|thank you(?: so much| very much)?|of course|certainly|absolutely|sounds (?:good|great)"
    r"|by the way)(?=\s?[,.!:]| i\b)"
    r"|and|also|then|please|so(?= (?:i|we|you|the)\b)"
)
# Openings that only frame the clause. Who speaks is in the line's label.
_FRAMING = (
    r"(?:can|could|would|will) you(?! like| prefer)|help me(?: to)?|let['’]?s"
    r"|(?:i|we)(?:['’]d| would)(?: also)? (?:like|love)(?: you)?(?: to)?"
    r"|(?:i|we)(?: also| just| will)? (?:want|need|wish)(?! (?:it|them|that)\b)(?: you)?(?: to)?"
    r"|(?:i|we)(?:['’]m| am|['’]re| are)(?: also)?(?! not)|(?:i|we)(?:['’]ve| have)?(?: also)? (?:found|see)"
    r"|(?:i|we)(?:['’]ve| have)(?= (?:\w+ed|successfully)\b)|(?:how|what) about|what do you think (?:of|about)"
    r"|there(?:['’]s| is| are)(?: also)?|(?:that|this|it)(?:['’]s| is)(?! not)|it will(?= cost)"
    r"|it (?=(?:has|costs?|will|leaves)\b)|(?:may |can )?i(?:['’]d| would| can)? (?=suggest|recommend)"
    r"|you (?:might|may|can|could) (?:like|enjoy|try|check out)|you (?:can|may)(?= (?:reach|call|contact)\b)"
    r"|(?:just )?(?:to |let me )?confirm(?: the following| these| the)?(?: details)?(?=[:,.])|confirming(?: that)?"
    r"|you(?:['’]d| would)? (?:want|like|wish)(?: me)?(?: to)?|you(?: are| will be|['’]re|['’]ll be)(?= \w+ing\b)"
    r"|(?:find|get|show|give|tell) me|look(?:ing)? for|search(?:ing)? for"
)
_OPENING = lazy_re(rf"(?i)(?:(?:{_COURTESY})\b[\s,.!:-]+)*")
_TIGHT_OPENING = lazy_re(rf"(?i)(?:(?:{_COURTESY}|{_FRAMING})(?:\b|(?<=[: ]))[\s,.!:-]*(?<=[\s,.!:-]))*")
_CLOSING = lazy_re(
    r"(?i)(?=[\s.!,;:?])(?:[\s,]+(?:please|thanks|thank you|for (?:me|you)|is (?:that|this) (?:right|correct|ok|okay)"
    r"|right(?=\?)|correct(?=\?)))*[\s.!,;:?]*$"
)
_PRAISE = r"(?:very |really )?(?:popular|great|wonderful|nice|lovely) "
_FILLER = lazy_re(
    # The article stays in "$30 a day".
    rf"\b(?:(?<!\0 )an? (?:{_PRAISE})?|the |The (?!\0)|(?:really|just|please|successfully|that is|which is) "
    r"|(?<=is )(?:located|taking place) |(?<=are )located |(?<=\0 )(?:located|taking place) "
    r"|(?<=cost )you |(?<=costs )you |for (?:me|you) )"
)

_ZH_COURTESY = (
    r"(?:好的|好吧|好呀|好嘞|嗯+|哦|对了|最后|谢谢[你您]?|抱歉|收到|没问题|可以的)(?=[，,。！\s])"
    r"|[你您]好(?![像几多久])|然后|另外(?!一)|还有就是|请问|麻烦[你您]"
)
_ZH_FRAMING = (
    r"请(?![假客求教柬])[你您]?|那(?=[你您我就])|[你您]?[能再]?(?:帮|给)(?:我们?(?![的妈爸])|忙)"
    r"|我们?[还也]?(?:想要?(?![起到不])|要(?![是么不求])|需要|打算)(?!的)|(?:查询?|看|问)一下|告诉我"
    r"|[为给][你您]们?(?!的)|[它他她]家?的"
)
_ZH_OPENING = lazy_re(rf"(?:(?:{_ZH_COURTESY})[，,。！\s]*)*")
_ZH_TIGHT_OPENING = lazy_re(rf"(?:(?:{_ZH_COURTESY}|{_ZH_FRAMING})[，,。！\s]*)*")
_ZH_CLOSING = lazy_re(
    r"(?=[吧啊呀哦啦谢供，,。！!；;：:\s])(?:(?<![酒网书水餐贴])吧|[啊呀哦啦]|谢谢|供[你您]们?选择|[，,。！!；;：:\s])*$"
)
_ZH_FILLER = lazy_re(r"一下|(?<=推荐)[你您]们?去?|(?<=地址|电话|价格|评分|门票)是在?(?=\0)")
_LEAD_END = lazy_re(
    r"(?i)(?:\b(?:confirm\w*|following|verify|details|correctly|information|see|know)\b[^,:]{0,30}[,:]"
    r"|\b(?:yes|okay|ok|sure|well|thing|great|thanks),) "
)
_TAIL_START = lazy_re(r",? (?:that|which|as well|for (?:you|me)|you (?:may|might))\b")
_ZH_LEAD_END = lazy_re(r"(?<=.)(?=我们?[还也]?想)|你知道")
_ZH_TAIL_START = lazy_re(r"(?<=\0)(?:怎么样|如何|听起来|都?是?(?:很|比较|非常|挺)|就?可以|就挺)")
_HELD = "\0"
_TITLE_GAP = 10
_EVERYDAY = 0.55


@lru_cache(maxsize=8192)
def shorten(clause: Clause, tight: bool) -> str:
    chinese = has_han(clause.text)
    text, held = _hold_values(clause)
    openings = (_ZH_OPENING, _ZH_TIGHT_OPENING) if chinese else (_OPENING, _TIGHT_OPENING)
    if tight and held:
        text = _without_asides(text, chinese)
    opening = openings[tight].match(text)
    start = opening.end() if opening else 0
    closing = (_ZH_CLOSING if chinese else _CLOSING).search(text, max(start, len(text) - 60))
    short = text[start : closing.start() if closing else None]
    if tight:
        short = (_ZH_FILLER if chinese else _FILLER).sub("", short)
    if not short.strip():
        return clause.text.rstrip(".。!！")
    for value in held:
        short = short.replace(_HELD, value, 1)
    return short + "?" if clause.cues & Cue.QUESTION and not chinese else short


def _hold_values(clause: Clause) -> tuple[str, list[str]]:
    """The text with a mark in place of each value, so that no rule can touch one."""
    text, held, rest, after_name = "", list[str](), clause.text, False
    for value in clause.values:
        before, found, after = rest.partition(value.text)
        if not found:
            continue
        # The small words of a title, as in "Gone with the Wind", belong to it.
        if after_name and value.kind == "name" and len(before) <= _TITLE_GAP:
            held[-1] += before + found
        else:
            text += before + _HELD
            held.append(found)
        rest, after_name = after, value.kind == "name"
    return text + rest, held


def _without_asides(text: str, chinese: bool) -> str:
    """Drops what comes before the values' own phrase and after it, if it is all everyday words."""
    first, last = text.index(_HELD), text.rindex(_HELD)
    leads = [match.end() for match in (_ZH_LEAD_END if chinese else _LEAD_END).finditer(text, 0, first)]
    start = next((end for end in reversed(leads) if _is_aside(text[:end])), 0)
    tails = [match.start() for match in (_ZH_TAIL_START if chinese else _TAIL_START).finditer(text, last)]
    return text[start : next((at for at in tails if _is_aside(text[at:])), None)]


def _is_aside(text: str) -> bool:
    words = words_of(text)
    if any(word not in FUNCTION_WORDS and RARITY[word] >= _EVERYDAY for word in words):
        return False
    cues = chinese_cues(text) if has_han(text) else english_cues(text, words)
    return not cues & (Cue.NEGATION | Cue.CONDITION | Cue.CHANGE | Cue.PREFERENCE | Cue.PROMISE)
