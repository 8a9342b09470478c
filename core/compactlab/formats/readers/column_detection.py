"""Finds which columns of a table hold what, from its headers and its first rows."""

import re
from dataclasses import replace
from itertools import groupby

from compactlab.errors import InputError
from compactlab.formats.columns import AmbiguousColumnsError, Columns
from compactlab.formats.json_values import embedded, keyword
from compactlab.formats.messages.roles import role_of

_ID = "(id|uuid|key|no|number|编号|編號|序号|号|标识)"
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
        "timestamp|datetime|(created|sent|create|send|message|msg)(at|on|time|date)?|(发送|消息|创建|对话|聊天)?(时间|時間)戳?|日期时间",
        "(time|ts|timestamp|datetime)(utc)?",
        "date|日期",
    ),
    "model": ("model(name|id|slug)?|模型(名称)?",),
}
_PATTERNS = {field: [re.compile(pattern) for pattern in patterns] for field, patterns in _HEADERS.items()}
FIELDS = tuple(_HEADERS)


def known_fields(cells: list[str]) -> set[str]:
    names = [keyword(cell) for cell in cells]
    return {field for field, ranks in _PATTERNS.items() if any(rank.fullmatch(n) for rank in ranks for n in names)}


def _candidates(field: str, table: dict[str, list[str]]) -> list[str]:
    for pattern in _PATTERNS[field]:
        if found := [header for header, cells in table.items() if cells and pattern.fullmatch(keyword(header))]:
            return found
    return []


def choose_columns(headers: list[str], rows: list[list[str]], chosen: Columns) -> Columns:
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
    for field in ("conversation", "timestamp", "model"):
        options[field] = [header for header in options[field] if header not in taken][:1]
        taken.update(options[field])
    rest = {header: cells for header, cells in free.items() if header not in taken and cells}
    doubts = [f"which column is the {field}" for field in needed if len(options[field]) != 1]
    wordiest = sorted(rest, key=lambda header: -sum(map(len, rest[header])))
    for field in reversed(needed):
        options[field] = options[field] or [wordiest.pop(0) if wordiest else ""]
    if needed != ("content",) and "conversation" not in picked and not options["conversation"]:
        options["conversation"] = [header for header in wordiest if _groups_rows(rest[header])][:1]
        if options["conversation"] and keyword(options["conversation"][0]) not in ("id", "编号"):
            doubts.append(f"whether {options['conversation'][0]!r} tells conversations apart")
    if missing := [field for field in needed if not options[field][0]]:
        raise InputError(f"no column holds the {missing[0]}. The columns are {', '.join(headers)}")
    found: dict[str, str] = {field: (options[field] or [""])[0] for field in FIELDS}
    guess = replace(chosen, **found)  # type: ignore[arg-type]
    if doubts:
        message = f"it is not clear {' or '.join(doubts)}. Choose among the columns {', '.join(headers)}"
        preview = tuple(tuple(cell[:200] for cell in row) for row in rows[:5])
        raise AmbiguousColumnsError(message, needs="columns", guess=guess, headers=tuple(headers), preview=preview)
    return guess


def _layout(options: dict[str, list[str]], picked: dict[str, str], table: dict[str, list[str]]) -> tuple[str, ...]:
    if picked.get("user") or picked.get("assistant"):
        return "user", "assistant"
    if options["role"] and options["content"]:
        return "role", "content"
    if options["content"] and all(not isinstance(embedded(cell), str) for cell in table[options["content"][0]][:1]):
        return ("content",)  # Each cell is a whole conversation in JSON.
    if options["assistant"] and not options["user"]:
        options["user"] = options["content"]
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
