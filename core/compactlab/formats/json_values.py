"""Careful access to JSON that came from anywhere."""

import ast
import json
import re
import unicodedata
import warnings
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from compactlab.errors import InputError
from compactlab.formats import limits
from compactlab.text import without_surrogates

Record = dict[str, Any]

# NaN and Infinity are how pandas writes an empty cell.
DECODER = json.JSONDecoder(parse_constant=lambda _: None)
TOO_DEEP = f"it is nested deeper than the limit of {limits.MAX_DEPTH} levels"
_PYTHON_START = re.compile(r"[\[\s]*\{\s*'")


def first(record: Record, *keys: str) -> Any:
    """The value of the first key that has one."""
    for key in keys:
        if (value := record.get(key)) is not None and value != "":
            return value
    return None


def as_dict(value: Any) -> Record:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def dicts(value: Any) -> list[Record]:
    return [item for item in as_list(value) if isinstance(item, dict)]


def label(value: Any) -> str:
    """A name or an id as text, or nothing if it is neither."""
    return clean(str(value)) if isinstance(value, str | int | float) else ""


def identifier(value: Any) -> str:
    """An id in one spelling, though a spreadsheet or a keyboard may have written 1042 as 1042.0 or １０４２."""
    text = label(value).strip()
    text = text if text.isascii() else unicodedata.normalize("NFKC", text)
    return text[:-2] if text.endswith(".0") and text[:-2].isdigit() else text


def as_text(value: Any) -> str:
    if value is None:
        return ""
    return clean(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def clean(text: str) -> str:
    """Without NUL and lone surrogates, which databases and providers refuse."""
    text = text.replace("\0", "")
    return text if text.isascii() else without_surrogates(text)


def clean_all(value: Any) -> Any:
    if isinstance(value, dict):
        return {clean(key): clean_all(item) for key, item in value.items()}
    if isinstance(value, list):
        return [clean_all(item) for item in value]
    return clean(value) if isinstance(value, str) else value


def keyword(value: Any) -> str:
    """A role, type or header without its case, width, spaces and punctuation."""
    return _keyword(value) if isinstance(value, str) and len(value) < 80 else ""


@lru_cache(maxsize=4096)
def _keyword(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def shown(value: Any) -> str:
    """Short enough for a message."""
    text = repr(value)
    return text if len(text) <= 50 else text[:49] + "…"


def check_depth(value: Any) -> None:
    level: Iterable[Any] = _replies_apart(value)
    for _ in range(limits.MAX_DEPTH + 1):
        containers = [item for item in level if type(item) is dict or type(item) is list]
        if not containers:
            return
        level = (child for item in containers for child in (item.values() if type(item) is dict else item))
    raise InputError(TOO_DEEP)


def _replies_apart(value: Any) -> list[Any]:
    """LibreChat nests each message in the one before it. That depth is the chat's length, and is not counted."""
    roots = dicts(first(as_dict(value), "messagesTree", "messages"))
    if not any("parentMessageId" in root for root in roots):
        return [value]
    rest = {key: item for key, item in value.items() if key not in ("messagesTree", "messages")}
    return [rest, *unnested(roots)]


def unnested(nodes: list[Record]) -> list[Record]:
    """Every node of a tree, parents first, each without its "children"."""
    found, stack = [], nodes[::-1]
    while stack:
        found.append(node := dict(stack.pop()))
        if dicts(node.get("children")) == node.get("children"):
            stack += reversed(node.pop("children"))
    return found


def embedded(value: Any) -> Any:
    """What a string holds, if that is a list or object in JSON or as Python prints it. Anything else is unchanged."""
    if not isinstance(value, str) or value.lstrip()[:1] not in ("{", "[", '"'):
        return value
    try:
        if _PYTHON_START.match(value) and len(value) < limits.MEGABYTE:
            with warnings.catch_warnings(action="ignore"):
                inner = DECODER.decode(json.dumps(ast.literal_eval(value.strip())))
        else:
            inner = embedded(DECODER.decode(value))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return value
    check_depth(inner)
    return inner if isinstance(inner, dict | list) else value
