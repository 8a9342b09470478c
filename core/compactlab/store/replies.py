"""Models' replies by the whole request, so that nothing is paid for twice."""

import asyncio
import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

from compactlab.models.calls import Client, Endpoint, Reply, Request, Usage
from compactlab.store.table import Table
from compactlab.store.values import now, pack


class Replies(Table):
    def get(self, request: Request) -> Reply | None:
        fields = self._value("SELECT reply FROM replies WHERE request = ?", _digest(request))
        if fields is None:
            return None
        return Reply(**fields | {"usage": fields["usage"] and Usage(**fields["usage"])})

    def put(self, request: Request, reply: Reply) -> None:
        """Keeps only a finished answer. An empty, cut-off or refused one may go better the next time."""
        if reply.finish == "stop" and reply.text.strip():
            self._change("REPLACE INTO replies VALUES (?, ?, ?)", _digest(request), pack(asdict(reply)), now())

    def count(self) -> int:
        return int(self._value("SELECT count(*) FROM replies"))

    def clear(self) -> None:
        self._change("DELETE FROM replies")


@dataclass(frozen=True)
class CachingClient:
    """A Client that asks `client` only for what `replies` lacks."""

    client: Client
    replies: Replies

    def complete(self, request: Request) -> Reply:
        if (reply := self.replies.get(request)) is None:
            reply = self.client.complete(request)
            self.replies.put(request, reply)
        return reply

    async def acomplete(self, request: Request) -> Reply:
        if (reply := self.replies.get(request)) is None:
            reply = await self.client.acomplete(request)
            await asyncio.to_thread(self.replies.put, request, reply)
        return reply

    def stream(self, request: Request) -> Iterator[str | Reply]:
        if reply := self.replies.get(request):
            yield from (reply.text, reply)
            return
        for piece in self.client.stream(request):
            if isinstance(piece, Reply):
                self.replies.put(request, piece)
            yield piece

    def embed(self, endpoint: Endpoint, texts: Sequence[str]) -> list[list[float]]:
        return self.client.embed(endpoint, texts)


def _digest(request: Request) -> str:
    # Unset fields are left out, so that a field added in a later release keeps the cache valid.
    fields = {key: value for key, value in vars(request).items() if value is not None}
    fields["endpoint"] = request.endpoint.model_dump(exclude_none=True)
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()
