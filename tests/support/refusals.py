"""What each provider refuses, going by its documentation and its users' reports. No rule was checked live."""

import re
from itertools import pairwise

# The only reasoning signatures that each stand-in takes for its own.
SIGNATURES = {"anthropic": "YW50aHJvcGljLXN0YW5kLWlu", "gemini": "Z2VtaW5pLXN0YW5kLWlu"}
GEMINI_PLACEHOLDER = "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I="

OVERFLOW = {
    "openai": "This model's maximum context length is {window} tokens. Your messages resulted in {tokens} tokens.",
    "deepseek": "This model's maximum context length is {window} tokens. However, you requested {tokens} tokens.",
    "dashscope": "<400> InternalError.Algo.InvalidParameter: Range of input length should be [1, {window}]",
    "anthropic": "prompt is too long: {tokens} tokens > {window} maximum",
    "gemini": "The input token count ({tokens}) exceeds the maximum number of tokens allowed ({window}).",
}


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
        _anthropic(body["messages"])
    elif provider == "gemini":
        _gemini(model, body["contents"])
    else:
        _openai_style(provider, body["messages"])


def _alternate(roles):
    require(roles[:1] == ["user"], "The first turn must be the user's")
    require(all(a != b or a == "tool" for a, b in pairwise(roles)), "Roles must alternate")
    require(roles[-1] != "assistant", "The last turn must be the user's")


def _openai_style(provider, messages):
    waiting, seen = set(), set()
    roles = [message.get("role") for message in messages]
    for index, (role, message) in enumerate(zip(roles, messages, strict=True)):
        require(role in ("system", "developer", "user", "assistant", "tool"), f"Unknown role: {role}")
        reasoning = "" if provider == "openai" else "reasoning_content"
        known_fields(message, f"role content name tool_calls tool_call_id refusal {reasoning}")
        content, calls = message.get("content"), message.get("tool_calls")
        require(calls != [], "tool_calls may not be an empty array")
        require(content or calls or (role == "tool" and content == ""), "A message may not be empty")
        for part in content if isinstance(content, list) else []:
            require(
                part.get("type") in ("text", "image_url", "input_audio", "file"), f"Unknown part: {part.get('type')}"
            )
        if provider == "openai" and "name" in message:
            require(re.fullmatch(r"[^\s<|\\/>]{1,64}", message["name"]), "name does not match the pattern")
        if role == "tool":
            require(message.get("tool_call_id") in waiting, "A tool message must answer a preceding tool call")
            waiting.remove(message["tool_call_id"])
            continue
        require(not waiting, f"Tool calls were not answered: {sorted(waiting)}")
        for call in calls or []:
            known_fields(call, "id type function index")
            require(0 < len(call.get("id") or "") <= 40, "A tool call id must have 1 to 40 characters")
            require(call["id"] not in seen, f"Duplicate tool call id: {call['id']}")
            require(isinstance(call["function"].get("arguments"), str), "arguments must be a string")
            seen.add(call["id"])
            waiting.add(call["id"])
        if provider == "deepseek" and calls and "user" not in roles[index:]:
            require("reasoning_content" in message, "The reasoning_content in the thinking mode must be passed back")
    require(not waiting, f"Tool calls were not answered: {sorted(waiting)}")
    if provider != "openai":
        require("system" not in roles[1:], "The system message must be at the beginning")
        _alternate([role for role in roles if role != "system"])


def _anthropic(messages):
    waiting, seen = set(), set()
    for message in messages:
        known_fields(message, "role content")
        require(message["role"] in ("user", "assistant"), f"Unexpected role: {message['role']}")
        content = message["content"]
        require(content, "All messages must have non-empty content")
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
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
                require(block.get("signature") == SIGNATURES["anthropic"], "Invalid signature in thinking block")
            elif kind == "tool_use":
                require(re.fullmatch(r"[a-zA-Z0-9_-]+", block["id"]), "tool_use.id does not match the pattern")
                require(block["id"] not in seen, "tool_use ids must be unique")
                require(isinstance(block["input"], dict), "tool_use.input must be an object")
                seen.add(block["id"])
                waiting.add(block["id"])
    require(not waiting, "Each tool_use needs one tool_result in the next message")
    _alternate([message["role"] for message in messages])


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
