"""What each provider accepts. Whatever is not known to be accepted is treated as refused."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from compactlab.models.calls import Endpoint
from compactlab.models.catalog import Family, model_info

CACHE_MARKS = frozenset({"cache_control", "prompt_cache_breakpoint"})
REASONING = frozenset({"thinking_blocks", "reasoning_items", "reasoning_content", "reasoning_details", "reasoning"})
VENDOR_FIELDS = CACHE_MARKS | REASONING | {"prefix", "partial", "provider_specific_fields"}
_PREFILL = frozenset({"prefix", "partial"})


@dataclass(frozen=True)
class Dialect:
    family: Family = "other"
    own_fields: frozenset[str] = _PREFILL
    """The vendors' fields that it takes anywhere."""
    open_turn_fields: frozenset[str] = frozenset()
    """Those that it takes, or needs, only in the turn in progress."""
    any_role_order: bool = False
    several_system_messages: bool = False
    late_system_messages: bool = False
    tool_attachments: bool = False
    long_call_ids: bool = False


# With no known target, the turn in progress keeps its reasoning: it most likely goes back to the model that wrote it.
_STRICT = Dialect(open_turn_fields=REASONING | {"provider_specific_fields"})
_DIALECTS: dict[Family, Dialect] = {
    "openai": Dialect(
        "openai",
        frozenset({"prompt_cache_breakpoint"}),
        open_turn_fields=frozenset({"reasoning_items"}),
        any_role_order=True,
        several_system_messages=True,
        late_system_messages=True,
    ),
    "anthropic": Dialect(
        "anthropic",
        frozenset({"cache_control", "thinking_blocks", "reasoning_content", "prefix", "provider_specific_fields"}),
        several_system_messages=True,
        tool_attachments=True,
        long_call_ids=True,
    ),
    "gemini": Dialect(
        "gemini",
        frozenset({"provider_specific_fields", "cache_control"}),
        several_system_messages=True,
        tool_attachments=True,
    ),
    "deepseek": Dialect("deepseek", frozenset({"reasoning_content", "prefix"})),
    "qwen": Dialect("qwen", frozenset({"cache_control", "reasoning_content", "partial"})),
}


def dialect_for(targets: Sequence[Endpoint]) -> Dialect:
    """What all of the targets accept."""
    dialects = {_dialect(target) for target in targets}
    if len(dialects) <= 1:
        return next(iter(dialects), _STRICT)
    common: dict[str, Any] = {"open_turn_fields": _STRICT.open_turn_fields}
    common["own_fields"] = frozenset.intersection(*(dialect.own_fields for dialect in dialects))
    for flag in (field.name for field in fields(Dialect) if field.type is bool):
        common[flag] = all(getattr(dialect, flag) for dialect in dialects)
    return Dialect(**common)


def _dialect(target: Endpoint) -> Dialect:
    dialect = _DIALECTS.get(model_info(target.model).family, _STRICT)
    if "openrouter" in f"{target.model} {target.api_base}":
        return replace(dialect, own_fields=dialect.own_fields | {"reasoning_details", "reasoning"})
    return dialect
