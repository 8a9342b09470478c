"""A caller's whole history, divided into turns and steps. Messages are read only when they are needed."""

import hashlib
import marshal
from collections.abc import Callable, Hashable, Iterator, Sequence
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from compactlab.caching import Recent
from compactlab.engine.history.messages import ROLES, Message, read_message
from compactlab.errors import InputError
from compactlab.models.calls import ChatMessage

if TYPE_CHECKING:
    from _hashlib import HASH as Hash

_DIGEST_BATCH = 64
# Later versions write equal values differently, depending on which of them are the same object.
_PLAIN_MARSHAL = 2


class Digests(Recent[Hashable, "Hash"]):
    """The running digests of the histories that a Compactor has seen. It holds none of their text."""

    def __init__(self) -> None:
        super().__init__(4_000_000, lambda key, digest: 400)


class History:
    """The messages after the system prompt. A position counts those; an index counts the caller's list.

    A *turn* starts at a user's message. A *step* is an assistant's calls with all their results. A *block* is a step
    or any other single message, and no cut ever falls inside one.
    """

    def __init__(
        self,
        messages: Sequence[ChatMessage],
        clean: Callable[[str], str] | None = None,
        prefill: bool = False,
        known: Digests | None = None,
    ) -> None:
        """`clean` rewrites the text of finished turns. With `prefill`, a last reply is one that the model goes on."""
        roles = _roles(messages)
        self.lead = next((index for index, role in enumerate(roles) if role != "system"), len(roles))
        """How many messages the system prompt takes."""
        self.roles = roles[self.lead :] if self.lead else roles
        self.has = set(self.roles)
        """The roles that occur."""
        self.indices = range(self.lead, len(roles))
        self._raw = messages
        self._read: list[Message | None] = [None] * len(self.roles)
        self._known = Digests() if known is None else known
        self._running = [hashlib.sha256()]
        """The digest after each whole batch so far."""
        self._clean = None
        self.asked, self.newest = self._find_input(prefill)
        """The input: the user's latest messages, and the newest step or prefill. Either may be empty."""
        if clean:
            self._clean, self._read = clean, [None] * len(self.roles)

    def __len__(self) -> int:
        return len(self.roles)

    def __getitem__(self, position: int) -> Message:
        message = self._read[position]
        if message is None:
            message = self._read_at(self.lead + position)
            cleaning = self._clean and position < self.pending and message.role != "system"
            if self._clean and cleaning and (text := self._clean(message.text)) != message.text:
                message = with_text(message, text)
            self._read[position] = message
        return message

    @property
    def pending(self) -> int:
        """Where the turn in progress starts; the length when there is none."""
        return self.asked.start

    @property
    def system_prompt(self) -> list[Message]:
        return list(map(self._read_at, range(self.lead)))

    @property
    def past_stop(self) -> int:
        """The latest place for a cut."""
        return self.newest.start if self.newest.start > self.asked.stop else self.pending

    @property
    def question(self) -> str:
        return "\n".join(self[position].text for position in self.asked if self.roles[position] == "user")

    def number(self, position: int) -> int:
        """What people and the model call a message: its place in the caller's list, from 1."""
        return self.lead + position + 1

    def between(self, start: int, stop: int) -> list[Message]:
        return [message or self[position] for position, message in enumerate(self._read[start:stop], start)]

    def block_before(self, stop: int) -> int:
        """Where the block that ends at `stop` starts."""
        start = stop - 1
        if self.roles[start] != "tool":
            return start
        while start > 0 and self.roles[start] == "tool":
            start -= 1
        return start if self.roles[start] == "tool" or self[start].calls else start + 1

    def blocks_back(self, start: int, stop: int) -> Iterator[range]:
        while stop > start:
            block = range(self.block_before(stop), stop)
            yield block
            stop = block.start

    def turn_before(self, stop: int) -> int:
        """Where the turn that ends at `stop` starts. The first message starts one too."""
        position = stop - 1
        while position > 0 and self.roles[position] != "user":
            position -= 1
        return max(position, 0)

    def turn_from(self, position: int) -> int:
        """The first start of a turn at or after a position, the pending turn's at the latest."""
        if position <= 0:
            return 0
        while position < self.pending and self.roles[position] != "user":
            position += 1
        return min(position, self.pending)

    def digest(self, stop: int) -> str:
        """A fingerprint of what the first `stop` messages say. Stored states hold it, so it may never change."""
        while len(self._running) <= stop // _DIGEST_BATCH:
            start, before = (len(self._running) - 1) * _DIGEST_BATCH, self._running[-1]
            batch = range(start, start + _DIGEST_BATCH)
            if (key := self._key(batch, before)) is None:
                self._running.append(self._digested(batch, before))
            else:
                self._running.append(self._known.find(key) or self._known.put(key, self._digested(batch, before)))
        rest = range(stop - stop % _DIGEST_BATCH, stop)
        return self._digested(rest, self._running[stop // _DIGEST_BATCH]).hexdigest()[:32]

    def milestones(self, stop: int) -> list[tuple[int, bytes]]:
        """Some lengths up to `stop`, each with a fingerprint of that many messages."""
        self.digest(stop)
        return [(at * _DIGEST_BATCH, self._running[at].digest()) for at in range(stop // _DIGEST_BATCH + 1)]

    def _key(self, batch: range, before: "Hash") -> Hashable:
        """Under this a batch is recognized in later calls, many times faster than it is read. None if it cannot be."""
        try:
            packed = marshal.dumps(list(self._raw[self.lead + batch.start : self.lead + batch.stop]), _PLAIN_MARSHAL)
        except ValueError:
            return None
        cleaned = min(max(self.pending, batch.start), batch.stop) if self._clean else None
        return before.digest(), len(packed), hash(packed), cleaned

    def _digested(self, batch: range, before: "Hash") -> "Hash":
        digest, fields = before.copy(), [""] if batch.start and batch else []
        for role, text, name, timestamp, calls, attached, _ in self.between(batch.start, batch.stop):
            fields += (role, str(len(text)), text, name, timestamp)
            if calls or attached:
                fields += (*(call.name + call.arguments for call in calls), ascii(_unmarked(attached)))
        digest.update("\0".join(fields).encode())
        return digest

    def _read_at(self, index: int) -> Message:
        try:
            return read_message(self._raw[index])
        except (ValueError, TypeError, OverflowError, OSError) as error:
            raise InputError(f"Message {index + 1} cannot be read: {error}.") from None

    def _find_input(self, prefill: bool) -> tuple[range, range]:
        end = len(self)
        said = (at for at in range(end - 1, -1, -1) if self.roles[at] != "system" and not self[at].is_empty)
        last, nothing = next(said, None), range(end, end)
        if last is None:
            return nothing, nothing
        if self.roles[last] == "assistant" and not self[last].calls:
            marked = self[last].raw.get("prefix") or self[last].raw.get("partial")
            if not (marked or (prefill and last and self.roles[last - 1] == "user")):
                return nothing, nothing
        newest = nothing if self.roles[last] == "user" else range(self.block_before(last + 1), end)
        asking = next((at for at in range(last, -1, -1) if self.roles[at] == "user" and not self[at].is_empty), None)
        if asking is None:
            return range(0), newest
        start = asking
        while start and self.roles[start - 1] in ("user", "system"):
            start -= 1
        if not newest and start and self.roles[start - 1] == "tool":
            # The user spoke before the model could read the last results.
            start = self.block_before(start)
        return range(start, asking + 1 if newest else end), newest


def with_text(message: Message, text: str) -> Message:
    """The message as it was given, with other text."""
    content = [{"type": "text", "text": text}, *message.attachments] if message.attachments else text
    return message._replace(text=text, raw={**message.raw, "content": content})


def _unmarked(parts: tuple[dict[str, Any], ...]) -> tuple[dict[str, Any], ...]:
    """Clients move their cache marks from turn to turn."""
    return tuple({key: value for key, value in part.items() if key != "cache_control"} for part in parts)


def _roles(messages: Sequence[ChatMessage]) -> list[str]:
    if not isinstance(messages, list | tuple):
        raise InputError(f"messages must be a list of OpenAI chat dicts, not {type(messages).__name__}.")
    try:
        return list(map(ROLES.__getitem__, map(itemgetter("role"), messages)))
    except (KeyError, TypeError):
        number = next(
            number
            for number, message in enumerate(messages, 1)
            if not isinstance(message, dict) or str(message.get("role")) not in ROLES
        )
        raise InputError(f"Message {number} must be a dict whose role is system, user, assistant or tool.") from None
