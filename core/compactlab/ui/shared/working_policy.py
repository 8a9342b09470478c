"""The policy being tuned. It lives in the store, so every page, tab and restart sees the same one."""

from typing import Any

from compactlab.engine.policy import Policy
from compactlab.store import open_store
from compactlab.ui.shared.model_registry import model_limits

Choices = dict[str, Any]
"""What the user has set, as it is stored."""

_KEY = "working_policy"
_LOADED = "loaded_models"


def working_policy() -> Policy:
    """Until the user chooses them, the target models are the user's models, and they summarize if there are any.

    A model's limits come from the Models page, unless they came with a policy that was loaded.
    """
    chosen = choices()
    loaded = chosen.pop(_LOADED, ())
    names = tuple(dict.fromkeys(saved.endpoint.model for saved in open_store().models.all()))
    policy = Policy.parse({"summarizer": "current" if names else "builtin", "target_models": names} | chosen)
    local = model_limits(name for name in policy.target_models if name not in loaded)
    return policy.replace(model_limits=local | policy.model_limits) if local else policy


def loaded_models() -> list[str]:
    """The models whose limits, or lack of them, came with a loaded policy."""
    chosen = choices()
    return list(dict.fromkeys([*chosen.get(_LOADED, ()), *chosen.get("model_limits", ())]))


def change_policy(**changes: Any) -> Policy:
    """Saves what the user has just set, and nothing else. A bad value raises InputError."""
    with open_store().transaction(flush=False):
        restore(choices() | working_policy().replace(**changes).model_dump(include=set(changes)))
    return working_policy()


def replace_policy(policy: Policy) -> None:
    """For a policy from a file or the saved list. It then gives the result that it gave when it was exported."""
    restore(policy.model_dump() | {_LOADED: policy.target_models})


def use_local_limits() -> None:
    with open_store().transaction(flush=False):
        restore({key: value for key, value in choices().items() if key not in (_LOADED, "model_limits")})


def reset_policy() -> None:
    restore({})


def choices() -> Choices:
    """Pass them to `restore` to undo what comes after."""
    stored: Choices = open_store().settings.get(_KEY, {})
    return stored


def restore(chosen: Choices) -> None:
    open_store().settings.put(_KEY, chosen)
