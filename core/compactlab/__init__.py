"""Plain-text conversation compaction that every model can read."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from compactlab.engine.compactor import Compactor
    from compactlab.engine.context import Context, Outcome
    from compactlab.engine.conversation import Conversation, Probe
    from compactlab.engine.policy import Policy
    from compactlab.errors import CompactlabError, ContextOverflowError, InputError
    from compactlab.formats import load

# Each name is imported at first use, so a back end that only compacts never loads the file readers.
_HOMES = {
    "Compactor": "engine.compactor",
    "Context": "engine.context",
    "Outcome": "engine.context",
    "Conversation": "engine.conversation",
    "Probe": "engine.conversation",
    "Policy": "engine.policy",
    "CompactlabError": "errors",
    "ContextOverflowError": "errors",
    "InputError": "errors",
    "load": "formats",
}

__all__ = [
    "CompactlabError",
    "Compactor",
    "Context",
    "ContextOverflowError",
    "Conversation",
    "InputError",
    "Outcome",
    "Policy",
    "Probe",
    "load",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'compactlab' has no attribute {name!r}")
    return getattr(importlib.import_module(f"compactlab.{_HOMES[name]}"), name)
