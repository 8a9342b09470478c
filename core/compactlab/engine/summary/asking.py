"""Asking a model for a summary, in as many calls as its window needs."""

import re
from collections import deque

from compactlab.engine.budget import known_window
from compactlab.engine.context import SummaryCall
from compactlab.engine.job import Job
from compactlab.engine.languages import any_language, prompts_of
from compactlab.engine.steps import Steps
from compactlab.engine.summary.prompts import system_prompt, user_prompt
from compactlab.engine.tokens import LONGEST_TOKEN, Meter
from compactlab.models.calls import Endpoint, ModelError, Reply, Request
from compactlab.models.catalog import model_info
from compactlab.text import without_surrogates

# Assumed where the summarizer's window is unknown. If the provider still refuses, the chunk is halved.
_UNKNOWN_WINDOW = 8192
_USUAL_MAX_OUTPUT = 4096
_LEAST_CHUNK = 64
_LEAST_LENGTH = 120
# Models overshoot the length that they are asked for, and a reply that is cut off is wasted.
_SPARE_OUTPUT = 256
_CALLS_A_TOOL = re.compile(
    r"(?im)^\s*(?:<\s*(?:tool_call|function|invoke|tool_use)|\[called \S+ \{|<｜|\{\s*\"(?:name"
    r"|tool_calls?)\"\s*:.{0,200}\"(?:arguments|parameters|function)\")"
)
_FINISHES = {
    "length": "was cut off at its output limit",
    "refusal": "was a refusal",
    "tool_calls": "was a tool call",
    "error": "ended with an error",
}


def ask_model(
    job: Job, endpoint: Endpoint, summary: str, transcript: list[str], length: int, most: int, calls: list[SummaryCall]
) -> Steps[str]:
    """Folds the lines into the summary. It asks for `length` tokens, and once more if it gets over `most`.

    Raises ModelError with the cause.
    """
    policy, prompts = job.policy, prompts_of(job.language)
    meter = Meter.for_models(policy.model_copy(update={"tokenizer": None}), [endpoint.model], job.caches.counts)
    is_target = policy.summarizer == "current"
    window = known_window(policy, endpoint) or (is_target and policy.context_window) or _UNKNOWN_WINDOW
    output = min(
        model_info(endpoint.model).max_output_tokens or _USUAL_MAX_OUTPUT, window // 4, 2 * length + _SPARE_OUTPUT
    )
    lines = deque(transcript)
    length = min(length, output // 2, max(meter.text(summary) + sum(map(meter.text, lines)) // 2, _LEAST_LENGTH))
    usable = int(window * 0.85) - window // 4
    if meter.text(summary) > usable // 2 or not lines:
        # An earlier summary from a larger model, or one that only has to shrink, is read like any other message.
        lines.appendleft(summary)
        summary = ""

    def request(text: str, length: int) -> Request:
        task = user_prompt(policy, prompts, summary, text, length, job.focus)
        messages = [{"role": "system", "content": system_prompt(policy, prompts)}, {"role": "user", "content": task}]
        return Request(endpoint, messages, output)

    retried = False
    while lines:
        room = usable - meter.messages(request("", length).messages)
        if room < _LEAST_CHUNK:
            raise ModelError(f"The window of {endpoint.model} is too small for the summary prompt.", "overflow")
        chunk = _take(lines, room, meter)
        asked = request("\n".join(chunk), length // 2 if retried else length)
        try:
            reply: Reply = yield asked
        except ModelError as error:
            sent = sum(map(meter.text, chunk))
            if error.kind != "overflow" or sent < 2 * _LEAST_CHUNK:
                raise ModelError(f"The summarizer failed: {error}", error.kind) from None
            usable -= room - sent // 2
            lines.extendleft(reversed(chunk))
            continue
        calls.append(SummaryCall(asked, reply))
        fault, text = _fault(reply), without_surrogates(reply.text.strip())
        if fault and (retried or reply.finish != "length"):
            raise ModelError(f"The reply of the summarizer, {endpoint.model}, {fault}.", "bad_reply")
        retried = bool(fault) or (not lines and not retried and job.meter.text(text) > most)
        if retried:
            lines.extendleft(reversed(chunk))
        else:
            summary = text
    return summary


def length_asked_for(request: Request) -> int | None:
    """About how many tokens a summary request asks for, for estimates of its cost."""
    return request.max_tokens and max((request.max_tokens - _SPARE_OUTPUT) // 2, request.max_tokens // 4)


def _take(lines: deque[str], room: int, meter: Meter) -> list[str]:
    """The next lines that fit. A line that no chunk could hold is divided."""
    chunk: list[str] = []
    while lines and len(lines[0]) <= room * LONGEST_TOKEN and meter.text(lines[0]) + 1 <= room:
        room -= meter.text(lines[0]) + 1
        chunk.append(lines.popleft())
    if not chunk:
        head = meter.head(lines[0], room - 1)
        head = head[: max(head.rfind(sign, len(head) // 2) for sign in " ，。") + 1 or None]
        chunk.append(head)
        lines[0] = lines[0][len(head) :]
    return chunk


def _fault(reply: Reply) -> str | None:
    text = reply.text.strip().lower()
    if reply.finish != "stop":
        return _FINISHES.get(reply.finish, _FINISHES["refusal"])
    if not any(map(str.isalnum, text)):
        return "was empty"
    if len(text) < 400 and any_language(lambda language: language.not_a_summary.get("refuses")).match(text):
        return _FINISHES["refusal"]
    if len(text) < 200 and any_language(lambda language: language.not_a_summary.get("chats")).search(text):
        return "carried on the chat instead of summarizing it"
    return _FINISHES["tool_calls"] if _CALLS_A_TOOL.search(text) else None
