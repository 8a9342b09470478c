"""Shorter forms of a clause. They drop courtesy and filler, and never a value, a negation or a condition."""

import re

from compactlab.engine.facts.clauses import Clause
from compactlab.engine.facts.cues import Cue
from compactlab.engine.words import has_han

_COURTESY = (
    r"yes|yeah|yep|ok|okay|sure|alright|all right|great|perfect|good|fine|well|oh|so|and|also|then|now|hi|hello|hey|"
    r"please|thanks|thank you(?: so much| very much)?|of course|certainly|absolutely|sounds (?:good|great)|by the way"
)
# Openings that only frame the clause. Who speaks is in the line's label.
_FRAMING = (
    r"(?:can|could|would|will) you(?! like| prefer)|help me(?: to)?|(?:i|we)(?:['’]d| would)(?: also)? (?:like|love)(?: you)?(?: to)?|"
    r"(?:i|we)(?: also| just| will)? (?:want|need|wish)(?: you)?(?: to)?|let['’]?s|(?:i|we)(?:['’]m| am|['’]re| are)(?: also)?(?! not)|"
    r"(?:i|we)(?:['’]ve| have)?(?: also)? (?:found|got|see)|(?:i|we)(?:['’]ve| have)(?= (?:\w+ed|successfully)\b)|"
    r"(?:how|what) about|there(?:['’]s| is| are)(?: also)?|(?:that|this|it)(?:['’]s| is)(?! not)|it (?=(?:has|costs?|will|leaves)\b)|"
    r"(?:may |can )?i(?:['’]d| would| can)? (?=suggest|recommend)|you (?:might|may|can|could) (?:like|enjoy|try|check out)|"
    r"i (?:think|guess|believe)|(?:just )?(?:to |let me )?confirm(?:ing)?(?: the following| these| the)?(?: details)?(?: that)?:?|"
    r"you(?:['’]d| would)? (?:want|like|wish)(?: me)?(?: to)?|(?:find|get|show|give|tell) me|look(?:ing)? for|search(?:ing)? for"
)
_OPENING = re.compile(rf"(?i)(?:(?:{_COURTESY})\b[\s,.!:-]+)*")
_TIGHT_OPENING = re.compile(rf"(?i)(?:(?:{_COURTESY}|{_FRAMING})(?:\b|(?<=[: ]))[\s,.!:-]*(?<=[\s,.!:-]))*")
_CLOSING = re.compile(
    r"(?i)(?:[\s,]+(?:please|thanks|thank you|for (?:me|you)|is (?:that|this) (?:right|correct|ok|okay)|right(?=\?)|correct(?=\?)))*[\s.!,;:?]*$"
)
_FILLER = re.compile(
    r"\b(?:a|an|the|very|really|just|nice|lovely|quite|please|successfully|some|that is|which is|(?:is |are )?located(?= (?:at|in|on) )|"
    r"(?:is |will be )?(?:taking|takes) place|(?:is|are)(?= (?:at|on|in|called|available|directed) )|for (?:me|you)) "
)

_ZH_COURTESY = r"[你您]好|好的|好吧|好呀|好嘞|嗯+|哦|对了|那么|然后|另外|还有就是|最后|请问|麻烦[你您]?|谢谢[你您]?|抱歉|收到|没问题|可以的"
_ZH_FRAMING = r"请[你您]?|那(?=[你您我就])|[你您]?[能再]?(?:帮|给)(?:我们?|忙)|我们?[还也]?(?:想要?|要|需要|打算)|(?:查询?|看|问)一?下|告诉我|[为给]您|[它他她]家?的"
_ZH_OPENING = re.compile(rf"(?:(?:{_ZH_COURTESY})[，,。！\s]*)*")
_ZH_TIGHT_OPENING = re.compile(rf"(?:(?:{_ZH_COURTESY}|{_ZH_FRAMING})[，,。！\s]*)*")
_ZH_CLOSING = re.compile(r"(?:[吧啊呀哦啦哈]|谢谢|供[你您]们?选择|[，,。！!；;：:\s])*$")
_ZH_FILLER = re.compile(r"一下|(?<=推荐)[你您]去?|(?<=地址|电话|价格|评分|门票)是在?")
_HELD = "\0"


def shorten(clause: Clause, tight: bool) -> str:
    text = clause.text
    if clause.label:
        return text.rstrip(".。")
    held = []
    for value in clause.values:
        if value.text in text and value.text:
            held.append((text.index(value.text), value.text))
            text = text.replace(value.text, _HELD * len(value.text), 1)
    chinese = has_han(clause.text)
    openings = (_ZH_OPENING, _ZH_TIGHT_OPENING) if chinese else (_OPENING, _TIGHT_OPENING)
    opening = openings[tight].match(text)
    start = opening.end() if opening else 0
    closing = (_ZH_CLOSING if chinese else _CLOSING).search(text, max(start, len(text) - 60))
    short = text[start : closing.start() if closing else None]
    if tight:
        short = (_ZH_FILLER if chinese else _FILLER).sub("", short)
    if not short.strip():
        return clause.text.rstrip(".。!！")
    for _, value_text in sorted(held):
        short = short.replace(_HELD * len(value_text), value_text, 1)
    asks = clause.cues & Cue.QUESTION and not chinese
    return short + "?" if asks else short
