"""A chat's compactions: the engine's state, with an account of what each one kept and lost."""

import hashlib

from pydantic import BaseModel

from compactlab.engine.audit import FactStatus, audit, find_facts
from compactlab.engine.context import Context
from compactlab.engine.state import State
from compactlab.store.packing import pack
from compactlab.ui.chat.chat import WINDOW_STATE, Chat
from compactlab.ui.chat.preview import standing

_KIND = "chat_compaction"


class Finding(BaseModel):
    text: str
    index: int
    status: FactStatus


class Compaction(BaseModel):
    """It is stored, so a field may be added with a default but never renamed."""

    version: int = 1
    reason: str
    focus: str
    before: int
    after: int
    exact: bool
    summary: str
    summarized: int
    kept: int
    facts: list[Finding]
    """Those of the summarized messages."""
    restored: list[str]
    invented: list[str]
    warnings: list[str]


def remember(chat: Chat, context: Context, focus: str = "") -> None:
    """A mode without a summary leaves the stored one alone, for when the policy goes back."""
    if context.state is None:
        return
    if not chat.policy.summarizes:
        chat.store.results.put(WINDOW_STATE, str(chat.id), context.state, conversation=chat.id)
        return
    account = _account(chat, context, focus) if context.outcome.status == "compacted" and context.summary else None
    with chat.store.transaction():
        if chat.store.conversations.entry(chat.id):
            chat.store.chats.push_state(chat.id, context.state)
            if account:
                chat.store.results.put(_KIND, _key(chat, context.state), account.model_dump(), conversation=chat.id)


def in_force(chat: Chat) -> Compaction | None:
    stored = chat.store.results.get(_KIND, _key(chat, chat.state))
    return Compaction.model_validate(stored) if stored else None


def undo(chat: Chat) -> None:
    """Back to the summary before the one that `chat` shows. If another tab has undone it already, nothing happens."""
    chats = chat.store.chats
    with chat.store.transaction():
        # A declined compaction stores a state with the same summary.
        while (state := chats.state(chat.id)) and _key(chat, state) == _key(chat, chat.state):
            chats.undo(chat.id)


def rewind(chat: Chat, length: int) -> None:
    """Keeps the first `length` messages. The later ones go with their requests, and with any summary that read them."""
    store, kept = chat.store, length - chat.rule_count
    with store.transaction():
        store.conversations.shorten(chat.id, length, was=len(chat.messages))
        store.chats.forget_requests(chat.id, length)
        while (state := store.chats.state(chat.id)) and state.get("covered", 0) > kept:
            store.results.delete(_KIND, _key(chat, state))
            store.chats.undo(chat.id)


def _key(chat: Chat, state: State | None) -> str:
    return hashlib.sha256(pack([chat.id, state and [state.get("digest"), state.get("summary")]])).hexdigest()


def _account(chat: Chat, context: Context, focus: str) -> Compaction:
    old = {index for index, fate in enumerate(context.fates) if fate in ("summarized", "recalled")}
    facts = [(index, fact) for index, fact in find_facts(chat.messages, chat.policy.required_fields) if index in old]
    outcome = context.outcome
    return Compaction(
        reason=outcome.reason,
        focus=focus,
        before=standing(chat).tokens.history,
        after=context.tokens.history,
        exact=context.tokens.exact,
        summary=context.summary,
        summarized=len(old),
        kept=outcome.kept,
        facts=[
            Finding(text=found.fact.text, index=found.index, status=found.status) for found in audit(facts, context)
        ],
        restored=list(outcome.restored),
        invented=list(outcome.invented),
        warnings=[warning for warning in outcome.warnings if warning not in outcome.reason],
    )
