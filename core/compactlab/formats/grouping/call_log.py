"""A log of calls repeats a conversation's history in every request. This keeps each conversation once."""

import hashlib
from dataclasses import replace
from typing import NamedTuple

from compactlab.engine.conversation import Conversation
from compactlab.formats.grouping.temporary_storage import TemporaryStorage
from compactlab.models.calls import ChatMessage

_PROVENANCE = ("model", "timestamp")


class Sequel(NamedTuple):
    """The Responses API can name the last response in place of sending the history."""

    call: Conversation
    previous: int
    """The place of the call that it names."""

    def whole(self, storage: TemporaryStorage) -> Conversation:
        calls, earlier = [self.call], next(storage.get(self.previous))
        while isinstance(earlier, Sequel):
            calls.append(earlier.call)
            earlier = next(storage.get(earlier.previous))
        messages, notes = list(earlier.messages), list(earlier.notes)
        for call in reversed(calls):
            repeats_rules = call.messages[0]["role"] == "system" and call.messages[0] == messages[0]
            messages += call.messages[repeats_rules:]
            notes += call.notes
        return replace(self.call, messages=messages, notes=tuple(notes))


class CallLog:
    def __init__(self, storage: TemporaryStorage) -> None:
        self.superseded: set[int] = set()
        """The places of the calls that a later one continues."""
        self._storage = storage
        self._latest: dict[bytes, int] = {}
        self._continued: set[bytes] = set()
        self._responses: dict[str, int] = {}

    def add(self, call: Conversation, session: str, response_id: str, previous_id: str) -> None:
        if previous_id in self._responses:
            self.superseded.add(self._responses[previous_id])
            self._keep(Sequel(call, self._responses[previous_id]), response_id)
        elif previous_id:
            note = f"At the start: earlier turns are stored at OpenAI as {previous_id} and are not in this log."
            self._keep(replace(call, notes=(note, *call.notes)), response_id)
        else:
            self._add_history(call, session, response_id)

    def _add_history(self, call: Conversation, session: str, response_id: str) -> None:
        digest = hashlib.blake2b(session.encode(), digest_size=12)
        *earlier, whole = [_extend(digest, message) for message in call.messages]
        if whole in self._continued or whole in self._latest:
            return
        for prefix in earlier:
            if (place := self._latest.pop(prefix, None)) is not None:
                self.superseded.add(place)
                # Only the call that made a reply says which model wrote it, and when.
                for message, known in zip(call.messages, next(self._storage.get(place)).messages, strict=False):
                    message.update({key: known[key] for key in _PROVENANCE if key in known})
        self._continued.update(earlier)
        self._latest[whole] = self._keep(call, response_id)

    def _keep(self, call: Conversation | Sequel, response_id: str) -> int:
        place = self._storage.put(call)
        if response_id.startswith("resp"):
            self._responses[response_id] = place
        return place


def _extend(digest: hashlib.blake2b, message: ChatMessage) -> bytes:
    calls = [call["function"]["name"] for call in message.get("tool_calls", ())]
    digest.update(f"{message['role']}\0{message['content']}\0{calls}\0".encode())
    return digest.digest()
