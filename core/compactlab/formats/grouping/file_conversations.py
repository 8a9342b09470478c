"""From what waits in the storage to whole conversations."""

from collections.abc import Iterator
from dataclasses import dataclass

from compactlab.engine.conversation import Conversation
from compactlab.formats.grouping.call_log import Sequel
from compactlab.formats.grouping.conversation_builder import ConversationBuilder
from compactlab.formats.grouping.temporary_storage import TemporaryStorage
from compactlab.formats.messages.timestamps import Clock
from compactlab.formats.readers import openai_chat

_PLAIN = openai_chat.FORMAT.name


@dataclass(frozen=True)
class FileConversations:
    """One file's conversations, which are put together as they are asked for."""

    storage: TemporaryStorage
    places: range
    superseded: set[int]
    clock: Clock

    def __len__(self) -> int:
        """At most this many, since some may prove empty."""
        return len(self.places) - len(self.superseded)

    def __iter__(self) -> Iterator[Conversation]:
        found = (self._conversation(place) for place in self.places if place not in self.superseded)
        return (conversation for conversation in found if conversation.messages)

    def _conversation(self, place: int) -> Conversation:
        items = self.storage.get(place)
        opening = next(items)
        if isinstance(opening, Conversation | Sequel):
            conversation = opening.whole(self.storage) if isinstance(opening, Sequel) else opening
            self.clock.settle(conversation.messages)
            return conversation
        builder = ConversationBuilder(_PLAIN, opening)
        for row, position, source in items:
            builder.add(row, position)
            builder.source = source if builder.source == _PLAIN else builder.source
        self.clock.settle(builder.messages)
        builder.put_in_order()
        return builder.finish()
