"""The calls that only one vendor takes: its own compaction, and OpenAI's answer from a compacted history."""

import json
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Literal

from compactlab.engine.history import read_message
from compactlab.models.arguments import ChatArguments
from compactlab.models.attempts import Attempts, Stopwatch
from compactlab.models.calls import ChatMessage, Finish, Reply, Request, Usage
from compactlab.models.client import LiteLLMClient, load_litellm
from compactlab.models.replies import UnusableReplyError, read_reply
from compactlab.models.routing import route
from compactlab.models.thinking import output_limit


@dataclass(frozen=True, kw_only=True)
class VendorRequest(Request):
    """The text of a compaction's reply is the vendor's own items, as JSON."""

    operation: Literal["anthropic_compact", "openai_compact", "openai_answer"]
    compacted: list[dict[str, Any]] | None = None
    """For an answer, OpenAI's items. They stand between the system prompt and the other messages."""


def vendors_items(request: Request) -> str:
    """The compacted history that a request carries beside its messages' text, so that the cap can count it."""
    fields = (message.get("provider_specific_fields") or {} for message in request.messages)
    items = [block for each in fields for block in each.get("compaction_blocks") or ()]
    items += request.compacted or [] if isinstance(request, VendorRequest) else []
    return json.dumps(items, ensure_ascii=False) if items else ""


class VendorClient(LiteLLMClient):
    def complete(self, request: Request) -> Reply:
        assert isinstance(request, VendorRequest)
        send = _anthropic if request.operation == "anthropic_compact" else _openai
        litellm, routed = load_litellm(), route(request.endpoint)

        def attempt() -> Reply:
            watch = Stopwatch(self.stop)
            return send(litellm, request, routed | self._settings(watch), watch)

        return Attempts(request.endpoint, self.attempts, self.stop, self.on_attempt).retrying(self.sleep)(attempt)


def _anthropic(litellm: Any, request: VendorRequest, settings: dict[str, Any], watch: Stopwatch) -> Reply:
    response = litellm.completion(**ChatArguments(request).values | settings, compaction={"type": "summarize"})
    usage = read_reply(response, watch.seconds).usage
    blocks = (response.choices[0].message.provider_specific_fields or {}).get("compaction_blocks")
    # A compaction that came to nothing is still billed, so it is an empty reply and no error.
    written = blocks and all(block.get("content") for block in blocks)
    return Reply(json.dumps(blocks) if written else "", usage=usage, seconds=watch.seconds)


def _openai(litellm: Any, request: VendorRequest, settings: dict[str, Any], watch: Stopwatch) -> Reply:
    system = [message for message in request.messages if message["role"] in ("system", "developer")]
    rest = [item for message in request.messages if message not in system for item in _items(message)]
    settings |= {"instructions": "\n\n".join(read_message(message).text for message in system) or None}
    settings |= {"input": [*deepcopy(request.compacted or []), *rest]}
    if request.operation == "openai_compact":
        response = litellm.compact_responses(**settings)
    else:
        effort = request.endpoint.reasoning_effort
        settings |= {"reasoning": {"effort": effort}} if effort else {}
        response = litellm.responses(**settings, max_output_tokens=output_limit(request), store=False)
    body = response.model_dump(exclude_none=True, warnings=False)
    if not isinstance(output := body.get("output"), list):
        raise UnusableReplyError("It held no output.")
    usage = _usage(body.get("usage") or {})
    if request.operation == "openai_compact":
        written = any(item.get("encrypted_content") for item in output)
        return Reply(json.dumps(output) if written else "", usage=usage, seconds=watch.seconds)
    parts = [part for item in output if item.get("type") == "message" for part in item.get("content", ())]
    finish: Finish = "length" if body.get("status") == "incomplete" else "error" if body.get("error") else "stop"
    finish = "refusal" if any(part.get("type") == "refusal" for part in parts) else finish
    return Reply("".join(part.get("text", "") for part in parts).strip(), finish, usage, watch.seconds)


def _items(message: ChatMessage) -> list[dict[str, Any]]:
    """A chat message as items of the Responses API. Only its text and its tool calls are sent."""
    read = read_message(message)
    if read.role == "tool":
        return [{"type": "function_call_output", "call_id": message.get("tool_call_id"), "output": read.text}]
    calls = [
        {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
        for call in read.calls
    ]
    return [{"role": read.role, "content": read.text}] * bool(read.text) + calls


def _usage(counts: dict[str, Any]) -> Usage | None:
    if not counts.get("input_tokens"):
        return None
    return Usage(
        counts["input_tokens"],
        counts.get("output_tokens", 0),
        cached_tokens=counts.get("input_tokens_details", {}).get("cached_tokens", 0),
        thinking_tokens=counts.get("output_tokens_details", {}).get("reasoning_tokens", 0),
    )
