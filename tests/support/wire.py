"""Replies in each provider's wire format: whole, as stream events, and as errors."""

import json

from support.limits import count_tokens
from support.scripted import pieces
from support.signatures import REASONED_CALL, SIGNATURES, binds_thinking, bound_signature, reasoning_details

TOOL = "look_up"


def _calls(call, say, prefix):
    """Each tool call's id, name and arguments. The ids differ from step to step of one conversation."""
    step = len(call.body.get("messages", ()))
    asked = say.calls or ([(TOOL, {})] if say.finish == "tool_calls" else [])
    return [(f"{prefix}{step}_{index}", name, arguments) for index, (name, arguments) in enumerate(asked)]


def _finish(say):
    return "tool_calls" if say.calls else say.finish


def _tokens(call, say):
    return count_tokens(call.text), count_tokens(say.text) + say.thinking_tokens


class OpenAI:
    ending = ("[DONE]",)

    def _head(self, call, kind):
        head = {"id": "chatcmpl-1", "object": kind, "created": 1, "model": call.model}
        return head | ({"system_fingerprint": "fp_ollama"} if call.provider == "ollama" else {})

    def _usage(self, call, say):
        read, written = _tokens(call, say)
        usage = {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
            "prompt_tokens_details": {"cached_tokens": say.cached, "cache_write_tokens": say.cache_written},
            "completion_tokens_details": {"reasoning_tokens": say.thinking_tokens},
        }
        return {"usage": usage} if say.usage else {}

    def _message(self, call, say):
        message = {"role": "assistant", "content": say.text or None}
        if say.finish == "refusal":
            message |= {"content": None, "refusal": say.text or "I can't help with that."}
        signs = call.provider == "openrouter" and say.reasoning
        calls = _calls(call, say, REASONED_CALL if signs else "call_")
        if calls:
            message["tool_calls"] = [
                {
                    "index": index,
                    "id": id,
                    "type": "function",
                    "function": {"name": name, "arguments": json.dumps(given)},
                }
                for index, (id, name, given) in enumerate(calls)
            ]
        if signs:
            details = reasoning_details(calls[0][0] if calls else None, say.reasoning)
            return message | {"reasoning": say.reasoning, "reasoning_details": details}
        shown = say.reasoning and call.provider not in ("openai", "azure")
        return message | ({"reasoning_content": say.reasoning} if shown else {})

    def _finish(self, say):
        reasons = {"refusal": "stop", "filtered": "content_filter", "error": "insufficient_system_resource"}
        return reasons.get(say.finish, _finish(say))

    def whole(self, call, say):
        choice = {"index": 0, "message": self._message(call, say), "finish_reason": self._finish(say)}
        return {**self._head(call, "chat.completion"), "choices": [choice], **self._usage(call, say)}

    def _deltas(self, message):
        text, calls = message.pop("content") or "", message.pop("tool_calls", [])
        details = message.pop("reasoning_details", [])
        yield {**message, "content": ""}
        for detail in details:
            parts = [{**detail, "text": piece} for piece in pieces(detail["text"])] if "text" in detail else [detail]
            yield from ({"reasoning_details": [part]} for part in parts)
        yield from ({"content": piece} for piece in pieces(text))
        for asked in calls:
            yield {"tool_calls": [{**asked, "function": {**asked["function"], "arguments": ""}}]}
            for piece in pieces(asked["function"]["arguments"]):
                yield {"tool_calls": [{"index": asked["index"], "function": {"arguments": piece}}]}

    def events(self, call, say):
        head = self._head(call, "chat.completion.chunk")
        for delta in self._deltas(self._message(call, say)):
            yield {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
        yield {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": self._finish(say)}]}
        if say.usage:
            yield {**head, "choices": [], **self._usage(call, say)}

    def error(self, status, message):
        kind = "invalid_request_error" if status == 400 else "api_error"
        return {"error": {"message": message, "type": kind, "code": status}}


class Anthropic:
    ending = ({"type": "message_stop"},)

    def whole(self, call, say):
        blocks = [{"type": "text", "text": say.text}] if say.text else []
        if say.reasoning:
            bound = binds_thinking(call.model) and bound_signature(call.body, len(call.body["messages"]))
            blocks.insert(
                0, {"type": "thinking", "thinking": say.reasoning, "signature": bound or SIGNATURES["anthropic"]}
            )
        for id, name, arguments in _calls(call, say, "toolu_"):
            blocks.append({"type": "tool_use", "id": id, "name": name, "input": arguments})
        reasons = {"stop": "end_turn", "length": "max_tokens", "tool_calls": "tool_use", "filtered": "refusal"}
        read, written = _tokens(call, say)
        usage = {
            "input_tokens": read - say.cached - say.cache_written,
            "cache_read_input_tokens": say.cached,
            "cache_creation_input_tokens": say.cache_written,
            "output_tokens": written,
            "output_tokens_details": {"thinking_tokens": say.thinking_tokens},
        }
        head = {"id": "msg_1", "type": "message", "role": "assistant", "model": call.model}
        reason = reasons.get(_finish(say), say.finish)
        return {**head, "content": blocks, "stop_reason": reason, "usage": usage if say.usage else {}}

    def _deltas(self, block):
        if (kind := block["type"]) == "tool_use":
            return [{"type": "input_json_delta", "partial_json": piece} for piece in pieces(json.dumps(block["input"]))]
        signed = [{"type": "signature_delta", "signature": block["signature"]}] if kind == "thinking" else []
        return [{"type": f"{kind}_delta", kind: piece} for piece in pieces(block[kind])] + signed

    def events(self, call, say):
        whole = self.whole(call, say)
        yield {"type": "message_start", "message": {**whole, "content": [], "stop_reason": None}}
        for index, block in enumerate(whole["content"]):
            kind = block["type"]
            opening = {**block, "input": {}} if kind == "tool_use" else {"type": kind, kind: ""}
            yield {"type": "content_block_start", "index": index, "content_block": opening}
            for delta in self._deltas(block):
                yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        yield {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": whole["usage"]}

    def error(self, status, message):
        kind = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}.get(status)
        return {"type": "error", "error": {"type": kind or "api_error", "message": message}}


class Gemini:
    ending = ()

    def _chunk(self, call, parts, **fields):
        content = {"role": "model", "parts": parts}
        return {"candidates": [{"index": 0, "content": content, **fields}], "modelVersion": call.model}

    def _last(self, call, say, parts):
        calls = [{"functionCall": {"name": name, "args": arguments}} for _, name, arguments in _calls(call, say, "")]
        if calls:
            calls[0]["thoughtSignature"] = SIGNATURES["gemini"]
        reasons = {"length": "MAX_TOKENS", "refusal": "SAFETY", "filtered": "SAFETY", "error": "MALFORMED_RESPONSE"}
        read, written = _tokens(call, say)
        usage = {
            "promptTokenCount": read,
            "cachedContentTokenCount": say.cached,
            "candidatesTokenCount": written - say.thinking_tokens,
            "thoughtsTokenCount": say.thinking_tokens,
            "totalTokenCount": read + written,
        }
        chunk = self._chunk(call, [*parts, *calls] or [{"text": ""}], finishReason=reasons.get(say.finish, "STOP"))
        return {**chunk, "usageMetadata": usage if say.usage else {}}

    def _thoughts(self, say):
        return [{"text": say.reasoning, "thought": True}] if say.reasoning else []

    def whole(self, call, say):
        return self._last(call, say, [*self._thoughts(say), {"text": say.text}])

    def events(self, call, say):
        for part in [*self._thoughts(say), *({"text": piece} for piece in pieces(say.text))]:
            yield self._chunk(call, [part])
        yield self._last(call, say, [])

    def error(self, status, message):
        name = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED"}.get(status, "INTERNAL")
        return {"error": {"code": status, "message": message, "status": name}}


class Ollama:
    """Its own protocol, at /api/chat. A stream is one JSON object to a line."""

    ending = ()

    def _chunk(self, call, **message):
        return {"model": call.model, "message": {"role": "assistant", "content": "", **message}, "done": False}

    def _last(self, call, say, **message):
        if calls := _calls(call, say, ""):
            message["tool_calls"] = [{"function": {"name": name, "arguments": given}} for _, name, given in calls]
        counts = dict(zip(("prompt_eval_count", "eval_count"), _tokens(call, say), strict=True))
        ending = {"done": True, "done_reason": "length" if say.finish == "length" else "stop"}
        return self._chunk(call, **message) | ending | counts

    def whole(self, call, say):
        return self._last(call, say, content=say.text, **({"thinking": say.reasoning} if say.reasoning else {}))

    def events(self, call, say):
        yield from (self._chunk(call, thinking=piece) for piece in pieces(say.reasoning))
        yield from (self._chunk(call, content=piece) for piece in pieces(say.text))
        yield self._last(call, say)

    def error(self, status, message):
        return {"error": message}


FORMATS = {
    **dict.fromkeys(("openai", "deepseek", "dashscope", "azure", "openrouter"), OpenAI()),
    "anthropic": Anthropic(),
    "gemini": Gemini(),
    "ollama": Ollama(),
}
