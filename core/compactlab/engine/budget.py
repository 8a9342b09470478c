"""How a model's window is shared out."""

from collections.abc import Sequence
from dataclasses import dataclass

from compactlab.engine.policy import Policy
from compactlab.engine.tokens import Meter
from compactlab.models.calls import Endpoint
from compactlab.models.catalog import model_info


@dataclass(frozen=True)
class Budget:
    """All in tokens."""

    history: int
    """The cap on the summary, recalled and recent turns and the question."""
    window: int | None
    """The smallest known window of the target models."""
    reply: int
    margin: int
    """The part of the window that is left unused for safety."""
    ceiling: int | None = None
    """What the window leaves for the history, which a large input may fill even past the cap."""


def known_window(policy: Policy, endpoint: Endpoint) -> int | None:
    limits = policy.model_limits.get(endpoint.model)
    return endpoint.context_window or (limits and limits.context_window) or model_info(endpoint.model).context_window


def plan_budget(
    policy: Policy, targets: Sequence[Endpoint], meter: Meter, fixed: int, question: int, knowledge: Sequence[str]
) -> tuple[Budget, list[str]]:
    """The budget and the passages that fit, given the `fixed` tokens of the system prompt and the tool schemas."""
    windows = filter(None, (policy.context_window, *(known_window(policy, target) for target in targets)))
    window = min(windows, default=None)
    if window is None:
        return Budget(policy.history_tokens, None, policy.reply_tokens, 0), _fitting(
            knowledge, policy.knowledge_tokens, meter
        )
    usable = int(window * policy.usable_share)
    # In a very small window the usual reserve would leave nothing to reply to.
    reply = min(policy.reply_tokens, usable * 2 // 3)
    room = max(usable - reply - fixed, 0)
    # Unless the policy says how much they may take, passages leave the conversation a third of the room.
    held = question if policy.knowledge_tokens is not None else max(question, min(policy.history_tokens, room // 3))
    cap = room - held if policy.knowledge_tokens is None else min(policy.knowledge_tokens, room - held)
    passages = _fitting(knowledge, cap, meter)
    ceiling = room - knowledge_cost(passages, meter)
    return Budget(min(policy.history_tokens, ceiling), window, reply, window - usable, ceiling), passages


def knowledge_text(passages: Sequence[str]) -> str:
    return "<knowledge>\n" + "\n\n".join(passages) + "\n</knowledge>\n\n" if passages else ""


def knowledge_cost(passages: Sequence[str], meter: Meter) -> int:
    return meter.text(knowledge_text(passages))


def _fitting(passages: Sequence[str], cap: int | None, meter: Meter) -> list[str]:
    """Whole passages, in the caller's order of priority."""
    if cap is None:
        return list(passages)
    chosen, used = [], knowledge_cost([""], meter)
    for passage in passages:
        if used + meter.text(passage) + 1 <= cap:
            chosen.append(passage)
            used += meter.text(passage) + 1
    while chosen and knowledge_cost(chosen, meter) > cap:
        chosen.pop()
    return chosen
