"""The policy being tuned. It lives in the store, so every page, tab and restart sees the same one."""

from typing import Any

from compactlab.engine.policy import Policy
from compactlab.store import open_store
from compactlab.ui.registry import model_limits, with_limits

_KEY = "working_policy"


def working_policy() -> Policy:
    """Until the user chooses them, the target models are the user's models, and they summarize if there are any."""
    store = open_store()
    names = tuple(saved.endpoint.model for saved in store.models.all())
    automatic = {"summarizer": "current" if names else "builtin", "target_models": names}
    return with_limits(Policy.parse(automatic | store.settings.get(_KEY, {})))


def change_policy(**changes: Any) -> Policy:
    """Saves what the user has just set, and nothing else. A bad value raises InputError."""
    store = open_store()
    with store.transaction(flush=False):
        policy = working_policy().replace(**changes)
        store.settings.put(_KEY, store.settings.get(_KEY, {}) | _settings(policy, set(changes)))
    return working_policy()


def replace_policy(policy: Policy) -> None:
    """For a policy from a file, the saved list or a search. Every key of it counts as chosen."""
    open_store().settings.put(_KEY, _settings(policy, set(Policy.model_fields)))


def reset_policy() -> None:
    open_store().settings.put(_KEY, {})


def _settings(policy: Policy, keys: set[str]) -> dict[str, Any]:
    # Limits that came from the Models page are not copied, or they would outlive an edit there.
    derived = model_limits(policy.model_limits)
    own = {name: limits for name, limits in policy.model_limits.items() if derived.get(name) != limits}
    return policy.replace(model_limits=own).model_dump(include=keys)
