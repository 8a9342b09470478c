"""A loopback server that stands in for five providers, to be called through the real litellm.

    with StandIns(reply=lambda call: f"I am {call.provider}.") as server:
        server.queue(Fail(429, retry_after=2), Say("Cut o", finish="length"))
        LiteLLMClient().complete(Request(server.endpoint("anthropic"), messages))
        assert "Juniper Street" in server.calls[-1].text

A step of the script is a text, a Say, a Fail, a Raw, a Hang, or a function from the Call to one of those.
"""

import json
import re
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from compactlab.models.calls import Endpoint
from support.refusals import OVERFLOW, RefusedError, check, require
from support.scripted import word_vector
from support.wire import FORMATS

MODELS = {
    "openai": "openai/gpt-5.4-mini",
    "anthropic": "anthropic/claude-haiku-4-5",
    "gemini": "gemini/gemini-3.5-flash",
    "deepseek": "deepseek/deepseek-v4-pro",
    "dashscope": "dashscope/qwen3.7-plus",
}
PROVIDERS = tuple(MODELS)
EMBEDDING_MODEL = "openai/text-embedding-3-small"


@dataclass(frozen=True)
class Say:
    """`finish` is stop, length, refusal, tool_calls or error.

    `broken` ends a stream after three events: "cut" drops the connection, "early" closes it as if all were well.
    """

    text: str = ""
    finish: str = "stop"
    reasoning: str = ""
    usage: bool = True
    cached: int = 0
    broken: str = ""


@dataclass(frozen=True)
class Fail:
    status: int
    message: str = "The stand-in was told to fail."
    retry_after: float | str | None = None


@dataclass(frozen=True)
class Raw:
    """A 200 with this body. The default is malformed JSON."""

    body: str = '{"choices": [{"mess'


class Hang:
    """No answer until the server stops."""


@dataclass
class Call:
    """A request as it arrived. `refused` says why the provider would not take it."""

    provider: str
    model: str
    path: str
    headers: dict
    body: dict
    refused: str | None = None

    @property
    def key(self):
        bearer = self.headers.get("authorization", "").removeprefix("Bearer ")
        return self.headers.get("x-api-key") or self.headers.get("x-goog-api-key") or bearer

    @property
    def text(self):
        """The system prompt and every message as one text, whatever the wire format."""
        fields = ("system", "system_instruction", "systemInstruction", "messages", "contents")
        return "\n".join(_strings([self.body.get(field) for field in fields]))


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _strings([item for key, item in value.items() if key not in ("role", "type")])
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)


def count_tokens(text):
    """The stand-ins' own count, for usage and overflow: four bytes to a token."""
    return len(text.encode(errors="replace")) // 4 + 1


class StandIns(ThreadingHTTPServer):
    """Answers with the queued steps, then `reply`, after `delay` seconds. With `key`, any other key gets a 401."""

    request_queue_size = 256

    def __init__(self, reply="OK.", *, delay=0.0, window=1_000_000, key=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reply, self.delay, self.window, self.key = reply, delay, window, key
        self.calls = []
        self.stopped = threading.Event()
        self._queue = deque()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.stopped.set()
        self.shutdown()
        self.server_close()

    def url(self, provider="openai"):
        version = {"anthropic": "", "gemini": "/v1beta"}.get(provider, "/v1")
        return f"http://127.0.0.1:{self.server_port}/{provider}{version}"

    def endpoint(self, provider="openai", model=None, **fields):
        return Endpoint(model=model or MODELS[provider], api_base=self.url(provider), **fields)

    def queue(self, *steps):
        self._queue.extend(steps)

    @property
    def refusals(self):
        return [call.refused for call in self.calls if call.refused]

    def step_for(self, call):
        self.calls.append(call)
        if self.key and call.key != self.key:
            return Fail(401, f"Incorrect API key provided: {call.key}")
        if "input" not in call.body:
            try:
                check(call.provider, call.model, call.body)
                tokens = count_tokens(call.text)
                require(tokens <= self.window, OVERFLOW[call.provider].format(tokens=tokens, window=self.window))
            except RefusedError as error:
                call.refused = str(error)
                return Fail(400, call.refused)
        try:
            step = self._queue.popleft()
        except IndexError:
            step = self.reply
        self.stopped.wait(self.delay)
        step = step(call) if callable(step) else step
        return Say(step) if isinstance(step, str) else step


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        provider = self.path.split("/")[1]
        route = re.search(r"/(?:chat/completions|messages|embeddings|models/(.+):\w+Content)(?:\?|$)", self.path)
        if provider not in FORMATS or not route:
            return self._send(404, json.dumps({"error": {"message": f"No such path: {self.path}"}}))
        headers = {name.lower(): value for name, value in self.headers.items()}
        call = Call(provider, route[1] or body["model"], self.path, headers, body)
        return self._answer(call, self.server.step_for(call), FORMATS[provider])

    def _answer(self, call, step, wire):
        if isinstance(step, Hang):
            self.server.stopped.wait()
            self.close_connection = True
        elif isinstance(step, Raw):
            self._send(200, step.body)
        elif isinstance(step, Fail):
            self._send(step.status, json.dumps(wire.error(step.status, step.message)), step.retry_after)
        elif "input" in call.body:
            texts = call.body["input"]
            data = [{"object": "embedding", "index": i, "embedding": word_vector(text)} for i, text in enumerate(texts)]
            usage = dict.fromkeys(("prompt_tokens", "total_tokens"), sum(map(count_tokens, texts)))
            self._send(200, json.dumps({"object": "list", "model": call.model, "data": data, "usage": usage}))
        else:
            tokens = count_tokens(call.text), count_tokens(step.text)
            if call.body.get("stream") or ":stream" in call.path:
                self._stream([*wire.events(call.model, step, tokens), *wire.ending], step.broken)
            else:
                self._send(200, json.dumps(wire.whole(call.model, step, tokens)))

    def _head(self, status, headers):
        self.send_response(status)
        for name, value in {"Connection": "close", **headers}.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()

    def _send(self, status, text, retry_after=None):
        data = text.encode()
        self._head(
            status, {"Content-Type": "application/json", "Content-Length": len(data), "Retry-After": retry_after}
        )
        self.wfile.write(data)

    def _stream(self, events, broken):
        self._head(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        for event in events[:3] if broken else events:
            name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
            data = f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        if broken != "cut":
            self.wfile.write(b"0\r\n\r\n")
