"""What logs call the speakers."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from compactlab.formats.columns import AmbiguousColumnsError, Columns, speaker_key
from compactlab.formats.json_values import keyword, label

_NAMES = {
    "user": "user human humanmessage customer client visitor guest buyer caller prompter enduser contact patient"
    " student me you q question inbound incoming"
    " 用户 用戶 使用者 客户 客戶 顾客 顧客 访客 訪客 买家 買家 客人 会员 患者 学生 人类 提问者 我 问 問 提问",
    "assistant": "assistant ai aimessage aimessagechunk bot chatbot robot model agent operator support rep staff"
    " seller customerservice customersupport supportagent aiassistant virtualassistant doctor teacher llm"
    " gpt chatgpt claude gemini bard bing copilot deepseek qwen kimi grok a answer outbound outgoing"
    " 助手 助理 ai助手 智能助手 客服 ai客服 人工客服 智能客服 在线客服 机器人 機器人 坐席 座席 卖家 賣家 商家 店家"
    " 模型 医生 老师 通义千问 千问 豆包 答 回答",
    "system": "system systemmessage systemprompt developer 系统 系統 系统提示 系统提示词 系统消息",
    "tool": "tool toolmessage toolresult toolresponse function functionmessage functionresponse"
    " observation ipython 工具",
}
ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}
# "Agent (Bob)", "Customer 2", "客服-小王" and "客服小王" give a role and then a name.
_QUALIFIED = re.compile(
    r"(客服|坐席|访客)(?!电话|热线|时间|邮箱|回复|说)[\u4e00-\u9fff]{1,3}"
    r"|([^\W\d_]{2,})\s*(?:[(（].+[)）]|[-_#·]\s*\w+|\d\w*)"
)


def role_of(speaker: Any, columns: Columns | None = None) -> str | None:
    """The OpenAI role, LEFT_OUT, or None for a speaker that is not known."""
    if columns and columns.sides and (side := columns.sides.get(speaker_key(label(speaker)))):
        return side
    name = keyword(speaker)
    if name in ROLES:
        return ROLES[name]
    if name and (match := _QUALIFIED.fullmatch(speaker.strip())):
        return ROLES.get(keyword(match[1] or match[2]))
    return None


def is_personal(speaker: Any) -> bool:
    """Whether it says more than a role, and so is worth keeping as the message's name."""
    return keyword(speaker) not in ROLES


def check_speakers(speakers: Iterable[str], columns: Columns) -> None:
    """Asks about any speaker whose side is not known."""
    roles = {speaker: role_of(speaker, columns) for speaker in speakers}
    if "user" not in roles.values() and "a" not in columns.sides:  # "A" answers "Q", but beside "B" it is a name.
        roles |= {speaker: None for speaker in roles if keyword(speaker) == "a" and len(roles) > 1}
    if unknown := [speaker for speaker, role in roles.items() if not role]:
        raise speakers_question(unknown, set(roles.values()), columns)


def speakers_question(unknown: list[str], present: set[str | None], columns: Columns) -> AmbiguousColumnsError:
    """`present` holds the roles of the other speakers. A stranger beside a known user is guessed to be an agent."""
    unknown = list({speaker_key(name): name for name in unknown}.values())
    users = [] if "user" in present else unknown if "assistant" in present else unknown[:1]
    more = f" and {len(unknown) - 10:,} more" if len(unknown) > 10 else ""
    return AmbiguousColumnsError(
        f"it is not clear whether these speakers are the user or the assistant: {', '.join(unknown[:10])}{more}",
        needs="speakers",
        guess=replace(
            columns,
            user_names=(*columns.user_names, *users),
            assistant_names=(*columns.assistant_names, *unknown[len(users) :]),
        ),
        speakers=tuple(unknown),
    )
