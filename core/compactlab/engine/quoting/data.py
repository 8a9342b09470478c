"""Dividing a tool's arguments and results into fields and lines."""

import json
import re
from collections import Counter, defaultdict

from compactlab.engine.quoting.passages import Piece

_STRING = r'"(?:[^"\\]++|\\.)*+"'
# One field or item of JSON, with the brackets that open before it and close after it.
_FIELD = re.compile(
    rf"(?P<joint>\s*+)(?P<text>(?P<opens>(?:[\[{{]\s*+)*+)(?:(?P<key>{_STRING})\s*+:\s*+)?+"
    rf"(?:(?P<nests>(?=[\[{{]\s*+[^\]}}]))|(?P<value>{_STRING}|\[\s*+\]|\{{\s*+\}}|[^\s,\]}}]*+))"
    r"(?P<closes>(?:\s*+[\]}])*+)\s*+,?)",
    re.DOTALL,
)
_LINE = re.compile(r"(\s*\n)?([^\S\n]*\S(?:[^\n]*\S)?)")
_LINE_NUMBER = re.compile(r" *\d+(?:\t|→|\| |$)")
_FOUND_IN = re.compile(r"[\w./-]{1,200}\.\w{1,8}(?=:\d+:.{1,320}$)")
_DIGITS = re.compile(r"\d+")
_LONGEST_LINE = 320
_PART_OF_LINE = re.compile(rf"(\s*+)(.{{1,{_LONGEST_LINE}}}(?<=\S)(?!\S)|\S{{1,{_LONGEST_LINE}}})", re.DOTALL)
_OPENS_A_BLOCK = (":", "{", "(", "[")
_MANY = 8
_FEW = 0.1


def data_pieces(text: str) -> list[Piece]:
    return (_fields(text.strip()) if _is_json(text) else None) or _lines(text)


def without_line_number(line: str) -> str:
    number = _LINE_NUMBER.match(line)
    return line[number.end() :] if number else line


def _is_json(text: str) -> bool:
    try:
        return text.lstrip()[:1] in ("[", "{") and json.loads(text) is not None
    except (ValueError, RecursionError):
        return False


def _fields(text: str) -> list[Piece]:
    """A field's parent is the first field of its record, and that one's is the key that the record stands under."""
    pieces: list[Piece] = []
    # For each open bracket, the piece that its contents belong to.
    owners = [-1]
    columns: dict[str, list[tuple[str, int]]] = defaultdict(list)
    brackets: list[str] = []
    heading, after_text = -1, False
    for field in _FIELD.finditer(text):
        joint, whole, opens, key, nests, value, closes = field.groups()
        if not whole:
            continue
        joint, after_text = "\n" if after_text else joint, False
        first, parent = len(pieces), heading if heading >= 0 else owners[-1]
        for bracket in "".join(opens.split()):
            # A list's records are told apart by their first fields. Any other object has its key, or its call.
            owners.append(first if bracket == "{" and brackets[-1:] == ["["] else parent)
            brackets.append(bracket)
        heading = first if nests is not None else -1
        if value and value[0] == '"' and ("\\n" in value or len(value) > _LONGEST_LINE):
            # A text of its own, such as a file or a command's output. Its lines are quoted as they read.
            label = text[field.start("text") : field.start("value")].rstrip()
            pieces += [Piece(label, joint, parent, verbatim=True)] if label else []
            pieces += _lines(json.loads(value), len(pieces), first if label else parent)
            after_text = True
            owners[-1] = min(owners[-1], len(pieces) - 1)
        else:
            pieces.append(Piece(whole.rstrip(), joint, parent, verbatim=True))
            columns[key or f"item of {owners[-1]}"].append((value or "", first))
        del owners[max(len(owners) - len("".join(closes.split())), 1) :]
        del brackets[len(owners) - 1 :]
    for column in columns.values():
        for _, at in column if len(column) > 1 else ():
            pieces[at] = pieces[at]._replace(alike=len(column))
        _mark_odd(pieces, column)
    return pieces


def _lines(text: str, first: int = 0, owner: int = -1) -> list[Piece]:
    """A line's parent is the less indented line that opens its block, or a table's header."""
    pieces: list[Piece] = []
    blocks: list[tuple[int, int]] = []
    shapes: list[tuple[str, int]] = []
    lines = _LINE.findall(text)
    header = first if _is_table([line for _, line in lines[:4]]) else owner
    for joint, line in lines:
        code = without_line_number(line)
        depth = len(code) - len(code.lstrip())
        while code and blocks and blocks[-1][0] >= depth:
            blocks.pop()
        at, parent = first + len(pieces), blocks[-1][1] if blocks else header if pieces else owner
        if code.endswith(_OPENS_A_BLOCK):
            blocks.append((depth, at))
        shapes.append((_DIGITS.sub("0", code), len(pieces)))
        if found := _FOUND_IN.match(line):
            # A search's file can be quoted without the line that matched, but not the other way round.
            pieces.append(Piece(found[0], joint or "\n", parent, verbatim=True))
            pieces.append(Piece(line[found.end() :], "", at, verbatim=True))
            continue
        if len(line) <= _LONGEST_LINE:
            pieces.append(Piece(line, joint or "\n", parent, verbatim=True))
            continue
        for number, (space, part) in enumerate(_PART_OF_LINE.findall(line)):
            pieces.append(
                Piece(part, space if number else (joint or "\n") + space, at if number else parent, verbatim=True)
            )
    _mark_odd(pieces, shapes)
    return pieces


def _is_table(lines: list[str]) -> bool:
    counts = ({line.count(separator) for line in lines} for separator in ",;|\t")
    return len(lines) > 2 and any(len(found) == 1 and min(found) > 1 for found in counts)


def _mark_odd(pieces: list[Piece], column: list[tuple[str, int]]) -> None:
    """Where nearly all of a column is a few usual values, the rest stand out."""
    if len(column) < _MANY:
        return
    counts, few = Counter(value for value, _ in column), max(len(column) * _FEW, 1)
    odd = [at for value, at in column if counts[value] <= few]
    if len(odd) <= 2 * few:
        for at in odd:
            pieces[at] = pieces[at]._replace(odd=True)
