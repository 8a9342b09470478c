"""The reasoning signatures that the stand-ins give out and take back."""

import hashlib
import json
import re

# Each stand-in takes these for its own. A Claude that binds its thinking takes only a `bound_signature`.
SIGNATURES = {
    "anthropic": "YW50aHJvcGljLXN0YW5kLWlu",
    "gemini": "Z2VtaW5pLXN0YW5kLWlu",
    "openrouter": "b3BlbnJvdXRlci1zdGFuZC1pbg==",
}
GEMINI_PLACEHOLDER = "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I="
# OpenRouter's stand-in begins a call's id with this when the call came with reasoning.
REASONED_CALL = "reasoned_"


def binds_thinking(model):
    return bool(re.search(r"claude-[a-z]+-5-\d", model))


def blocks_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def thinking_signatures(messages):
    blocks = (block for message in messages for block in blocks_of(message["content"]))
    return [block.get("signature") for block in blocks if block["type"] == "thinking"]


def bound_signature(body, position):
    """For a block in the message at `position`: a digest of what precedes it, a dot, and one of the block before it."""
    before = body["messages"][:position]
    turns = [
        [message["role"], [block for block in blocks_of(message["content"]) if block["type"] != "thinking"]]
        for message in before
    ]
    prefix = _unmarked([blocks_of(body.get("system")), body.get("tools") or [], turns])
    return f"{_digest(prefix)}.{_digest(thinking_signatures(before)[-1:])}"


def reasoning_details(call_id, reasoning):
    return [
        {"type": "reasoning.text", "text": reasoning, "index": 0},
        {"type": "reasoning.encrypted", "id": call_id, "data": SIGNATURES["openrouter"], "index": 1},
    ]


def _unmarked(value):
    if isinstance(value, dict):
        return {key: _unmarked(item) for key, item in value.items() if key != "cache_control"}
    return [_unmarked(item) for item in value] if isinstance(value, list) else value


def _digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
