"""From what waits on the shelf to whole conversations."""

from collections.abc import Iterator
from dataclasses import dataclass

from compactlab.engine.conversation import Conversation
from compactlab.formats.calls import Sequel
from compactlab.formats.draft import Draft
from compactlab.formats.readers import openai_chat
from compactlab.formats.shelf import Shelf
from compactlab.formats.timestamps import Clock

_PLAIN = openai_chat.FORMAT.name


@dataclass(frozen=True)
class Collected:
    """One file's conversations, which are put together as they are asked for."""

    shelf: Shelf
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
        items = self.shelf.get(place)
        opening = next(items)
        if isinstance(opening, Conversation | Sequel):
            conversation = opening.whole(self.shelf) if isinstance(opening, Sequel) else opening
            self.clock.settle(conversation.messages)
            return conversation
        draft = Draft(_PLAIN, opening)
        for row, position, source in items:
            draft.add(row, position)
            draft.source = source if draft.source == _PLAIN else draft.source
        self.clock.settle(draft.messages)
        draft.put_in_order()
        return draft.finish()
