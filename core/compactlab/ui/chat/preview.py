"""Where a chat stands against its budget. The page draws this, so nothing here can call a model."""

import threading
from dataclasses import dataclass, replace

from cachetools import LRUCache, cached

from compactlab.engine.budget import Budget
from compactlab.engine.context import Fate, Tokens
from compactlab.errors import CompactlabError, ContextOverflowError
from compactlab.models.client import LiteLLMClient
from compactlab.store.packing import pack
from compactlab.ui.chat.chat import Chat


@dataclass(frozen=True)
class Preview:
    tokens: Tokens
    fates: list[Fate]
    budget: Budget
    due: bool = False
    """The next turn will compact, and the rest describes the history as it is until then."""
    problem: str = ""


def _key(chat: Chat) -> tuple[object, ...]:
    revision = chat.entry and chat.entry.revision
    return chat.store.path, chat.id, revision, pack(chat.state), chat.policy.dumps(), chat.model


@cached(LRUCache(8), key=_key, lock=threading.Lock())
def preview(chat: Chat) -> Preview:
    # A client that is stopped from the start fails every call without sending it.
    stopped = threading.Event()
    stopped.set()
    compactor = replace(chat, policy=chat.policy.replace(embedding=None)).compactor(LiteLLMClient(stop=stopped))
    try:
        if chat.policy.summarizes and (now := standing(chat)).tokens.recent > 2 * chat.policy.history_tokens:
            # A compaction is so plainly due that no trial one is needed, which on a long chat takes seconds.
            return replace(now, due=True)
        context = compactor.build(chat.messages, chat.state, model=chat.model)
    except CompactlabError as error:
        return replace(standing(chat), problem=str(error))
    if chat.policy.summarizes and context.outcome.status != "skipped":
        return replace(standing(chat), due=True)
    return Preview(context.tokens, context.fates, context.budget)


def standing(chat: Chat) -> Preview:
    """The stored summary and every later message, whatever the budget."""
    state, lead, compactor = (chat.policy.summarizes and chat.state) or {}, chat.rule_count, chat.compactor()
    rules, covered = chat.messages[:lead], state.get("covered", 0)
    later = chat.messages[lead + covered :]
    summary = sum(chat.meter.text(state[part]) for part in ("summary", "record") if state.get(part))
    tokens = replace(compactor.full_tokens([*rules, *later], model=chat.model), summary=summary)
    runs: dict[Fate, int] = {"system": lead, "summarized": covered, "kept": len(later)}
    fates = [fate for fate, count in runs.items() for _ in range(count)]
    return Preview(tokens, fates, _budget(chat))


def _budget(chat: Chat) -> Budget:
    try:
        return chat.compactor().build(chat.messages[: chat.rule_count], model=chat.model).budget
    except ContextOverflowError:
        return chat.compactor().build([], model=chat.model).budget
