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

    def put(self, request: Request, reply: Reply) -> None:
        """Keeps only a finished answer. An empty, cut-off or refused one may go better the next time."""
        if reply.finish == "stop" and reply.text.strip():
            self._change("REPLACE INTO replies VALUES (?, ?, ?)", _digest(request), pack(asdict(reply)), now())

    def count(self) -> int:
        return int(self._value("SELECT count(*) FROM replies"))

    def clear(self) -> None:
        self._change("DELETE FROM replies")


def _digest(request: Request) -> str:
    # Unset fields are left out, so that a field added in a later release keeps the cache valid.
    fields = {key: value for key, value in vars(request).items() if value is not None}
    fields["endpoint"] = request.endpoint.model_dump(exclude_none=True)
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()
