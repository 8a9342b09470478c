"""Reading a long history from a bookmark, so that another cut, or the next compaction, rereads only its end."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from compactlab.caching import SharedCache
from compactlab.engine.facts.changes import ChangeFollower, Changes
from compactlab.engine.facts.notes import Note, NoteReader
from compactlab.engine.history import History
from compactlab.engine.messages import Message

MAX_CACHED_NOTES = 200_000
_BOOKMARK_EVERY = 256


@dataclass(frozen=True)
class Reading:
    """How far some messages have been read. Where the reading starts from makes no difference to the result."""

    reader: NoteReader = field(default_factory=NoteReader)
    follower: ChangeFollower = field(default_factory=ChangeFollower)

    def through(self, messages: Sequence[Message]) -> "Reading":
        """`messages` begin with those that were read."""
        reader, follower = self.reader.copy(), self.follower.copy()
        reader.read(messages[reader.position :])
        follower.follow_settled(reader.notes)
        return Reading(reader, follower)

    def finished(self, messages: Sequence[Message]) -> tuple[list[Note], Changes]:
        whole = self.through(messages)
        return whole.reader.notes, whole.follower.finish(whole.reader.notes)


_bookmarks: SharedCache[Hashable, Reading] = SharedCache(MAX_CACHED_NOTES, lambda kept: len(kept.reader.notes) + 100)


def bookmark(history: History, stop: int) -> Reading:
    """The last one before `stop`. The one before that is kept too, for a cut that moves back."""

    def at(mark: int, earlier: Reading | None = None) -> Reading:
        return _bookmarks.get(history.key(mark), lambda: (earlier or Reading()).through(history.between(0, mark)))

    last = stop - stop % _BOOKMARK_EVERY
    if last <= _BOOKMARK_EVERY:
        return Reading()
    return _bookmarks.peek(history.key(last)) or at(last, at(last - _BOOKMARK_EVERY))
