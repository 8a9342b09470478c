"""Models' replies by the whole request, so that nothing is paid for twice."""

import hashlib
import json
from dataclasses import asdict

from compactlab.models.calls import Reply, Request, Usage
from compactlab.store.packing import now, pack
from compactlab.store.table import Table


class Replies(Table):
    def get(self, request: Request) -> Reply | None:
        fields = self._value("SELECT reply FROM replies WHERE request = ?", _digest(request))
        if fields is None:
            return None
        return Reply(**fields | {"usage": fields["usage"] and Usage(**fields["usage"])})

    def put(self, request: Request, reply: Reply, digest: str = "") -> None:
        """Keeps only a finished answer. An empty, cut-off or refused one may go better the next time.

        `digest` is that of the conversation that the request was about. The reply is deleted with it.
        """
        if reply.finish == "stop" and reply.text.strip():
            with self._write():
                key = _digest(request)
                self._change("REPLACE INTO replies VALUES (?, ?, ?)", key, pack(asdict(reply)), now())
                if digest:
                    self._change("REPLACE INTO reply_origins VALUES (?, ?)", key, digest)

    def forget(self, request: Request) -> None:
        """For a reply that turned out to be of no use."""
        self._change("DELETE FROM replies WHERE request = ?", _digest(request))

    def count(self) -> int:
        return int(self._value("SELECT count(*) FROM replies"))

    def clear(self) -> None:
        self._change("DELETE FROM replies")


def _digest(request: Request) -> str:
    # Unset fields are left out, so that a field added in a later release keeps the cache valid.
    fields = {key: value for key, value in vars(request).items() if value is not None}
    fields["endpoint"] = request.endpoint.model_dump(exclude_none=True)
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()
