"""Finds which columns of a table hold what, from its headers and its first rows."""

import re
from dataclasses import replace
from itertools import groupby

from compactlab.errors import InputError
from compactlab.formats.columns import AmbiguousColumnsError, Columns, Table
from compactlab.formats.json_values import embedded, keyword
from compactlab.formats.messages.roles import role_of
from compactlab.formats.messages.timestamps import is_time

_ID = "(id|uuid|key|no|nr|num|number|ref|reference|编号|編號|序号|号|标识)"
_TEXT = "(message|msg|text|content|input|query|question|prompt|utterance|response|reply|answer|output|says)"
_SAID = "(消息|内容|內容|问题|問題|提问|输入|回复|回覆|回答|答案|输出|发言|说)"
# Patterns for a header's keyword, best first.
_HEADERS = {
    "role": (
        "(message|author|sender|speaker)?role|(sender|author|speaker|user|participant)type|(发送[者方人]|消息)?(角色|身份)",
        "speaker|sender|author|from|who|participant|actor|direction|(说话|发言|发送|發送|發言)[人者方]|(消息)?来源",
    ),
    "content": (
        "(message|msg|chat)?(content|text|body)|messages?|msg|utterance|(消息|聊天|对话|對話|会话|发言|訊息)?(内容|內容)|消息|訊息|文本|正文",
        "value|conversations?|transcript|dialogue|(聊天|对话)记录|对话",
    ),
    "user": (
        f"(user|customer|human|client){_TEXT}|question|query|prompt|instruction|(用户|用戶|客户|客戶|访客|顾客){_SAID}|问题|問題|提问",
        "input|request|q|问|输入",
        "user|human|customer|用户|用戶|客户|客戶|顾客|访客",
    ),
    "assistant": (
        f"(assistant|bot|agent|ai|model|llm|gpt|chatbot){_TEXT}|answer|response|reply|completion"
        f"|(客服|助手|机器人|機器人|模型|ai){_SAID}|回答|回复|回覆|答案|答复|回复内容",
        "output|a|答|输出",
        "assistant|bot|agent|ai|gpt|客服|助手|机器人",
    ),
    "conversation": (
        f"(conversation|conv|convo|dialog|dialogue|对话|對話){_ID}",
        f"(session|chat|thread|会话|會話|聊天){_ID}?|conversation|dialog|dialogue|对话",
        f"(ticket|case|call|room|工单){_ID}?",
        f"(user|customer|visitor|用户|客户|访客){_ID}",
    ),
    "timestamp": (
        "timestamp|datetime|created|sent|(created|sent|create|send|message|msg)(at|on|time|timestamp|date)"
        "|(发送|消息|创建|对话|聊天)?(时间|時間)戳?|日期时间",
        "(time|ts|timestamp|datetime)(utc)?",
        "date|日期",
    ),
    "model": ("model(name|id|slug)?|模型(名称)?",),
}
_PATTERNS = {field: [re.compile(pattern) for pattern in patterns] for field, patterns in _HEADERS.items()}
FIELDS = tuple(_HEADERS)
EXTRAS = {"toolcalls": "tool_calls", "toolcallid": "tool_call_id", "title": "title", "标题": "title", "date": "date"}
EXTRAS |= {"日期": "date", "system": "system", "systemprompt": "system", "系统提示词": "system"}
EXTRAS |= dict.fromkeys(["turn", "turnid", "turnindex", "turnnumber", "messageindex", "sequence", "轮次"], "turn")


def known_fields(cells: list[str]) -> set[str]:
    names = [keyword(cell) for cell in cells]
    return {field for field, ranks in _PATTERNS.items() if any(rank.fullmatch(n) for rank in ranks for n in names)}


def _candidates(field: str, table: dict[str, list[str]]) -> list[str]:
    for pattern in _PATTERNS[field]:
        if found := [header for header, cells in table.items() if cells and pattern.fullmatch(keyword(header))]:
            return found
    return []


def choose_columns(headers: list[str], rows: list[list[str]], chosen: Columns) -> Table:
    """The user's choices, with the rest detected. `rows` are the first ones, each as long as `headers`."""
    table = {header: [row[n] for row in rows if row[n].strip()] for n, header in enumerate(headers)}
    picked = {field: _named(name, headers) for field in FIELDS if (name := getattr(chosen, field)) is not None}
    free = {header: cells for header, cells in table.items() if header not in picked.values()}
    options = {field: [picked[field]] if field in picked else _candidates(field, free) for field in FIELDS}
    options = {field: list(filter(None, found)) for field, found in options.items()}
    speakers = [h for h, cells in free.items() if 2 * sum(bool(role_of(cell, chosen)) for cell in cells) > len(cells)]
    if "role" not in picked:
        options["role"] = ([h for h in options["role"] if h in speakers] or speakers or options["role"])[:1]
    needed = _layout(options, picked, table)
    for field in {"role", "content", "user", "assistant"} - set(needed):
        options[field] = []
    taken = {header for field in needed for header in options[field][:1]}
    if "timestamp" not in picked:
        dated = [header for header, cells in free.items() if cells and all(map(is_time, cells[:20]))]
        # Beside the time of each message, there may be one for the whole ticket.
        options["timestamp"] = sorted(options["timestamp"] or dated, key=lambda header: -len(set(table[header])))
    for field in ("conversation", "timestamp", "model"):
        options[field] = [header for header in options[field] if header not in taken][:1]
        taken.update(options[field])
    rest = {header: cells for header, cells in free.items() if header not in taken and cells}
    doubts = [f"which column is the {field}" for field in needed if len(options[field]) != 1]
    wordiest = sorted(rest, key=lambda header: -sum(map(len, rest[header])))
    if "role" in needed and not options["role"] and len(wordiest) > (not options["content"]):
        options["role"] = [min(wordiest[not options["content"] :], key=lambda header: _unlike_speakers(rest[header]))]
        wordiest.remove(options["role"][0])
    if "user" in needed and not options["user"] and not options["assistant"]:
        wordiest[:2] = sorted(wordiest[:2], key=headers.index, reverse=True)  # A question stands before its answer.
    for field in reversed(needed):
        options[field] = options[field] or [wordiest.pop(0) if wordiest else ""]
    if missing := [field for field in needed if not options[field][0]]:
        raise InputError(f"no column holds the {missing[0]}. The columns are {', '.join(headers)}")
    if needed != ("content",) and "conversation" not in picked:
        unused = {header: rest[header] for header in wordiest}
        options["conversation"], doubt = _conversation_column(options["conversation"], unused)
        doubts += [doubt] if doubt else []
    found: dict[str, str] = {field: (options[field] or [""])[0] for field in FIELDS}
    preview = tuple(tuple(cell[:200] for cell in row) for row in rows[:5])
    understood = Table(tuple(headers), preview, replace(chosen, **found))  # type: ignore[arg-type]
    if doubts:
        raise ask(doubts, understood)
    return understood


def ask(doubts: list[str], guess: Table) -> AmbiguousColumnsError:
    return AmbiguousColumnsError(
        f"it is not clear {' or '.join(doubts)}. Choose among the columns {', '.join(guess.headers)}",
        needs="columns",
        guess=guess.columns,
        headers=guess.headers,
        preview=guess.preview,
    )


def _conversation_column(named: list[str], unused: dict[str, list[str]]) -> tuple[list[str], str]:
    """The likeliest column of conversation ids, and any doubt. Values that repeat could always be such ids."""
    repeating = [
        header
        for header, cells in unused.items()
        if 1 < len(set(cells)) < len(cells) and keyword(header) not in EXTRAS and not _is_known(header, cells)
    ]
    # A customer's id serves for want of better, since one customer may have many conversations.
    if not repeating or (named and not _PATTERNS["conversation"][-1].fullmatch(keyword(named[0]))):
        return named, ""
    in_runs = [header for header in repeating if _groups_rows(unused[header])]
    numbered = [header for header in repeating if all(re.search(r"\d", cell) for cell in unused[header])]
    likely = sorted(in_runs, key=lambda header: header not in numbered) or named or numbered
    if in_runs and keyword(likely[0]) in ("id", "编号"):
        return likely[:1], ""
    return likely[:1], f"whether {' or '.join(map(repr, repeating[:5]))} tells conversations apart"


def _is_known(header: str, cells: list[str]) -> bool:
    return bool(known_fields([header]) & {"role", "timestamp", "model"}) or is_time(cells[0])


def _unlike_speakers(cells: list[str]) -> tuple[bool, int]:
    """Speakers are few, and take turns."""
    return _groups_rows(cells) or len(set(cells)) == 1, len(set(cells))


def _layout(options: dict[str, list[str]], picked: dict[str, str], table: dict[str, list[str]]) -> tuple[str, ...]:
    if picked.get("user") or picked.get("assistant"):
        return "user", "assistant"
    if options["role"] and options["content"]:
        return "role", "content"
    if options["content"] and all(not isinstance(embedded(cell), str) for cell in table[options["content"][0]][:1]):
        return ("content",)  # Each cell is a whole conversation in JSON.
    if options["assistant"] and not options["user"]:
        options["user"] = options["content"]
    if not any(options[field] for field in ("role", "content", "user", "assistant")):
        # With no column whose values repeat, none can hold the speakers.
        filled = [cells for cells in table.values() if cells]
        if len(filled) > 1 and all(len(set(cells)) == len(cells) > 2 for cells in filled):
            return "user", "assistant"
    by_exchange = (
        options["user"] and options["assistant"] if options["role"] else options["user"] or options["assistant"]
    )
    return ("user", "assistant") if by_exchange else ("role", "content")


def _groups_rows(cells: list[str]) -> bool:
    """Whether the values come in runs that never return, as ids of conversations do."""
    runs = [value for value, _ in groupby(cells)]
    return 1 < len(runs) == len(set(runs)) <= len(cells) / 2


def _named(name: str, headers: list[str]) -> str:
    if not name or name in headers:
        return name
    for header in headers:
        if keyword(header) == keyword(name):
            return header
    raise InputError(f"there is no column {name!r}. The columns are {', '.join(headers)}")
