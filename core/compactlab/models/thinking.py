"""Room to think. Providers count a model's thinking against the same limit as its answer."""

from compactlab.models.calls import Effort, Endpoint, Request
from compactlab.models.catalog import model_info, table_entry
from compactlab.models.prompt_size import prompt_bytes, prompt_tokens

_ROOM: dict[Effort | None, int] = {
    None: 8_192,
    "none": 0,
    "minimal": 2_048,
    "low": 4_096,
    "medium": 8_192,
    "high": 16_384,
    "xhigh": 32_768,
    "max": 32_768,
}
# A server's own count of a prompt can exceed ours by its tokenizer and its chat template.
_MISCOUNT, _TEMPLATE = 1.25, 100


def may_think(model: str) -> bool:
    """False only where the catalog says that the model cannot. An alias or a deployment's name may be anything."""
    entry = table_entry(model)
    return not entry or bool(entry.get("supports_reasoning"))


def thinking_room(endpoint: Endpoint) -> int:
    """The tokens that are allowed for thinking at the endpoint's reasoning effort."""
    entry, effort = table_entry(endpoint.model), endpoint.reasoning_effort
    if not may_think(endpoint.model):
        return 0
    if entry.get("thinking_always_on") or entry.get("gemini_uses_thinking_level"):
        return max(_ROOM[effort], _ROOM["minimal"])
    older_claude = (
        entry and model_info(endpoint.model).family == "anthropic" and not entry.get("thinking_on_by_default")
    )
    if effort is None and (older_claude or entry.get("default_reasoning_effort") == "none"):
        return 0
    return _ROOM[effort]


def output_limit(request: Request) -> int | None:
    """The limit that is sent, and so the most output that the call can bill. None leaves it to the provider."""
    answer, info = request.max_tokens, model_info(request.endpoint.model)
    if answer is None:
        return None
    limit, window = answer + thinking_room(request.endpoint), request.endpoint.context_window or info.context_window
    # Some servers refuse a limit that the window has no room for. No text has more tokens than bytes.
    if window and limit > answer and prompt_bytes(request) + _TEMPLATE + limit > window:
        limit = max(answer, min(limit, window - int(prompt_tokens(request) * _MISCOUNT) - _TEMPLATE))
    return min(limit, info.max_output_tokens or limit)
