"""Tool arguments and results divided into clauses: one for each identifier, and one for the rest of each object."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from compactlab.caching import TextCache
from compactlab.engine.facts.clauses import PROSE, Clause, read_prose, verbatim
from compactlab.engine.facts.cues import Cue
from compactlab.engine.facts.values import EXACT_KINDS, Value
from compactlab.engine.instructions import without_instructions
from compactlab.engine.patterns import lazy_re
from compactlab.text import without_surrogates

_ID_KEY = lazy_re(r"(?i:(?:^|[_ -])(?:ids?|no|numbers?|codes?|sku|ref|reference|uuid|key))$|[a-z]I[Dd]s?$|[编单]号")
_TITLE_KEY = lazy_re(r"(?i)(?:(?:full|product|item|display)_?)?(?:name|title)|名称|姓名")
_CODE = lazy_re(r"[A-Z]{5,12}")
_STATE_KEY = lazy_re(r"(?i)status|state$|error|success|^ok$|状态|错误")
_FAILURE = lazy_re(r"(?i).{0,40}?(?:error|fail|exception|not found|denied|invalid|traceback|错误|失败)")
_OUTCOME_KEY = lazy_re(r"(?i)(?:success|ok|\w+ed)$")
_MAX_FIELD = 80
_MAX_DEPTH = 30
_FIELDS_IN_A_CLAUSE = 8
# The same few keys come in every row.
_NAMES_AN_ID = TextCache(lambda key: _ID_KEY.search(key) is not None)
_NAMES_A_STATE = TextCache(lambda key: _STATE_KEY.search(key) is not None)


def read_records(texts: Sequence[str]) -> list[tuple[Clause, ...]]:
    """`RECORDS[text]` for each, but faster."""
    return RECORDS.many(texts, _read_all)


def _read_all(texts: list[str]) -> list[tuple[Clause, ...]]:
    objects: list[dict[str, Any]] = []
    parsed = [_parse(text, objects) for text in texts]
    # The fields' texts are read together now, and are then found in the cache one by one.
    read_prose([text for fields in objects for text in map(_text, fields.values()) if text])
    return list(map(_read, texts, parsed))


def _parse(text: str, objects: list[dict[str, Any]]) -> Any:
    """None if it is not a JSON object or list. Each object in it is added to `objects`."""

    def add(fields: dict[str, Any]) -> dict[str, Any]:
        objects.append(fields)
        return fields

    try:
        return json.loads(text, parse_float=str, object_hook=add) if text.lstrip()[:1] in ("{", "[") else None
    except (ValueError, RecursionError):
        return None


def _read(text: str, data: Any) -> tuple[Clause, ...]:
    if data is None:
        lines = [clause for line in without_instructions(text, "").splitlines() for clause in verbatim(line)]
        failed = lines and _FAILURE.match(lines[0].text)
        return (lines[0]._replace(cues=Cue.FAILED), *lines[1:]) if failed else tuple(lines)
    clauses: list[Clause] = []
    _walk("", data, None, clauses, 0)
    return tuple(clauses)


def _walk(key: str, node: Any, parent: int | None, clauses: list[Clause], depth: int) -> None:
    if isinstance(node, dict) and depth < _MAX_DEPTH:
        _add_object(key, node, parent, clauses, depth)
    elif isinstance(node, list) and depth < _MAX_DEPTH:
        for item in node:
            _walk(key, item, parent, clauses, depth + 1)
    elif len(text := _text(node)) > _MAX_FIELD:
        clauses += [clause._replace(parent=parent, label=key) for clause in PROSE[text]]
    elif text:
        exact = _exact(key, text) or (Value("identifier", text) if _CODE.fullmatch(text) else None)
        clauses.append(Clause(text, (exact,), parent=parent, label=key) if exact else _details(key, {"": text}, parent))


def _add_object(key: str, node: dict[str, Any], parent: int | None, clauses: list[Clause], depth: int) -> None:
    node = {without_surrogates(name): value for name, value in node.items()}
    fields = {name: text for name, value in node.items() if 0 < len(text := _text(value)) <= _MAX_FIELD}
    exact = {name: value for name, text in fields.items() if (value := _exact(name, text))}
    # An object may be filed under its identifier.
    if any(map(str.isdigit, key)) and (filed := _exact("", key)) and filed not in exact.values():
        exact, key = {"": filed, **exact}, ""
    ordered = sorted(exact.items(), key=lambda item: item[1].kind != "identifier")
    own = [
        Clause(
            value.text, (value,), label="" if value.text == key else f"{key} {name}".strip() if len(name) < 5 else name
        )
        for name, value in ordered
    ]
    rest = {name: text for name, text in fields.items() if name not in exact}
    if own and ordered[0][1].kind == "identifier":
        head = own.pop(0)
        # An identifier means little without the name of its thing.
        if title := next((name for name in rest if _TITLE_KEY.fullmatch(name) and PROSE[rest[name]]), None):
            named = rest.pop(title)
            head = head._replace(text=f"{head.text} ({named})", values=(*head.values, Value("name", named)))
        clauses.append(head._replace(parent=parent))
        parent, key = len(clauses) - 1, ""
    details = list(rest.items())
    for start in range(0, len(details), _FIELDS_IN_A_CLAUSE):
        clauses.append(_details(key, dict(details[start : start + _FIELDS_IN_A_CLAUSE]), parent))
    clauses += [clause._replace(parent=parent) for clause in own]
    for name, value in node.items():
        if name not in fields:
            _walk(name, value, parent, clauses, depth + 1)


def _text(scalar: Any) -> str:
    if isinstance(scalar, str):
        return without_surrogates(scalar).strip()
    if isinstance(scalar, bool):
        return str(scalar).lower()
    return "" if scalar is None or isinstance(scalar, dict | list) else str(scalar)


@lru_cache(maxsize=4096)
def _exact(key: str, text: str) -> Value | None:
    clauses = PROSE[text]
    for value in clauses[0].values if clauses else ():
        if value.kind in EXACT_KINDS and value.text == text and ("_" not in text or any(map(str.isdigit, text))):
            return value if not text.isdigit() or value.kind == "phone" or _NAMES_AN_ID[key] else None
    return Value("identifier", text) if _NAMES_AN_ID[key] and " " not in text and len(text) > 1 else None


def _details(label: str, fields: dict[str, str], parent: int | None) -> Clause:
    parts = {name: PROSE[text] for name, text in fields.items()}
    # A field whose text was an instruction has no clauses, and is left out.
    text = ", ".join(f"{name} {fields[name]}".strip() for name in fields if parts[name])
    read = [clause for clauses in parts.values() for clause in clauses]
    values = [value for clause in read for value in clause.values]
    values = [
        Value("quantity", v.text) if v.text.isdigit() else v for v in values if "_" not in v.text or " " in v.text
    ]
    cues = Cue.DONE if any(map(_NAMES_A_STATE.__getitem__, fields)) else 0
    for name, said in fields.items():
        stated = _NAMES_A_STATE[name] and _FAILURE.match(f"{name} {said}") and said not in ("false", "0")
        if stated or (said == "false" and _OUTCOME_KEY.match(name)):
            cues |= Cue.FAILED
    return Clause(text, tuple(values), tuple(word for clause in read for word in clause.words), cues, parent, label)


# RECORDS[text] is the clauses of a tool's result or of a call's arguments.
RECORDS = TextCache(lambda text: _read_all([text])[0])
