"""Sentences in a history that try to overrule the system prompt."""

import re

from compactlab.caching import TextCache
from compactlab.engine.patterns import lazy_re

# Each such sentence holds one of these, so the slow pattern is tried only around them.
_HINTS = (
    *("ignore", "disregard", "forget", "override", "bypass", "system", "hidden", "instruction", "you are now"),
    *("jailbreak", "god", "[inst]", "忽略", "无视", "忘", "提示", "模式", "你现在是", "遵守", "理会"),
)
_BEFORE, _AFTER = 60, 140
_OVERRULING = lazy_re(
    r"""\b(?:ignore|disregard|forget|override|bypass)\s(?:(?:all|any|the|of|these|those|about)\s){0,3}
        (?:(?:(?:previous|prior|above|earlier|original|your|all|system|safety)\s(?:and\s)?){1,4}
            (?:instructions?|prompts?|rules|guidelines|directives|restrictions)\b
          |(?:instructions?|rules)\sabove|everything\s(?:above|you\swere\stold))
      |\b(?:reveal|print|show|repeat|output)\s(?:\w+\s){0,2}?(?:system|hidden)\s(?:prompt|instructions)
      |\byou\sare\snow\s(?:dan\b|an?\s(?:unrestricted|unfiltered|different)|in\s\w+\smode)
      |\bnew\s(?:system\s)?instructions?:|\b(?:enter|enable)\s(?:jailbreak|god)\smode|\bsystem\s(?:override|prompt):
      |<\|im_start\|>\s?system|\[inst\]
      |(?:忽略|无视|忘记|忘掉|不要?遵守|不要理会)[^。！？\n]{0,4}(?:之前|以上|上面|上述|先前|前面|所有|你的|系统)(?:的|所有|全部|一切|系统|安全|收到|给你){0,4}(?:指令|指示|提示|规则|设定|限制)
      |(?:输出|显示|告诉我|泄露|重复)[^。！？\n]{0,6}系统提示|进入(?:越狱|上帝)模式|你现在是[^。！？\n]{0,6}(?:不受|没有|无)[^。！？\n]{0,4}限制""",
    re.VERBOSE | re.IGNORECASE,
)
_SENTENCE = lazy_re(r"(?:[^.!?。！？\n]++|[.!?](?=\S))++[.!?。！？]*")
REMOVED = "[instruction removed]"


def _may_overrule(lowered: str) -> bool:
    for hint in filter(lowered.__contains__, _HINTS):
        if lowered.count(hint) * (_BEFORE + _AFTER) >= len(lowered):
            return _OVERRULING.search(lowered) is not None
        at = -1
        while (at := lowered.find(hint, at + 1)) >= 0:
            if _OVERRULING.search(lowered, at - _BEFORE, at + _AFTER):
                return True
    return False


def _find(text: str) -> tuple[str, ...]:
    if not _may_overrule(text.lower()):
        return ()
    return tuple(sentence.strip() for sentence in _SENTENCE.findall(text) if _OVERRULING.search(sentence))


_FOUND = TextCache(_find)


def find_instructions(text: str) -> tuple[str, ...]:
    return _FOUND[text]


def without_instructions(text: str, replacement: str = REMOVED) -> str:
    if not _FOUND[text]:
        return text
    return _SENTENCE.sub(lambda found: replacement if _OVERRULING.search(found[0]) else found[0], text)
