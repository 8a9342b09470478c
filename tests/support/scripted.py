"""An in-process Client that answers from a script and records what it was asked."""

import re
import threading
import time
import zlib
from collections import deque
from dataclasses import replace

from compactlab.models.calls import Reply


def word_vector(text, size=256):
    """A stand-in embedding: texts that share words, or Chinese characters, point the same way."""
    vector = [0.0] * size
    for word in re.findall(r"[a-z0-9]+|\w", text.lower()) or [""]:
        vector[zlib.crc32(word.encode()) % size] += 1.0
    return vector


def pieces(text):
    return [text[start : start + 4] for start in range(0, len(text), 4)]


class ScriptedClient:
    """Gives the queued `replies` in order, then `reply` for ever.

    Each is a text, a Reply, an exception to raise, or a function from the Request to one of those:

        ScriptedClient("first", ModelError("Slow down.", "rate_limit"), reply=lambda request: "the rest")
    """

    def __init__(self, *replies, reply="OK.", usage=None, delay=0.0, vector=word_vector):
        self.replies, self.reply, self.usage, self.delay, self.vector = deque(replies), reply, usage, delay, vector
        self.requests = []
        self.embedded = []
        self._lock = threading.Lock()

    def complete(self, request):
        with self._lock:
            self.requests.append(replace(request, messages=list(request.messages)))
            step = self.replies.popleft() if self.replies else self.reply
        time.sleep(self.delay)
        if callable(step):
            step = step(request)
        if isinstance(step, BaseException):
            raise step
        return step if isinstance(step, Reply) else Reply(step, usage=self.usage)

    async def acomplete(self, request):
        return self.complete(request)

    def stream(self, request):
        reply = self.complete(request)
        yield from pieces(reply.text)
        yield reply

    def embed(self, endpoint, texts):
        self.embedded.append(list(texts))
        return [self.vector(text) for text in texts]
