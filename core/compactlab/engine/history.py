"""A caller's whole history, divided into turns. Messages are read only when a mode needs them."""

import hashlib
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from operator import itemgetter

from compactlab.engine.messages import Message, is_plain, read_message
from compactlab.errors import InputError
from compactlab.models.calls import ChatMessage

_SYSTEM_ROLES = frozenset({"system", "developer"})
_ROLES = _SYSTEM_ROLES | {"user", "assistant", "tool", "function"}


class History:
    """A position counts the messages that are not system messages; an index counts the caller's list."""

    def __init__(self, messages: Sequence[ChatMessage], clean: Callable[[str], str] | None = None) -> None:
        """`clean` rewrites the text of every message before the pending turn."""
        roles, later_roles = _roles(messages)
        self.has_tool_results = "tool" in later_roles or roles[:1] == ["tool"]
        self._raw = list(messages)
        self._clean = clean
        self.system_indices: list[int] = []
        self.indices: Sequence[int] = range(len(roles))
        if not _SYSTEM_ROLES.isdisjoint(later_roles):
            self.system_indices = [index for index, role in enumerate(roles) if role in _SYSTEM_ROLES]
            self.indices = [index for index, role in enumerate(roles) if role not in _SYSTEM_ROLES]
            roles = [roles[index] for index in self.indices]
        elif roles and roles[0] in _SYSTEM_ROLES:
            self.system_indices, self.indices, roles = [0], range(1, len(roles)), roles[1:]
        self.roles = roles
        self._read: list[Message | None] = [None] * len(roles)
        self._digests: dict[int, str] = {}
        self._keys: dict[int, Hashable] = {}
        # Where the pending turn starts; the length when there is none.
        self.pending = self._find_pending()

    def __len__(self) -> int:
        return len(self.roles)

    def __getitem__(self, position: int) -> Message:
        message = self._read[position]
        if message is None:
            message = self._read_at(self.indices[position])
            if self._clean and position < self.pending:
                message = message._replace(text=self._clean(message.text))
            self._read[position] = message
        return message

    def between(self, start: int, stop: int) -> list[Message]:
        return [message or self[position] for position, message in enumerate(self._read[start:stop], start)]

    def plain_round(self, stop: int) -> list[ChatMessage] | None:
        """The turn that ends at `stop`, if it is only a user's text and the reply. Such a turn needs no reading."""
        if stop < 2 or self._clean or self.roles[stop - 2] != "user" or self.roles[stop - 1] != "assistant":
            return None
        asked, reply = self._raw[self.indices[stop - 2]], self._raw[self.indices[stop - 1]]
        return [{**asked}, {**reply}] if is_plain(asked) and is_plain(reply) else None

    @cached_property
    def system_messages(self) -> list[Message]:
        return [message for message in map(self._read_at, self.system_indices) if message.text.strip()]

    def turn_before(self, stop: int) -> int:
        """Where the turn that ends at `stop` starts. Each user message starts one, and so does the first message."""
        position = stop - 1
        while position > 0 and self.roles[position] != "user":
            position -= 1
        return position

    def turn_from(self, position: int) -> int:
        """The first start of a turn at or after a position, the pending turn's at the latest."""
        if position <= 0:
            return 0
        while position < self.pending and self.roles[position] != "user":
            position += 1
        return min(position, self.pending)

    def digest(self, stop: int) -> str:
        """A fingerprint of what the first `stop` messages say."""
        if stop not in self._digests:
            fields: list[str] = []
            for role, text, name, timestamp, calls, attachments, _ in self.between(0, stop):
                fields += (role, str(len(text)), text, name, timestamp)
                if calls or attachments:
                    fields += (*(call.name + call.arguments for call in calls), ascii(attachments))
            self._digests[stop] = hashlib.sha256("\0".join(fields).encode()).hexdigest()[:32]
        return self._digests[stop]

    def key(self, stop: int) -> Hashable:
        """For caches. The digest leaves out the ids that pair each tool call with its result."""
        if stop not in self._keys:
            traffic = [message for message in self.between(0, stop) if message.calls or message.role == "tool"]
            ids = ((str(m.raw.get("tool_call_id")), *(call.id for call in m.calls)) for m in traffic)
            self._keys[stop] = self.digest(stop), hash(tuple(ids))
        return self._keys[stop]

    def _read_at(self, index: int) -> Message:
        try:
            return read_message(self._raw[index])
        except (ValueError, TypeError, OverflowError, OSError) as error:
            raise InputError(f"Message {index + 1} cannot be read: {error}.") from None

    def _find_pending(self) -> int:
        ends_on_text = True
        for position in range(len(self) - 1, -1, -1):
            message = self._read_at(self.indices[position])
            said = message.text.strip() or message.attachments
            if message.role == "tool" or message.calls:
                ends_on_text = False
            elif said and message.role == "user":
                return position
            elif said and ends_on_text:
                return len(self)
        return len(self) if ends_on_text else 0


def _roles(messages: Sequence[ChatMessage]) -> tuple[list[str], set[str]]:
    """Each message's role, and those that come after the first message."""
    if not isinstance(messages, list | tuple):
        raise InputError(f"messages must be a list of OpenAI chat dicts, not {type(messages).__name__}.")
    try:
        roles = list(map(itemgetter("role"), messages))
        if _ROLES.issuperset(later := set(roles[1:])) and _ROLES.issuperset(roles[:1]):
            return roles, later
    except (KeyError, TypeError):
        pass
    number = next(
        number
        for number, message in enumerate(messages, 1)
        if not isinstance(message, dict) or str(message.get("role")) not in _ROLES
    )
    raise InputError(f"Message {number} must be a dict whose role is system, user, assistant or tool.")
