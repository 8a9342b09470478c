"""Words that say what a clause does: it asks, denies, prefers, promises, reports as done or changes."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache

from compactlab.engine.patterns import lazy_re


class Cue:
    """Bit flags. They are plain ints because an IntFlag is twenty times slower to test."""

    QUESTION = 1
    NEGATION = 2
    PREFERENCE = 4
    PROMISE = 8
    DONE = 16
    CHANGE = 32
    REFUSAL = 64
    """It opens with a no."""
    REQUEST = 128
    PERSONAL = 256
    """It is about the speaker."""
    LEANING = 512
    """It takes its subject from the clause before it."""
    CONDITION = 1024
    ASSENT = 2048
    """It opens with a yes."""
    DISCLOSURE = 4096
    """It tells something lasting about the speaker or their family."""
    FAILED = 8192
    """A tool says that it did not do the job."""
    PRESENTS = 16384
    """It brings up a thing, as "I found a hotel" does."""


# For each cue: words of which an English clause must hold one (a quick test), its English and its Chinese pattern.
# An English pattern is tried at the start of each word of the clause in lower case.
_CUES: dict[int, tuple[str, str, str]] = {
    Cue.NEGATION: (
        "no not t never cannot unable without neither none nothing dont cant failed error",
        "",
        r"不(?!客气|错|过|好意思|用谢)|没(?!问题|关系|事)|别(?![的人])|无法|未|勿|失败",
    ),
    Cue.PREFERENCE: (
        "prefer prefers rather allergic allergy intolerant favorite favourite hate hates dislike love "
        "like always never "
        "must only vegetarian vegan avoid want don dont can cannot not",
        r"(?:prefers?|rather|allerg(?:ic|y)|intolerant|favou?rite|vegetarian|vegan|avoid|must|hates?|dislike"
        r"|i (?:really |also )?(?:love|like)(?! (?:that|it|this|to)\b)|(?:i|we|please) (?:always|never|only)"
        r"|(?:don['’]?t|do not|can['’]?t|cannot) (?:want|like|eat|drink|use|call|text|send|leave|stand"
        r"|have|do))\b|^(?:always|never)\b",
        r"喜欢|偏好|偏爱|讨厌|过敏|忌口|不吃|不喝|不要|不想|不能吃|必须|务必|一定要|只要|只能|习惯|吃素"
        r"|别(?:打|放|发|给|用)",
    ),
    Cue.PROMISE: (
        "ll will promise guarantee going",
        r"(?:(?:i|we)(?:['’]ll| will|(?:['’]m| am|['’]re| are) going to)(?! (?:need|be (?:happy|glad|here)))"
        r"|you(?:['’]ll| will) (?:be )?(?:receiv|get|hear)\w*|will be \w+ed|will (?:call|contact|arrive"
        r"|ship|collect)|(?:i|we) (?:promise|guarantee))\b",
        r"(?:我们?|客服|专员|师傅|快递员?)[^，。]{0,8}(?<![一开机体不])会|将(?:在|于|为|会)|会(?:在|于"
        r"|为您|给您|尽快|原路|发)|承诺|保证|稍后",
    ),
    Cue.DONE: (
        "ve have has been successfully successful done is was now are",
        r"(?:(?:i|we)(?:['’]ve| have)|(?:has|have) been|successfully|(?:is|are) now|was|is)"
        r" (?:now |just |also |already |successfully )?(?:(?!locat|call|direct|interest|rat|nam)\w{3,}ed"
        r"|sent|made|set|put|paid|done|complete|successful)\b",
        r"已经?(?:为|帮|给|经|成功|完成|提交|安排|修改|更新|取消|退|发|登记|备注|预|改|办|到)|成功|(?:办"
        r"|改|订|安排)好了",
    ),
    Cue.CHANGE: (
        "change changed changing update updated instead actually moved moving move switch switched new correction "
        "typo revert first original old previous wrong rather reschedule rescheduled make sorry longer "
        "replace scratch meant pushed push now "
        "back redirect raise raised",
        r"(?:chang(?:e|ed|ing)|updated?|instead|actually|mov(?:e|ed|ing)|switch(?:ed)?|correction|typo"
        r"|wrong|rather than"
        r"|rescheduled?|redirect|make (?:it|that)|no longer|replace|scratch that|i meant|push(?:ed)?"
        r"|raised?|is now|back to|(?:it|that) back|revert|(?:use|keep) the (?:first|original|old|previous)"
        r"|new (?:\w+ )?(?:address|phone|number|e-?mail|date|time|budget|deadline|price|place|one))\b",
        r"改|换(?:成|到|为|回|个|一|了)|更换|更新|变更|更正|搬|新的?(?:收货)?(?:地址|电话|手机|号码|邮箱)"
        r"|[说写填记弄搞]错|不对|调整[为到]|推迟|提前到|挪到|还是(?:寄|送|用|原来|之前)",
    ),
    Cue.REFUSAL: ("no nope nah not", r"^(?:no|nope|nah|not)\b", r"^(?:不[用要了行是对]|算了|不$)"),
    Cue.REQUEST: (
        "want need like looking please trying",
        r"(?:(?:i|we)(?: \w+)? (?:want|need)|d(?<=\w['’]d) like|would like|looking for|trying to)\b|^please\b",
        r"我们?(?:想|要(?!是)|需要|打算|希望)|帮我|请(?:提供|告诉|发|把)|麻烦",
    ),
    Cue.LEANING: ("it its they he she both that those", r"^(?:it|its|they|he|she|both|that|those)\b", r"^[它他她]"),
    Cue.ASSENT: (
        "yes yeah yep sure ok okay",
        r"^(?:yes|yeah|yep|sure|ok|okay)\b",
        r"^(?:是的|对的?|好的?|可以|行|嗯+|确认|要)[，。！]?$",
    ),
    Cue.DISCLOSURE: (
        "have am m use work take my",
        r"i (?:have(?! (?:been|to|no|got|\w+ed)\b)|use|work|take)\b|i(?: am|['’]m) (?:an? |\w+(?:ic|ant|ed)\W*$)"
        r"|^my \w+ (?:is|has|uses|needs|can)\b",
        r"我(?:有|患有?|是[个一名位]|在.{1,6}工作)|我(?:妈妈?|爸爸?|女儿|儿子|孩子|老[婆公])(?:有|是|坐|用|需要)",
    ),
    Cue.CONDITION: ("if unless", r"(?:if|unless)\b(?! (?:possible|you (?:can|could)|that))", r"如果|要是|假如|的话"),
    Cue.PRESENTS: (
        "there found recommend suggest how",
        r"(?:there(?:['’]s| is)|i (?:found|recommend|suggest)|how about) (?:an?|one|the) \w",
        r"推荐(?!菜|的)..|就是(?![不这那])..",
    ),
    Cue.PERSONAL: ("i my we our me", "", ""),
}

# The characters of which a Chinese clause must hold one.
_CHINESE_HINTS = {
    Cue.NEGATION: "不没别无未勿失",
    Cue.PREFERENCE: "喜偏讨敏忌不必定只惯素别",
    Cue.PROMISE: "会将诺保稍",
    Cue.DONE: "已功了",
    Cue.CHANGE: "改换更搬新错对整迟提挪还",
    Cue.REFUSAL: "不算",
    Cue.REQUEST: "我请麻",
    Cue.LEANING: "它他她",
    Cue.ASSENT: "是对好可行嗯确要",
    Cue.DISCLOSURE: "我",
    Cue.CONDITION: "如是话",
    Cue.PRESENTS: "荐就",
    Cue.PERSONAL: "我",
}
_ASKS_IN_ENGLISH = lazy_re(r" (?:(?:can|could|did|do|would|will|have) (?:you|i|we)|(?:is|was) (?:it|there|my|the)) ")
_ASKS_IN_CHINESE = lazy_re(r"吗。?$|呢。?$|多少|哪[里些儿个家]|什么")


class _Finder:
    """Runs a cue's pattern only on the few clauses that hold one of its hints."""

    def __init__(self, hints: Mapping[int, Iterable[str]], patterns: Mapping[int, str]) -> None:
        self._cues_of: dict[str, int] = {}
        for cue, units in hints.items():
            for unit in units:
                self._cues_of[unit] = self._cues_of.get(unit, 0) | cue
        self.hints = frozenset(self._cues_of)
        self._patterns = {cue: lazy_re(pattern) for cue, pattern in patterns.items() if pattern}
        self._tests = cache(self._tests_for)

    def find(self, clause: str, hints: Iterable[str]) -> int:
        cues = 0
        for hint in hints:
            cues |= self._cues_of[hint]
        for cue, search in self._tests(cues):
            if not search(clause):
                cues ^= cue
        return cues

    def _tests_for(self, cues: int) -> list[tuple[int, Callable[[str], object]]]:
        return [(cue, pattern.search) for cue, pattern in self._patterns.items() if cue & cues]


def _after_a_sign(pattern: str) -> str:
    """For a text that opens with an added space. A search skips to a sign several times faster than to a `\\b`."""
    if pattern.startswith("^"):
        return "^ " + pattern[1:]
    return pattern and f"[^a-z0-9_](?:{pattern.replace('|^', '|(?<=^ )')})"


_ENGLISH = _Finder(
    {cue: row[0].split() for cue, row in _CUES.items()}, {cue: _after_a_sign(row[1]) for cue, row in _CUES.items()}
)
_CHINESE_HINT = lazy_re(f"[{''.join(_CHINESE_HINTS.values())}]")
_CHINESE = _Finder(_CHINESE_HINTS, {cue: row[2] for cue, row in _CUES.items()})


def english_cues(clause: str, words: list[str]) -> int:
    """A sum of Cue flags."""
    lowered = " " + clause.lower()
    cues = _ENGLISH.find(lowered, _ENGLISH.hints.intersection(words))
    return cues | Cue.QUESTION if lowered[-1] in "?？" or _ASKS_IN_ENGLISH.match(lowered) else cues


def chinese_cues(clause: str) -> int:
    cues = _CHINESE.find(clause, _CHINESE_HINT.findall(clause))
    return cues | Cue.QUESTION if clause.endswith(("?", "？")) or _ASKS_IN_CHINESE.search(clause) else cues
