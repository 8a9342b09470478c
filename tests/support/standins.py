"""A loopback server that stands in for eight providers, to be called through the real litellm.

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
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from compactlab.models.calls import Endpoint
from support.limits import OLLAMA_WINDOW, count_tokens, output_limit, read_by_ollama, strings, thinks, within_limit
from support.refusals import OVERFLOW, RefusedError, check, require
from support.scripted import word_vector
from support.wire import FORMATS

MODELS = {
    "openai": "openai/gpt-5.4-mini",
    "anthropic": "anthropic/claude-haiku-4-5",
    "gemini": "gemini/gemini-3.5-flash",
    "deepseek": "deepseek/deepseek-v4-pro",
    "dashscope": "dashscope/qwen3.7-plus",
    "azure": "azure/support-bot",
    "openrouter": "openrouter/google/gemini-3.5-flash",
    "ollama": "ollama_chat/llama3.1",
}
# A Claude that thinks by default and binds each thinking block to all that came before it.
BINDING_CLAUDE = "anthropic/claude-sonnet-5-5"
ALL_PROVIDERS = tuple(MODELS)
# The vendors, without those that serve other vendors' models.
PROVIDERS = ALL_PROVIDERS[:5]
_ROUTE = re.compile(r"/(?:chat/completions|api/chat|messages|embeddings|models/(.+):\w+Content)(?:\?|$)")
EMBEDDING_MODEL = "openai/text-embedding-3-small"


@dataclass(frozen=True)
class Say:
    """`finish` is stop, length, refusal, filtered, tool_calls or error. `calls` are pairs of a tool and its arguments.

    `broken` ends a stream after three events: "cut" drops the connection, "early" closes it as if all were well.
    """

    text: str = ""
    finish: str = "stop"
    reasoning: str = ""
    usage: bool = True
    cached: int = 0
    broken: str = ""
    calls: tuple = ()
    cache_written: int = 0
    thinking_tokens: int = 0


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
    """A request as it arrived. `refused` says why the provider would not take it.

    Where Ollama `truncated` it, the body holds only the messages that the model read.
    """

    provider: str
    model: str
    path: str
    headers: dict
    body: dict
    refused: str | None = None
    truncated: bool = False

    @property
    def key(self):
        bearer = self.headers.get("authorization", "").removeprefix("Bearer ")
        return next(filter(None, map(self.headers.get, ("x-api-key", "x-goog-api-key", "api-key"))), bearer)

    @property
    def text(self):
        """The system prompt and every message as one text, whatever the wire format."""
        fields = ("system", "system_instruction", "systemInstruction", "messages", "contents")
        return "\n".join(strings([self.body.get(field) for field in fields]))


def wait_for_abandoned_calls():
    """Until the threads that cancelled calls left behind have ended, after which nothing more can be sent."""
    for thread in threading.enumerate():
        if thread.name == "compactlab-call":
            thread.join(30)


class StandIns(ThreadingHTTPServer):
    """Answers with the queued steps, then `reply`, after `delay` seconds. With `key`, any other key gets a 401.

    A model that thinks spends `thinking` tokens first. A reply is cut off where it reaches the request's output limit.
    """

    request_queue_size = 256

    def __init__(self, reply="OK.", *, delay=0.0, window=1_000_000, key=None, thinking=0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reply, self.delay, self.window, self.key = reply, delay, window, key
        self.thinking = thinking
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
        version = {"anthropic": "", "azure": "", "ollama": "", "gemini": "/v1beta"}.get(provider, "/v1")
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
                self._fit(call)
            except RefusedError as error:
                call.refused = str(error)
                return Fail(400, call.refused)
        try:
            step = self._queue.popleft()
        except IndexError:
            step = self.reply
        self.stopped.wait(self.delay)
        step = step(call) if callable(step) else step
        step = Say(step) if isinstance(step, str) else step
        if not isinstance(step, Say):
            return step
        if self.thinking and thinks(call):
            step = replace(step, reasoning=step.reasoning or "Let me think.", thinking_tokens=self.thinking)
        return within_limit(step, output_limit(call.body))

    def _fit(self, call):
        tokens, window = count_tokens(call.text), self.window
        if call.provider == "ollama":
            window = min(window, call.body.get("options", {}).get("num_ctx", OLLAMA_WINDOW))
            if tokens > window and call.body.get("truncate", True):
                call.body["messages"], call.truncated = read_by_ollama(call.body["messages"], window), True
                return
        require(tokens <= window, OVERFLOW[call.provider].format(tokens=tokens, window=window))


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
        route = _ROUTE.search(self.path)
        if provider not in FORMATS or not route:
            return self._send(404, json.dumps({"error": {"message": f"No such path: {self.path}"}}))
        headers = {name.lower(): value for name, value in self.headers.items()}
        call = Call(provider, route[1] or body["model"], self.path, headers, body)
        # Under /v1, Ollama speaks OpenAI's protocol.
        wire = FORMATS["openai" if self.path.startswith("/ollama/v1") else provider]
        return self._answer(call, self.server.step_for(call), wire)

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
        elif call.body.get("stream") or ":stream" in call.path:
            self._stream([*wire.events(call, step), *wire.ending], step.broken)
        else:
            self._send(200, json.dumps(wire.whole(call, step)))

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
            text = event if isinstance(event, str) else json.dumps(event)
            data = (f"{text}\n" if self.path.endswith("/api/chat") else f"{name}data: {text}\n\n").encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        if broken != "cut":
            self.wfile.write(b"0\r\n\r\n")
