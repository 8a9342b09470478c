"""Where a chat stands against its budget. The page draws this, so nothing here can call a model."""

import threading
from dataclasses import dataclass
from itertools import accumulate

from cachetools import LRUCache, cached

from compactlab.engine.budget import Budget
from compactlab.engine.compactor import Compactor
from compactlab.engine.context import Context
from compactlab.engine.history import History
from compactlab.engine.policy import Policy
from compactlab.errors import CompactlabError
from compactlab.models.calls import Endpoint
from compactlab.store.packing import pack
from compactlab.ui.chat.chat import Chat

_BOUNDLESS = 10**9


@dataclass(frozen=True)
class Preview:
    context: Context
    budget: Budget
    due: bool = False
    """The next turn will compact, and `context` is the history as it is until then."""
    problem: str = ""


def _key(chat: Chat) -> tuple[object, ...]:
    return (
        chat.store.path,
        chat.id,
        chat.entry and chat.entry.revision,
        pack(chat.state),
        chat.policy.dumps(),
        chat.model,
    )


@cached(LRUCache(8), key=_key, lock=threading.Lock())
def preview(chat: Chat) -> Preview:
    compactor = Compactor(chat.policy.replace(summarizer="builtin", embedding=None))
    try:
        if chat.policy.summarizes and _far_over(chat):
            now = standing(chat)
            uncut = [said for said, fate in zip(chat.messages, now.fates, strict=True) if fate in ("system", "pending")]
            return Preview(now, compactor.build(uncut, model=chat.model).budget, due=True)
        context = compactor.build(chat.messages, chat.state, model=chat.model)
    except CompactlabError as error:
        return Preview(standing(chat), compactor.build([], model=chat.model).budget, problem=str(error))
    if chat.policy.summarizes and context.outcome.status != "skipped":
        return Preview(standing(chat), context.budget, due=True)
    return Preview(context, context.budget)


def _far_over(chat: Chat) -> bool:
    """Whether a compaction is so plainly due that no trial one is needed, which on a long chat takes seconds."""
    history, meter = History(chat.messages), chat.meter
    finished = (chat.messages[at] for at in history.indices[(chat.state or {}).get("covered", 0) : history.pending])
    # The engine may condense tool results or borrow the summary's room instead, so neither is counted.
    totals = accumulate(meter.message(message) for message in finished if message["role"] != "tool")
    return any(total > 2 * chat.policy.history_tokens for total in totals)


def standing(chat: Chat) -> Context:
    """The stored summary and every later message, whatever the budget."""
    policy = chat.policy
    boundless = Policy(history_tokens=_BOUNDLESS, tokenizer=policy.tokenizer, model_limits=policy.model_limits)
    name = chat.model.model if chat.model else next(iter(policy.target_models), None)
    model = Endpoint(model=name, context_window=_BOUNDLESS) if name else None
    return Compactor(boundless).build(chat.messages, chat.state if policy.summarizes else None, model=model)
