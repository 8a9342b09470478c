"""Replies in each provider's wire format: whole, as stream events, and as errors."""

from support.refusals import SIGNATURES
from support.scripted import pieces

TOOL = "look_up"


class OpenAI:
    ending = ("[DONE]",)

    def _usage(self, say, tokens):
        counts = {"prompt_tokens": tokens[0], "completion_tokens": tokens[1], "total_tokens": sum(tokens)}
        return {"usage": {**counts, "prompt_tokens_details": {"cached_tokens": say.cached}}} if say.usage else {}

    def _message(self, say):
        message = {"role": "assistant", "content": say.text or None}
        if say.finish == "refusal":
            message |= {"content": None, "refusal": say.text or "I can't help with that."}
        if say.finish == "tool_calls":
            function = {"name": TOOL, "arguments": "{}"}
            message["tool_calls"] = [{"index": 0, "id": "call_1", "type": "function", "function": function}]
        return message | ({"reasoning_content": say.reasoning} if say.reasoning else {})

    def _finish(self, say):
        return {"refusal": "stop", "error": "insufficient_system_resource"}.get(say.finish, say.finish)

    def whole(self, model, say, tokens):
        choice = {"index": 0, "message": self._message(say), "finish_reason": self._finish(say)}
        head = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": model}
        return {**head, "choices": [choice], **self._usage(say, tokens)}

    def events(self, model, say, tokens):
        head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": model}
        message = self._message(say)
        for delta in [{**message, "content": ""}, *({"content": piece} for piece in pieces(message["content"] or ""))]:
            yield {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
        yield {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": self._finish(say)}]}
        if say.usage:
            yield {**head, "choices": [], **self._usage(say, tokens)}

    def error(self, status, message):
        return {"error": {"message": message, "type": "invalid_request_error" if status == 400 else "api_error"}}


class Anthropic:
    ending = ({"type": "message_stop"},)

    def whole(self, model, say, tokens):
        blocks = [{"type": "text", "text": say.text}] if say.text else []
        if say.reasoning:
            blocks.insert(0, {"type": "thinking", "thinking": say.reasoning, "signature": SIGNATURES["anthropic"]})
        if say.finish == "tool_calls":
            blocks.append({"type": "tool_use", "id": "toolu_1", "name": TOOL, "input": {}})
        reason = {"stop": "end_turn", "length": "max_tokens", "tool_calls": "tool_use"}.get(say.finish, say.finish)
        usage = {
            "input_tokens": tokens[0] - say.cached,
            "cache_read_input_tokens": say.cached,
            "output_tokens": tokens[1],
        }
        head = {"id": "msg_1", "type": "message", "role": "assistant", "model": model}
        return {**head, "content": blocks, "stop_reason": reason, "usage": usage if say.usage else {}}

    def events(self, model, say, tokens):
        whole = self.whole(model, say, tokens)
        yield {"type": "message_start", "message": {**whole, "content": [], "stop_reason": None}}
        for index, block in enumerate(whole["content"]):
            kind = block["type"]
            opening = block if kind == "tool_use" else {"type": kind, kind: ""}
            yield {"type": "content_block_start", "index": index, "content_block": opening}
            for piece in pieces(block.get(kind, "")):
                yield {"type": "content_block_delta", "index": index, "delta": {"type": f"{kind}_delta", kind: piece}}
            yield {"type": "content_block_stop", "index": index}
        yield {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": whole["usage"]}

    def error(self, status, message):
        kind = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}.get(status)
        return {"type": "error", "error": {"type": kind or "api_error", "message": message}}


class Gemini:
    ending = ()

    def _chunk(self, model, parts, **fields):
        content = {"role": "model", "parts": parts}
        return {"candidates": [{"index": 0, "content": content, **fields}], "modelVersion": model}

    def _last(self, model, say, tokens, parts):
        if say.finish == "tool_calls":
            parts = [*parts, {"functionCall": {"name": TOOL, "args": {}}, "thoughtSignature": SIGNATURES["gemini"]}]
        reasons = {"length": "MAX_TOKENS", "refusal": "SAFETY", "error": "MALFORMED_RESPONSE"}
        usage = {"promptTokenCount": tokens[0], "candidatesTokenCount": tokens[1], "totalTokenCount": sum(tokens)}
        chunk = self._chunk(model, parts or [{"text": ""}], finishReason=reasons.get(say.finish, "STOP"))
        return {**chunk, "usageMetadata": {**usage, "cachedContentTokenCount": say.cached} if say.usage else {}}

    def _thoughts(self, say):
        return [{"text": say.reasoning, "thought": True}] if say.reasoning else []

    def whole(self, model, say, tokens):
        return self._last(model, say, tokens, [*self._thoughts(say), {"text": say.text}])

    def events(self, model, say, tokens):
        for part in [*self._thoughts(say), *({"text": piece} for piece in pieces(say.text))]:
            yield self._chunk(model, [part])
        yield self._last(model, say, tokens, [])

    def error(self, status, message):
        name = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED"}.get(status, "INTERNAL")
        return {"error": {"code": status, "message": message, "status": name}}


FORMATS = {
    "openai": OpenAI(),
    "anthropic": Anthropic(),
    "gemini": Gemini(),
    "deepseek": OpenAI(),
    "dashscope": OpenAI(),
}
