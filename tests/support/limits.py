"""How the stand-ins count tokens, think, and cut what does not fit."""

import re
from dataclasses import replace

OLLAMA_WINDOW = 4096
_NOT_TEXT = ("role", "type", "signature", "cache_control")


def count_tokens(text):
    """The stand-ins' own count, for usage and overflow: four bytes to a token."""
    return len(text.encode(errors="replace")) // 4 + 1


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from strings([item for key, item in value.items() if key not in _NOT_TEXT])
    elif isinstance(value, list):
        for item in value:
            yield from strings(item)


def output_limit(body):
    settings = {**body, **body.get("options", {}), **body.get("generationConfig", {})}
    names = ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens", "num_predict")
    return next(filter(None, map(settings.get, names)), None)


def thinks(call):
    """Whether the real model would think before it answered this request."""
    body = call.body
    switch, effort = body.get("thinking", {}).get("type"), body.get("reasoning_effort")
    if switch == "disabled" or effort == "none" or False in (body.get("think"), body.get("enable_thinking")):
        return False
    if call.provider == "anthropic":
        return bool(switch or re.search(r"claude-[a-z]+-5", call.model))
    return call.provider != "openai" or bool(effort)


def within_limit(say, limit):
    """Thinking is paid for first, and the text gets what is left of the output limit."""
    if limit is None or say.thinking_tokens + count_tokens(say.text) <= limit:
        return say
    spent = min(say.thinking_tokens, limit)
    text = say.text.encode(errors="replace")[: max(0, (limit - spent) * 4 - 1)].decode(errors="ignore")
    return replace(say, text=text, finish="length", calls=(), thinking_tokens=spent)


def read_by_ollama(messages, window):
    """Ollama drops the oldest messages until the rest fit, and then the start of the last one. It says nothing."""
    system = [message for message in messages if message["role"] == "system"]
    rest = [message for message in messages if message["role"] != "system"]
    while count_tokens("\n".join(strings(system + rest))) > window:
        if len(rest) <= 1:
            return [
                {"role": "user", "content": "\n".join(strings(rest)).encode()[-window * 2 :].decode(errors="ignore")}
            ]
        del rest[0]
    return system + rest
