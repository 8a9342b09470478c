"""Finds the text in a record that its reader did not take.

It compares values and knows nothing of any reader, so it also finds text that a vendor has moved to a new place.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any

from compactlab.errors import InputError
from compactlab.formats.json_values import clean, embedded, keyword
from compactlab.formats.messages.content import is_reasoning

# What stands under these keys is about a conversation or a call, in any format.
_ABOUT = re.compile(
    "meta|(\\w*)metadata|usage|tags|labels|headers|error|annotations|citations|logprobs|artifact|rejected"
    "|reasoning\\w*|thinking\\w*|thoughts?|encrypted\\w*|tools|functions|toolchoice|responseformat|(response|json)?schema"
    "|stop|stopsequences?|providerspecificfields|provideroptions|useragent|traceback"
)
# A key that ends so holds a label, however many words it has.
_LABEL = re.compile(
    "(^| )(id|uuid|url|uri|name|title|subject|type|status|reason|category|channel|time|timestamp|date|at|path|model"
    "|version|role|speaker|sender|author|source)s?$|(编号|时间|日期|姓名|名称|昵称|标题|状态|渠道|类型|分类|标签|来源)$"
)
_SPEECH = frozenset(["text", "content", "utterance", "body", "reply", "answer", "question", "内容", "回复"])
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")
# Three words, or five letters of a script that has no spaces. Less is an id, a code or a name.
_WORDING = re.compile(r"[^\W\d_]\S{0,40}+\s++\S{1,40}+\s++\S{0,8}?[^\W\d_]|[\u0e00-\u0eff\u3040-\u9fff]{5}")
_SEARCHED_CHARACTERS = 2000
_MOST_SEARCHES = 20


def unread_text(source: Any, taken: Sequence[Any], noise: frozenset[str] = frozenset()) -> Iterator[tuple[str, str]]:
    """Each text in `source` that is nowhere in `taken`, after its path of keys. Keys in `noise` are passed over."""
    whole, known = set(map(id, taken)), _Taken(taken)
    stack: list[tuple[Any, tuple[str, ...]]] = [(source, ())]
    while stack:
        value, path = stack.pop()
        if id(value) in whole:
            continue
        if isinstance(value, str):
            kind = key_kind(path[-1]) if path else ""
            is_text = value.strip() if kind == "speech" else _WORDING.search(value, 0, _SEARCHED_CHARACTERS)
            if kind == "label" or not (is_text or value.startswith(("{", "["))) or known.has(value):
                continue
            if not isinstance(inner := _unpacked(value), str):
                stack.append((inner, path))
            elif is_text and not known.has_within(value):
                yield ".".join(dict.fromkeys(path)), value
        elif isinstance(value, list):
            stack += ((item, path) for item in reversed(value))
        elif isinstance(value, dict) and not is_reasoning(value):
            for key, item in reversed(value.items()):
                if item and isinstance(item, str | list | dict) and key not in noise and key_kind(key) != "about":
                    # Where the keys are ids, as in a tree of messages, they would make every path different.
                    stack.append((item, path if isinstance(item, dict) and _is_id(key) else (*path, key)))


@lru_cache(maxsize=4096)
def key_kind(key: str) -> str:
    """What a key's name says of its value: "about", "label", "speech", or nothing."""
    if _ABOUT.fullmatch(keyword(key)):
        return "about"
    if keyword(key) in _SPEECH:
        return "speech"
    return "label" if _LABEL.search(_WORD_BREAK.sub(" ", key[:80]).strip().lower()) else ""


def _unpacked(text: str) -> Any:
    """JSON that someone pasted into a message may be nested past any limit, and is then just text."""
    try:
        return embedded(text)
    except InputError:
        return text


def _is_id(key: str) -> bool:
    return key.isdigit() or len(key) > 30


class _Taken:
    """Each index is built only when the cheaper one before it has failed."""

    def __init__(self, values: Sequence[Any]) -> None:
        self._values = values
        self._searches = 0

    def has(self, text: str) -> bool:
        return text in self._strings

    def has_within(self, text: str) -> bool:
        """Whether it was joined to other text, written as JSON or put into a template."""
        missing = [line for line in _lines(clean(text)) if line not in self._lines]
        self._searches += bool(missing)
        if not missing or self._searches > _MOST_SEARCHES or len(missing) > _MOST_SEARCHES:
            return not missing
        return all(line in self._joined for line in missing)

    @cached_property
    def _strings(self) -> set[str]:
        return set(_strings(list(self._values)))

    @cached_property
    def _lines(self) -> set[str]:
        lines: set[str] = set()
        texts = list(self._strings)
        while texts:
            text = texts.pop()
            fresh = set(_lines(clean(text))) - lines
            lines |= fresh
            for candidate in fresh | {text.strip()}:
                if not isinstance(inner := _unpacked(candidate), str):
                    texts += _strings(inner)
        return lines

    @cached_property
    def _joined(self) -> str:
        return "\n".join(self._lines)


def _strings(value: Any) -> Iterator[str]:
    stack = [value]
    while stack:
        item = stack.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict):
            stack += item.values()
        elif isinstance(item, list):
            stack += item


def _lines(text: str) -> Iterator[str]:
    return filter(None, map(str.strip, text.splitlines()))
