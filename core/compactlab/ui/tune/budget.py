"""One context, as each model counts it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from compactlab.engine.budget import known_window
from compactlab.engine.compactor import Compactor
from compactlab.engine.context import Context, Tokens
from compactlab.engine.policy import Policy
from compactlab.engine.tokens import Meter
from compactlab.models.calls import Endpoint
from compactlab.models.providers import PROVIDERS
from compactlab.palette import Thing
from compactlab.text import shorten

NAMES: dict[Thing, str] = {
    "system": "System",
    "tools": "Tools",
    "knowledge": "Knowledge",
    "summary": "Summary",
    "recalled": "Recalled",
    "recent": "Word for word",
    "question": "Question",
    "headroom": "Headroom",
    "reply": "Reply reserve",
}
_EXAMPLE_PROVIDERS = ("openai", "anthropic", "gemini", "deepseek", "dashscope")


@dataclass(frozen=True)
class ModelBudget:
    """All in tokens."""

    model: str
    before: Tokens
    after: Tokens | None
    """None where no context could be built."""
    unused: int
    """What is left of the history budget."""
    window: int | None
    reply: int
    margin: int
    over: int = 0
    """By how much this model's count passes the history budget."""


def charted_models(policy: Policy) -> tuple[str, ...]:
    """The target models, or with none a current model from each large provider, as examples."""
    examples = (provider.models[:1] for provider in PROVIDERS if provider.prefix in _EXAMPLE_PROVIDERS)
    return tuple(dict.fromkeys(policy.target_models)) or sum(examples, ())


def model_budget(
    compactor: Compactor, model: str, before: Tokens, context: Context | None, tools: Sequence[dict[str, Any]] = ()
) -> ModelBudget:
    """`before` is this model's count of the whole history, without knowledge."""
    policy = compactor.policy
    window = min(filter(None, (policy.context_window, known_window(policy, Endpoint(model=model)))), default=None)
    margin = window - int(window * policy.usable_share) if window else 0
    if context is None:
        return ModelBudget(model, before, None, 0, window, policy.reply_tokens, margin)
    whole = policy.mode == "full" and not context.tokens.knowledge
    after = before if whole else recount(context, compactor.meter([model]), tools)
    left = 0 if policy.mode == "full" else context.budget.history - after.history
    before = replace(before, knowledge=after.knowledge)
    return ModelBudget(model, before, after, max(left, 0), window, policy.reply_tokens, margin, max(-left, 0))


def labels(rows: Sequence[ModelBudget]) -> list[str]:
    """Without the provider, unless that is all that tells two rows apart."""
    bare = [row.model.rpartition("/")[2] for row in rows]
    names = (name if name and bare.count(name) == 1 else row.model for name, row in zip(bare, rows, strict=True))
    return [shorten(name, 30) for name in names]


def stack(sent: Tokens, **more: int) -> Iterator[tuple[Thing, int, int]]:
    """Each part that is there, with its start and its length."""
    sizes, start = vars(sent) | more, 0
    for thing in NAMES:
        if (tokens := sizes.get(thing, 0)) > 0:
            yield thing, start, tokens
            start += tokens


def recount(context: Context, meter: Meter, tools: Sequence[dict[str, Any]] = ()) -> Tokens:
    """The total is counted. The other parts can share a message, so it is divided among them as the engine did."""
    own = context.tokens
    if meter.tokenizer == own.tokenizer:
        return replace(own, exact=meter.exact)
    system = meter.messages(takewhile(lambda message: message["role"] in ("system", "developer"), context.messages))
    body = meter.messages(context.messages) - system
    parts = {name: getattr(own, name) for name in ("knowledge", "summary", "recalled", "recent", "question")}
    scaled = {name: body * tokens // max(sum(parts.values()), 1) for name, tokens in parts.items()}
    scaled[max(parts, key=parts.__getitem__)] += body - sum(scaled.values())
    return Tokens(system, meter.tools(tools), **scaled, tokenizer=meter.tokenizer, exact=meter.exact)
