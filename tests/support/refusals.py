"""What each provider refuses, going by its documentation and its users' reports. No rule was checked live."""

import re
from itertools import pairwise

from support.limits import output_limit
from support.signatures import (
    GEMINI_PLACEHOLDER,
    REASONED_CALL,
    SIGNATURES,
    binds_thinking,
    blocks_of,
    bound_signature,
    thinking_signatures,
)

OVERFLOW = {
    "openai": "This model's maximum context length is {window} tokens. Your messages resulted in {tokens} tokens.",
    "deepseek": "This model's maximum context length is {window} tokens. However, you requested {tokens} tokens.",
    "dashscope": "<400> InternalError.Algo.InvalidParameter: Range of input length should be [1, {window}]",
    "azure": "This model's maximum context length is {window} tokens. Your messages resulted in {tokens} tokens.",
    "openrouter": "This endpoint's maximum context length is {window} tokens. However, you requested {tokens} tokens.",
    "ollama": "the prompt is longer than the context length currently available to the model",
    "anthropic": "prompt is too long: {tokens} tokens > {window} maximum",
    "gemini": "The input token count ({tokens}) exceeds the maximum number of tokens allowed ({window}).",
}
# What a message may hold beyond OpenAI's own fields. OpenRouter and Ollama ignore what they do not know.
_OWN_FIELDS = {"deepseek": "reasoning_content prefix", "dashscope": "reasoning_content partial"}
# The field that lets the last message be the assistant's, for the model to continue.
_PREFILL_FIELDS = {"deepseek": "prefix", "dashscope": "partial"}


class RefusedError(Exception):
    pass


def require(condition, problem):
    if not condition:
        raise RefusedError(problem)


def known_fields(item, fields):
    unknown = set(item) - set(fields.split())
    require(not unknown, f"Unknown fields: {sorted(unknown)}")


def check(provider, model, body):
    require(body.get("messages") or body.get("contents"), "At least one message is required")
    if provider == "anthropic":
        _anthropic(model, body)
    elif provider == "gemini":
        _gemini(model, body["contents"])
    elif provider != "ollama":
        _openai_style(provider, body["messages"])
    if provider == "azure":
        # Its deployment is a reasoning model, whatever it is named.
        require("max_tokens" not in body, "'max_tokens' is not supported here. Use 'max_completion_tokens' instead.")
    if provider == "openrouter":
        _reasoning_came_back(body["messages"])


def _alternate(roles, may_prefill=False):
    require(roles[:1] == ["user"], "The first turn must be the user's")
    require(all(a != b or a == "tool" for a, b in pairwise(roles)), "Roles must alternate")
    require(may_prefill or roles[-1] != "assistant", "The last turn must be the user's, or a prefill that is allowed")


def _cache_marks(value):
    if isinstance(value, dict):
        return bool(value.get("cache_control")) + _cache_marks(list(value.values()))
    return sum(map(_cache_marks, value)) if isinstance(value, list) else 0


def _reasoning_came_back(messages):
    for message in reversed(messages):
        if message["role"] == "user":
            return
        for call in (message.get("tool_calls") or [])[:1]:
            signed = {(detail.get("id"), detail.get("data")) for detail in message.get("reasoning_details") or []}
            require(
                not call["id"].startswith(REASONED_CALL) or (call["id"], SIGNATURES["openrouter"]) in signed,
                "The reasoning_details of a tool call must be sent back",
            )


def _openai_style(provider, messages):
    waiting, seen = set(), set()
    roles = [message.get("role") for message in messages]
    for index, (role, message) in enumerate(zip(roles, messages, strict=True)):
        require(role in ("system", "developer", "user", "assistant", "tool"), f"Unknown role: {role}")
        if provider != "openrouter":
            known_fields(message, f"role content name tool_calls tool_call_id refusal {_OWN_FIELDS.get(provider, '')}")
        require(not message.get("prefix") or index == len(messages) - 1, "Only the last message may have prefix")
        content, calls = message.get("content"), message.get("tool_calls")
        require(calls != [], "tool_calls may not be an empty array")
        require(content or calls or (role == "tool" and content == ""), "A message may not be empty")
        for part in content if isinstance(content, list) else []:
            require(
                part.get("type") in ("text", "image_url", "input_audio", "file"), f"Unknown part: {part.get('type')}"
            )
        if provider in ("openai", "azure") and "name" in message:
            require(re.fullmatch(r"[^\s<|\\/>]{1,64}", message["name"]), "name does not match the pattern")
        if role == "tool":
            require(message.get("tool_call_id") in waiting, "A tool message must answer a preceding tool call")
            waiting.remove(message["tool_call_id"])
            continue
        require(not waiting, f"Tool calls were not answered: {sorted(waiting)}")
        for call in calls or []:
            if provider != "openrouter":
                known_fields(call, "id type function index")
            require(0 < len(call.get("id") or "") <= 40, "A tool call id must have 1 to 40 characters")
            require(call["id"] not in seen, f"Duplicate tool call id: {call['id']}")
            require(isinstance(call["function"].get("arguments"), str), "arguments must be a string")
            seen.add(call["id"])
            waiting.add(call["id"])
        if provider == "deepseek" and calls and "user" not in roles[index:]:
            require("reasoning_content" in message, "The reasoning_content in the thinking mode must be passed back")
    require(not waiting, f"Tool calls were not answered: {sorted(waiting)}")
    if prefill := _PREFILL_FIELDS.get(provider):
        require("system" not in roles[1:], "The system message must be at the beginning")
        _alternate([role for role in roles if role != "system"], messages[-1].get(prefill))


def _thinking_block(model, body, position, signature):
    if not binds_thinking(model):
        require(signature == SIGNATURES["anthropic"], "Invalid signature in thinking block")
        return
    given, expected = str(signature).split("."), bound_signature(body, position).split(".")
    # The oldest blocks may be removed, so the first one that is left need not follow the one that it once did.
    compared = 2 if thinking_signatures(body["messages"][:position]) else 1
    require(
        given[:compared] == expected[:compared],
        f"messages.{position}: Invalid signature in thinking block. The block is bound to a different conversation.",
    )


def _anthropic(model, body):
    messages, waiting, seen = body["messages"], set(), set()
    require(_cache_marks(body) <= 4, "A maximum of 4 blocks with cache_control may be provided")
    budget = body.get("thinking", {}).get("budget_tokens")
    require(not budget or budget < output_limit(body), "max_tokens must be greater than thinking.budget_tokens")
    for position, message in enumerate(messages):
        known_fields(message, "role content")
        require(message["role"] in ("user", "assistant"), f"Unexpected role: {message['role']}")
        content = message["content"]
        require(content, "All messages must have non-empty content")
        blocks = blocks_of(content)
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        require(sorted(results) == sorted(waiting), "Each tool_use needs one tool_result in the next message")
        require(all(block["type"] == "tool_result" for block in blocks[: len(results)]), "tool_result must come first")
        waiting = set()
        for block in blocks:
            kind = block["type"]
            require(
                kind in ("text", "image", "document", "tool_use", "tool_result", "thinking"), f"Invalid {kind} block"
            )
            if kind == "text":
                known_fields(block, "type text cache_control citations")
                require(block["text"].strip(), "Text content blocks must contain non-whitespace text")
            elif kind == "thinking":
                _thinking_block(model, body, position, block.get("signature"))
            elif kind == "tool_use":
                require(re.fullmatch(r"[a-zA-Z0-9_-]+", block["id"]), "tool_use.id does not match the pattern")
                require(block["id"] not in seen, "tool_use ids must be unique")
                require(isinstance(block["input"], dict), "tool_use.input must be an object")
                seen.add(block["id"])
                waiting.add(block["id"])
    require(not waiting, "Each tool_use needs one tool_result in the next message")
    # Claude takes a prefill up to version 4.5, and only while it does not think.
    _alternate([message["role"] for message in messages], re.search(r"-4-[0-5]", model) and "thinking" not in body)


def _gemini(model, contents):
    roles, waiting, unsigned = [], 0, False
    for content in contents:
        known_fields(content, "role parts")
        require(content.get("role", "user") in ("user", "model"), "Please use a valid role: user, model")
        require(content.get("parts"), "contents.parts must not be empty")
        parts = [{key.replace("_", "").lower(): value for key, value in part.items()} for part in content["parts"]]
        for part in parts:
            known_fields(part, "text inlinedata filedata functioncall functionresponse thought thoughtsignature")
            require(part.get("text") != "", "A text part must not be empty")
            signature = part.get("thoughtsignature")
            require(signature in (None, SIGNATURES["gemini"], GEMINI_PLACEHOLDER), "Corrupted thought signature")
        results = sum("functionresponse" in part for part in parts)
        require(results == waiting, "Function responses must match the function calls of the turn before")
        calls = [part for part in parts if "functioncall" in part]
        waiting = len(calls)
        roles.append("assistant" if content.get("role") == "model" else "tool" if results else "user")
        unsigned = roles[-1] != "user" and (unsigned or bool(calls and "thoughtsignature" not in calls[0]))
    require(not waiting, "Function responses must match the function calls of the turn before")
    require(not (unsigned and "gemini-3" in model), "Function call is missing a thought_signature")
    _alternate(roles)
