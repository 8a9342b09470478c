"""Exact values in a sentence: identifiers, amounts, dates, times, addresses and the like."""

import re
from typing import Literal, NamedTuple

from compactlab.engine.patterns import any_word, lazy_re
from compactlab.engine.wording import HAN
from compactlab.engine.words import chinese_pieces

Kind = Literal[
    "required",
    "identifier",
    "email",
    "path",
    "phone",
    "address",
    "amount",
    "date",
    "time",
    "quantity",
    "name",
    "preference",
    "promise",
]

EXACT_KINDS: frozenset[Kind] = frozenset({"required", "identifier", "email", "phone", "address", "path"})


class Value(NamedTuple):
    kind: Kind
    text: str


Span = tuple[int, int, Kind]

_NUMBER = r"\d+(?:[.,]\d+)*"
_RANGE = rf"{_NUMBER}(?:\s?[-–~～]\s?{_NUMBER})?"
NUMBER_WORDS = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million""".split()  # noqa: SIM905
MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_SPELLED_ONE = any_word(NUMBER_WORDS) + r"\b"
_SPELLED = rf"{_SPELLED_ONE}(?:(?:[ -]|\sand\s){_SPELLED_ONE}){{0,6}}"
_MONTH = any_word([*MONTHS, *(rf"{month[:3]}\b\.?" for month in MONTHS if month != "may"), r"sept\b\.?"])
_WEEKDAY = any_word(_WEEKDAYS) + "s?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_YEAR = r"(?:,?\s(?:19|20)\d\d\b)?"
_DAYPART = any_word(["morning", "afternoon", "evening", "night"])
_HOUR = rf"(?:\d{{1,2}}(?::\d\d){{0,2}}|{_SPELLED_ONE})"
_CLOCK = rf"(?:(?:half|quarter)\s(?:past|to)\s)?{_HOUR}"
_CURRENCIES = "dollars? bucks usd euros? eur pounds? gbp yuan rmb cny yen jpy cad aud chf rupees cents"
_CURRENCY = any_word(_CURRENCIES.split()) + r"\b"
_STREET = (
    r"(?i:street|st|avenue|ave|road|rd|boulevard|blvd|lane|ln|drive|dr|way|court|ct|place|pl|square|sq|terrace|"
    r"parkway|pkwy|highway|hwy|circle|plaza|crescent|close|row|trail|alley|broadway|loop|quay|walk|gardens)\b"
)
_UNIT_WORD = any_word(["apt", "apartment", "suite", "ste", "unit", "flat", "floor", "room", "building"])
_UNIT = rf"(?:(?i:{_UNIT_WORD})\.?\s#?|#)(?:\d[\w-]{{0,5}}|[A-Z]\d{{0,4}}\b)"
_CAPITAL = r"(?!I\b)[A-Z][\w'’-]*"
_POSTCODE = r"(?:\d{4,5}(?:-\d{4})?|[A-Z]{1,2}\d[A-Z\d]?\s\d[A-Z]{2}|[A-Z]\d[A-Z]\s\d[A-Z]\d)\b"
_STREET_ADDRESS = (
    rf"(?:{_UNIT},?\s)?\d{{1,6}}[A-Za-z]?(?:-\d{{1,5}})?\s"
    rf"(?:(?:(?:{_CAPITAL}\.?|\d+(?:st|nd|rd|th))\s){{1,5}}{_STREET}"
    r"|(?:(?!(?:the|a|an|of|to|on|in|at|by|for|from|and|or|down|up|minutes?|miles?|hours?)\b)[a-z]+\s){1,2}"
    r"(?:street|st|avenue|ave|road|rd|boulevard|blvd|lane)\b)"
    rf"(?:(?:\.?,\s|\s)(?:{_UNIT}|{_POSTCODE}|{_CAPITAL})){{0,9}}"
)
_ASCII_WORD = "A-Za-z0-9_"

_ZH_NUMBER = rf"(?:{_RANGE}|[零一二两三四五六七八九十百千]{{1,8}})"
_ZH_DAYPART = "(?:凌晨|早上|早晨|上午|中午|下午|傍晚|晚上)"
_ZH_WEEKDAY = "(?:(?:上|下{1,2}|这|本)个?)?(?:周|星期|礼拜)[一二三四五六日天末]"
_ZH_MEASURE = (
    "个月|个小时|个工作日|小时|分钟|公里|公斤|千克|平方米|毫升|毫克|厘米"
    "|[个件位人张间晚天周年岁米斤克台份次套箱瓶折分倍度码页期]"
)

# In order of precedence. Each is tried only where a word starts.
_WITH_SIGNS: dict[Kind, str] = {
    "email": rf"[{_ASCII_WORD}.+-]{{1,64}}@[A-Za-z0-9-]{{1,63}}(?:\.[A-Za-z0-9-]{{1,63}}){{1,5}}",
    "path": r"(?:https?://|www\.)[!#-&*-;=?-Z_a-z~]{2,300}[A-Za-z0-9/=]"
    rf"|(?:[A-Z]:\\|~?/|\.\.?/)[{_ASCII_WORD}.-]{{1,80}}(?:[/\\][{_ASCII_WORD}.-]{{0,80}}[{_ASCII_WORD}]){{1,12}}"
    rf"|(?:[{_ASCII_WORD}.-]{{1,80}}/){{0,12}}[{_ASCII_WORD}-]{{2,80}}\.(?:py|js|tsx?|jsx|json|ya?ml|toml"
    r"|md|txt|csv|pdf|"
    rf"docx?|xlsx?|pptx?|sql|sh|go|rs|java|cpp|html|css|log|conf|ini|png|jpg|zip|com|org|net|io|cn)(?![{_ASCII_WORD}])",
    "identifier": r"[A-Za-z][A-Za-z0-9]{0,30}(?:_[A-Za-z0-9]{1,30}){1,8}(?![A-Za-z0-9_-])",
}
_WITH_DIGITS: dict[Kind, str] = {
    "address": rf"{_STREET_ADDRESS}|(?i:p\.?o\.? box) \d{{1,6}}(?:,? (?:{_POSTCODE}|{_CAPITAL})){{0,5}}",
    "date": rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?(?:[T ]\d\d:\d\d(?::\d\d)?)?(?![\d-])|\d\d?/\d\d?(?:/\d{{2,4}})?(?![\d/])"
    rf"|(?i:(?:{_WEEKDAY},?\s)?(?:{_MONTH}\s(?:(?:the\s)?{_DAY}\b(?!:\d)(?:\s?[-–]\s?{_DAY}\b)?{_YEAR}|\d{{4}}\b)"
    rf"|{_DAY}\s(?:of\s)?(?:{_MONTH}\b{_YEAR}|(?:this|next)\smonth)|the\s\d\d?(?:st|nd|rd|th)\b(?!\s(?:of\b"
    r"|(?-i:[A-Z])|floor))))",
    "phone": r"\+\d{1,3}(?:[ .-]?\(?\d{1,5}\)?){2,6}(?<=\d\d)|\(\d{3,4}\)\s?\d{3,4}[ -]?\d{4}"
    r"|(?:\d{3}[ .-]\d{3,4}[ .-]\d{4}|0\d{2,3}-\d{3,4}-?\d{4}|1[3-9]\d{9}|0\d{9,11}|\d{3}-\d{4})(?![\dA-Za-z]|-\d)",
    "amount": rf"(?:[A-Z]{{0,2}}\$|[€£¥￥₹]|(?:USD|EUR|GBP|RMB|CNY)\s?)\s?{_RANGE}(?:[kKM]\b|\s(?:million|billion))?"
    rf"|{_RANGE}\s?(?:(?i:{_CURRENCY})|[€£])",
    "time": rf"(?i:{_CLOCK}\s?(?:[ap]\.m\.|[ap]m\b|o['’\"]?\s?clock|in\sthe\s{_DAYPART})|{_DAYPART}\s{_HOUR}(?!\d))"
    r"|\d\d?:\d\d(?::\d\d)?(?:\s?[-–]\s?\d\d?:\d\d)?",
    "identifier": r"#[A-Za-z]{0,4}\d[A-Za-z0-9-]{1,40}|v?\d+\.\d+\.\d+(?:\.\d+)?|\d{5,40}(?![A-Za-z0-9]|[.,-]\d)"
    r"|(?!\d+(?:[-.]\d+)?-?(?:[a-z]{1,12}|[KMGT]B)(?:-[a-z]+)*(?![A-Za-z0-9_])|\d{1,4}(?:-\d{1,4})?(?![A-Za-z0-9_-]))"
    r"(?=[A-Za-z_-]{0,40}\d)[A-Za-z0-9][A-Za-z0-9_-]{2,80}[A-Za-z0-9]",
    "quantity": rf"[A-Za-z]{{0,2}}{_RANGE}(?:\s?%|°[CF]?|-?[A-Za-z]{{1,12}}\b)?",
}
_IN_WORDS: dict[Kind, str] = {
    "amount": rf"(?i:{_SPELLED}\s{_CURRENCY})",
    "time": rf"(?i:{_CLOCK}\s(?:[ap]m\b|o['’\"]?\s?clock|in\sthe\s{_DAYPART})|(?:half|quarter)\s(?:past|to)\s{_HOUR}"
    rf"|{_DAYPART}\s{_SPELLED_ONE}|noon\b|midnight\b)",
    "date": rf"(?i:(?:(?:next|this|last)\s)?{_WEEKDAY}\b(?:\s(?:next|this|last)\sweek)?|day\safter\stomorrow"
    rf"|(?:later\s)?today\b|tomorrow\b|tonight\b|yesterday\b|(?:next|this|last)\s(?:weekend|week|month)\b)",
    "quantity": rf"(?i:(?!one\b){_SPELLED})",
}
_IN_CHINESE: dict[Kind, str] = {
    "amount": rf"(?!一块){_ZH_NUMBER}\s?[万千亿]?(?:美元|欧元|日元|港币|元|块钱?)(?:以[上下内])?",
    "date": (
        rf"(?:\d{{4}}\s?年\s?)?{_ZH_NUMBER}\s?月\s?{_ZH_NUMBER}\s?[日号]|\d{{4}}\s?年(?:\s?\d\d?\s?月)?"
        rf"|{_ZH_WEEKDAY}|大?后天|明天|明晚|今晚"
    ),
    "time": rf"(?:{_ZH_DAYPART}\s?{_ZH_NUMBER}|\d\d?|[两三四五六七八九十]{{1,2}}|十[一二])\s?点(?:半|\d\d?分?)?",
    "quantity": rf"(?!一|十分|千万){_ZH_NUMBER}\s?[万千]?(?:{_ZH_MEASURE})",
}
_NOT_IN_ADDRESS = "是在到为至往去成于从给把将的了我你您他她它这那址有和与或请吧吗呢啊就住送寄改换填写用"
_PLACE = rf"(?:(?![{_NOT_IN_ADDRESS}])[{HAN}])"
_ZH_HOUSE = r"\s?[\dA-Za-z甲乙-]{1,7}\s?"
# Districts and a street, a house number, then any building, floor and room. Street names may hold any character.
_ZH_ADDRESS = lazy_re(
    rf"(?:[{HAN}]{{2,5}}?[省市](?:[{HAN}]{{2,4}}?[市区县]){{1,2}}[{HAN}]{{1,14}}?"
    rf"|{_PLACE}{{2,16}}?(?:路|街|道|巷|胡同|村|区|大厦|花园|公寓|苑){_PLACE}{{0,6}}?){_ZH_HOUSE}(?:号楼|[号弄栋幢])"
    rf"(?:\s?{_PLACE}{{0,10}}?{_ZH_HOUSE}(?:号楼|单元|[号栋幢座室层楼弄])){{0,5}}(?:\s?\d{{3,4}}(?![\d元]))?"
)
_ZH_FIRST_REGION = lazy_re(r".{2,5}?[省市]")
# Whatever is given as an address is one, even with no house number.
_ZH_GIVEN_ADDRESS = lazy_re(
    r"(?:地址(?:是在?|在|为|[:：])"
    rf"|位于)([{HAN}][^，。！？；\0哪什的]{{0,40}}?[省市区县镇村路街][^，。！？；\0]{{1,40}}?)(?=[，。！？；]|$)"
)
_ZH_HOUSE_NUMBER = lazy_re(r"[号弄栋幢](?:(?<=\d.)|(?<=\d\s.))")


def _any_of(*tables: dict[Kind, str], start: str) -> re.Pattern[str]:
    branches = (f"(?P<{kind}{n}>{pattern})" for n, table in enumerate(tables) for kind, pattern in table.items())
    return lazy_re(f"{start}(?:{'|'.join(branches)})")


_WORD_START = rf"(?<![{_ASCII_WORD}])(?=[!-~€£¥￥₹])"
_SIGNS = _any_of(_WITH_SIGNS, start=_WORD_START)
_DOTTED = lazy_re(r"\.[a-z]{2}")
_DIGITS = _any_of(_WITH_DIGITS, start=_WORD_START)
_HAS_DIGIT = lazy_re(r"\d")
_WORDS = _any_of(_IN_WORDS, start=r"\b(?=[A-Za-z])")
_CHINESE_FIRST = r"[\d零一二两三四五六七八九十百千上下这本周星礼大后明今凌早中傍晚]"
_CHINESE_START = lazy_re(_CHINESE_FIRST)
_CHINESE = _any_of(_IN_CHINESE, start=rf"(?={_CHINESE_FIRST})(?<![{_ASCII_WORD}.:])")
# As in "Monday, March the 3rd" and "seventeen in the afternoon".
_MOST_LEAD_WORDS = 3
_LONGEST_TAIL = 26
_TIME_WORDS = ("noon", "midnight", "today", "tomorrow", "tonight", "yesterday", "weekend", "week", "month", "quarter")
_VALUE_WORDS = frozenset([*NUMBER_WORDS, *_WEEKDAYS, *(day + "s" for day in _WEEKDAYS), *_TIME_WORDS, "half"])


def english_spans(sentence: str, words: list[str]) -> tuple[list[Span], str]:
    """Where the values are, and the sentence with them blanked. `words` are the sentence's own, in lower case."""
    spans: list[Span] = []
    if _has_sign(sentence):
        sentence = _take(_SIGNS, sentence, spans)
    if not "".join(words).isalpha():
        sentence = _take_numbers(sentence, spans)
    if not _VALUE_WORDS.isdisjoint(words):
        sentence = _take_spelled(sentence, _VALUE_WORDS.intersection(words), spans)
    return spans, sentence


def chinese_spans(sentence: str) -> tuple[list[Span], str]:
    spans: list[Span] = []
    if _has_sign(sentence):
        sentence = _take(_SIGNS, sentence, spans)
    if _ZH_HOUSE_NUMBER.search(sentence):
        sentence = _take_chinese_addresses(sentence, spans)
    if given := _ZH_GIVEN_ADDRESS.search(sentence):
        spans.append((*given.span(1), "address"))
        sentence = blanked(sentence, spans[-1:])
    if first := _CHINESE_START.search(sentence):
        sentence = _take(_CHINESE, sentence, spans, first.start())
        sentence = _take_numbers(sentence, spans)
    return spans, sentence


def blanked(sentence: str, spans: list[Span]) -> str:
    """The sentence with its values hidden, so that no later search finds a piece of one."""
    for start, stop, _ in spans:
        sentence = sentence[:start] + "\0" * (stop - start) + sentence[stop:]
    return sentence


def _has_sign(text: str) -> bool:
    return "@" in text or "/" in text or "_" in text or "\\" in text or _DOTTED.search(text) is not None


def _span(match: re.Match[str]) -> Span:
    return match.start(), match.end(), match.lastgroup[:-1]  # type: ignore[index,return-value]


def _take(pattern: re.Pattern[str], sentence: str, spans: list[Span], *within: int) -> str:
    found = list(map(_span, pattern.finditer(sentence, *within)))
    spans += found
    return blanked(sentence, found)


def _take_numbers(sentence: str, spans: list[Span]) -> str:
    """The pattern is slow, so it is tried only from just before each digit."""
    found: list[Span] = []
    done = 0
    while digit := _HAS_DIGIT.search(sentence, done):
        if not (match := _DIGITS.search(sentence, max(done, _lead_in(sentence, digit.start())))):
            break
        found.append(_span(match))
        done = match.end()
    spans += found
    return blanked(sentence, found)


def _take_spelled(sentence: str, hints: frozenset[str], spans: list[Span]) -> str:
    lowered = sentence.lower()
    if len(lowered) != len(sentence):
        return _take(_WORDS, sentence, spans)
    first, last = min(map(lowered.find, hints)), max(map(lowered.rfind, hints))
    stop = sentence.find(" ", last + _LONGEST_TAIL)
    return _take(_WORDS, sentence, spans, _lead_in(sentence, max(first, 0)), len(sentence) if stop < 0 else stop)


def _lead_in(sentence: str, at: int) -> int:
    """Where a value that holds this place could start."""
    head = sentence[:at].rsplit(" ", _MOST_LEAD_WORDS + 1)
    return len(head[0]) if len(head) > _MOST_LEAD_WORDS + 1 else 0


def _take_chinese_addresses(sentence: str, spans: list[Span]) -> str:
    found: list[Span] = []
    for match in _ZH_ADDRESS.finditer(sentence):
        # The pattern cannot tell where a city's name begins, but the dictionary can.
        region = _ZH_FIRST_REGION.match(match[0])
        *lead, city = chinese_pieces(region[0]) if region else [""]
        lead = lead[:-1] if len(city) < 3 else lead
        found.append((match.start() + len("".join(lead)), match.end(), "address"))
    spans += found
    return blanked(sentence, found)
