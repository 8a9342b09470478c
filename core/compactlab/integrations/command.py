"""The /compact message, as every front end reads and answers it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from compactlab.engine.context import Context
from compactlab.engine.history import History
from compactlab.engine.policy import Policy
from compactlab.models.calls import ChatMessage

# Chinese puts no space before the focus, and its keyboards give a full-width slash and colon.
_COMMAND = re.compile(r"\s*[/／]compact(?![A-Za-z0-9_/-]|\.\w)[\s:：,，.。]*", re.IGNORECASE)


class Asked(NamedTuple):
    history: list[ChatMessage]
    """Without any /compact message or its answer."""
    focus: str | None
    """None unless the last message is /compact."""


def focus_of(text: str) -> str | None:
    """What follows /compact, or None for an ordinary message."""
    command = _COMMAND.match(text)
    return text[command.end() :].strip() if command else None


def read_commands(messages: Sequence[ChatMessage]) -> Asked:
    """Clients keep /compact and its answer in their history. No model should read them, or learn to imitate them."""
    history, left_out, focus = History(messages), set(), None
    for index, message in zip(history.indices, history.between(0, len(history)), strict=True):
        is_answer = focus is not None and message.role == "assistant" and not message.calls
        focus = focus_of(message.text) if message.role == "user" and not message.attachments else None
        if is_answer or focus is not None:
            left_out.add(index)
    return Asked([message for index, message in enumerate(messages) if index not in left_out], focus)


def answer(policy: Policy, context: Context) -> str:
    """What the user is told after /compact."""
    if not policy.summarizes:
        return f"The {policy.mode} mode writes no summary, so /compact changes nothing."
    if context.outcome.status == "failed":
        return f"Nothing was compacted, and the history is unchanged. {context.outcome.reason}"
    return context.outcome.reason
