"""The policies that a search tries."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from compactlab.engine.compactor import Compactor
from compactlab.engine.conversation import Conversation
from compactlab.engine.policy import Mode, Policy
from compactlab.lab.probes import sample

SEARCHED_MODES: tuple[Mode, ...] = ("last_n", "window", "summary", "hybrid")
# Where two score alike, the earlier is preferred: it keeps more word for word, or more of its prefix cacheable.
_VARIANTS: dict[Mode, list[dict[str, Any]]] = {
    "window": [{"eviction": first, "evict_share": share} for first in ("oldest", "priority") for share in (0.25, 0.0)],
    "summary": [{"keep_recent": 8}, {"keep_recent": 4}, {"keep_recent": 2}],
    "hybrid": [{"keep_recent": 8}, {"keep_recent": 2}],
}
_SEARCHED_KEYS = ("mode", "history_tokens", "keep_recent", "last_n", "eviction", "evict_share")
_LEAST_BUDGET, _MOST_BUDGET = 200, 64_000


def search_space(
    conversations: Sequence[Conversation],
    base: Policy | None = None,
    modes: Collection[Mode] = SEARCHED_MODES,
    steps: int = 10,
) -> list[Policy]:
    """Budgets run from a small share of a long conversation to nearly all of it. Other settings are those of `base`."""
    base = base or Policy()
    some, compactor = sample(conversations, 100), Compactor(base)
    longest = float(np.quantile([compactor.full_tokens(c.messages).history for c in some], 0.9))
    top = min(max(0.9 * longest, 2 * _LEAST_BUDGET), _MOST_BUDGET)
    budgets = _ladder(max(top / 16, _LEAST_BUDGET), top, steps)
    policies = [
        base.replace(mode=mode, history_tokens=budget, **variant)
        for mode in modes
        for budget in budgets
        for variant in _VARIANTS.get(mode, ())
    ]
    counts = _ladder(3, max(0.9 * max(len(c.messages) for c in some), 4), steps) if "last_n" in modes else []
    return policies + [base.replace(mode="last_n", last_n=count, history_tokens=budgets[-1]) for count in counts]


def searched_settings(policy: Policy) -> dict[str, Any]:
    """What a search chose. Adopting its policy changes these and nothing else."""
    return {key: getattr(policy, key) for key in _SEARCHED_KEYS if Policy.applies(key, policy.mode)}


def _ladder(low: float, high: float, steps: int) -> list[int]:
    return sorted({round(float(f"{value:.2g}")) for value in np.geomspace(low, high, steps)})
