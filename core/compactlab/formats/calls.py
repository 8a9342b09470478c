"""A log of calls repeats a conversation's history in every request. This keeps each conversation once."""

import hashlib
from dataclasses import replace

from compactlab.engine.conversation import Conversation
from compactlab.formats.draft import Draft
from compactlab.models.calls import ChatMessage

_PROVENANCE = ("model", "timestamp")


class CallLog:
    """Adds calls to `found`, and leaves None where a longer call has taken the place of one."""

    def __init__(self, found: list[Conversation | Draft | None]) -> None:
        self._found = found
        self._latest: dict[bytes, int] = {}
        self._continued: set[bytes] = set()
        self._responses: dict[str, tuple[Conversation, int]] = {}

    def add(self, call: Conversation, session: str, response_id: str, previous_id: str) -> None:
        if previous_id:
            self._follow(call, response_id, previous_id)
            return
        digest = hashlib.blake2b(session.encode(), digest_size=12)
        *earlier, whole = [_extend(digest, message) for message in call.messages]
        if whole in self._continued or whole in self._latest:
            return
        for prefix in earlier:
            if (index := self._latest.pop(prefix, None)) is not None:
                shorter, self._found[index] = self._found[index], None
                # Only the call that made a reply says which model wrote it, and when.
                for message, known in zip(call.messages, shorter.messages if shorter else [], strict=False):
                    message.update({key: known[key] for key in _PROVENANCE if key in known})
        self._continued.update(earlier)
        self._latest[whole] = len(self._found)
        self._keep(call, response_id)

    def _follow(self, call: Conversation, response_id: str, previous_id: str) -> None:
        """The Responses API can name the last response in place of sending the history."""
        if previous_id not in self._responses:
            note = f"At the start: earlier turns are stored at OpenAI as {previous_id} and are not in this log."
            self._keep(replace(call, notes=(note, *call.notes)), response_id)
            return
        earlier, index = self._responses[previous_id]
        self._found[index] = None
        repeats_rules = call.messages[0]["role"] == "system" and call.messages[0] == earlier.messages[0]
        messages = earlier.messages + call.messages[repeats_rules:]
        self._keep(replace(call, messages=messages, notes=earlier.notes + call.notes), response_id)

    def _keep(self, call: Conversation, response_id: str) -> None:
        if response_id.startswith("resp"):
            self._responses[response_id] = call, len(self._found)
        self._found.append(call)


def _extend(digest: hashlib.blake2b, message: ChatMessage) -> bytes:
    calls = [call["function"]["name"] for call in message.get("tool_calls", ())]
    digest.update(f"{message['role']}\0{message['content']}\0{calls}\0".encode())
    return digest.digest()
