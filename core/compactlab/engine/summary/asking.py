"""Asking a model for a summary, in as many calls as its window needs."""

from collections import deque

from compactlab.engine.budget import known_window
from compactlab.engine.context import SummaryCall
from compactlab.engine.frame import Frame
from compactlab.engine.messages import Message
from compactlab.engine.patterns import lazy_re
from compactlab.engine.steps import Steps
from compactlab.engine.summary.guard import MODEL_SHARE
from compactlab.engine.summary.prompts import system_prompt, user_prompt
from compactlab.engine.tokens import Meter
from compactlab.models.calls import Endpoint, ModelError, Reply, Request
from compactlab.models.catalog import model_info
from compactlab.text import without_surrogates

# Assumed where the summarizer's window is unknown. If the provider still refuses, the chunk is halved.
_UNKNOWN_WINDOW = 8192
_USUAL_MAX_OUTPUT = 4096
# Reasoning models think before they write, and the thinking counts against max_tokens.
_THINKING_TOKENS = 4096
_LEAST_CHUNK = 64
_LEAST_LENGTH = 120
_REFUSES = lazy_re(
    r"(?i)(?:(?:i['’]?m |i am )?sorry|i apologi[sz]e|unfortunately)?[, ]*(?:but )?i(?: can['’]?t| cannot"
    r"| won['’]t|['’]m (?:unable|not able)| am (?:unable|not able))"
    r"(?: to)? (?:help|assist|summari[sz]e|comply|provide|do that|fulfil|continue)|(?:很?抱歉"
    r"|对不起)?[，,]?\s*我(?:无法|不能)[为帮给]?[你您]?(?:总结|概括|提供|回答|处理|协助|完成|继续)"
)
_CALLS_A_TOOL = lazy_re(
    r"(?im)^\s*(?:<\s*(?:tool_call|function|invoke|tool_use)|\[called \S+ \{|<｜|\{\s*\"(?:name"
    r"|tool_calls?)\"\s*:.{0,200}\"(?:arguments|parameters|function)\")"
)
_CHATS_ON = lazy_re(
    r"(?i)anything else|(?:how|what) (?:else )?(?:can|may) i (?:help|assist|do)|还有什么.{0,6}[帮需]|有什么可以帮"
)
_FINISHES = {
    "length": "was cut off at its output limit",
    "refusal": "was a refusal",
    "tool_calls": "was a tool call",
    "error": "ended with an error",
}


def ask_model(frame: Frame, endpoint: Endpoint, cut: int, tokens: int, calls: list[SummaryCall]) -> Steps[str]:
    """Folds the messages between the last summary and the cut into it. Raises ModelError with the cause."""
    policy, language = frame.policy, frame.wording.language
    meter = Meter.for_models(policy.model_copy(update={"tokenizer": None}), [endpoint.model])
    is_target = policy.summarizer == "current"
    window = known_window(policy, endpoint) or (is_target and policy.context_window) or _UNKNOWN_WINDOW
    output = min(
        model_info(endpoint.model).max_output_tokens or _USUAL_MAX_OUTPUT, window // 4, 2 * tokens + _THINKING_TOKENS
    )
    summary, covered = (frame.memory.summary, frame.memory.covered) if frame.memory else ("", 0)
    lines = deque(_line(frame, message) for message in frame.history.between(covered, cut) if message.full_text.strip())
    source = meter.text(summary) + sum(map(meter.text, lines)) // 2
    length = min(int(tokens * (MODEL_SHARE if policy.fact_guard else 0.8)), output // 2, max(source, _LEAST_LENGTH))
    usable = int(window * 0.85) - output
    if meter.text(summary) > usable // 2:
        # An earlier summary from a larger model is read like any other long message.
        lines.appendleft(summary)
        summary = ""

    def request(transcript: str, length: int) -> Request:
        task = user_prompt(policy, language, summary, transcript, length, frame.focus)
        messages = [{"role": "system", "content": system_prompt(policy, language)}, {"role": "user", "content": task}]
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
        if fault := _fault(reply):
            if retried or reply.finish != "length":
                raise ModelError(f"The reply of the summarizer, {endpoint.model}, {fault}.", "bad_reply")
            lines.extendleft(reversed(chunk))
        else:
            summary = without_surrogates(reply.text.strip())
        retried = bool(fault)
    return summary or frame.wording.nothing_noted


def _line(frame: Frame, message: Message) -> str:
    # Further lines are indented, so that no text can pose as another speaker.
    date = f"[{message.day}] " if message.day else ""
    return f"{date}{frame.wording.speaker(message)}: {message.full_text}".replace("\n", "\n  ")


def _take(lines: deque[str], room: int, meter: Meter) -> list[str]:
    """The next lines that fit. A line that no chunk could hold is divided."""
    chunk: list[str] = []
    while lines and len(lines[0]) <= room * 200 and meter.text(lines[0]) + 1 <= room:
        room -= meter.text(lines[0]) + 1
        chunk.append(lines.popleft())
    if not chunk:
        head = meter.head(lines[0], room - 1)
        head = head[: max(head.rfind(sign, len(head) // 2) for sign in " ，。") + 1 or None]
        chunk.append(head)
        lines[0] = lines[0][len(head) :]
    return chunk


def _fault(reply: Reply) -> str | None:
    text = reply.text.strip()
    if reply.finish != "stop":
        return _FINISHES[reply.finish]
    if not any(map(str.isalnum, text)):
        return "was empty"
    if _REFUSES.match(text) and len(text) < 400:
        return _FINISHES["refusal"]
    if _CHATS_ON.search(text) and len(text) < 200:
        return "carried on the chat instead of summarizing it"
    return _FINISHES["tool_calls"] if _CALLS_A_TOOL.search(text) else None
