"""A chat's messages, a page at a time, counted back from the newest."""

from collections.abc import Sequence

import streamlit as st

from compactlab.display.messages import Mark, cut_line
from compactlab.engine.context import Fate
from compactlab.text import token_count
from compactlab.ui.chat.chat import Chat
from compactlab.ui.chat.log import early_end
from compactlab.ui.chat.markdown import chat_card
from compactlab.ui.shared.live import cards

MARKS: dict[Fate, Mark] = {
    "summarized": Mark("summarized", "summary", faded=True),
    "recalled": Mark("recalled", "recalled"),
    "condensed": Mark("condensed", "tools"),
    "dropped": Mark("left out", "lost", faded=True),
}
_PAGE_SIZE = 100
_PLACE = "chat-place"


def message_list(chat: Chat, fates: Sequence[Fate]) -> None:
    """`fates` says what the next request does with each message."""
    key, length, meter = f"chat-{chat.id}", len(chat.messages), chat.meter
    # The reader's own choice of page holds until the chat changes.
    chosen_in, chosen = st.session_state.get(_PLACE, (None, 0))
    place = max(min(chosen, length - 1), 0) if chosen_in == (chat.id, length) else length - 1
    stop = length - (length - 1 - place) // _PAGE_SIZE * _PAGE_SIZE
    page = range(max(stop - _PAGE_SIZE, 0), stop)
    last_summarized = max((at for at, fate in enumerate(fates) if fate in ("summarized", "recalled")), default=None)
    parts = []
    for at in page:
        message, mark = chat.messages[at], _mark(chat, at, fates[at])
        tokens = token_count(meter.message(message), meter.exact)
        parts.append(
            chat_card(
                message, number=at + 1, anchor=f"{key}-{at + 1}", tokens=tokens, mark=mark, whole=at == length - 1
            )
        )
        if at == last_summarized:
            parts.append(cut_line("the summary stands for everything above"))

    def go(number: int) -> None:
        st.session_state[_PLACE] = (chat.id, length), number - 1

    cards(
        parts,
        key=f"{key}-cards",
        heading="",
        height="none",
        show=f"{key}-{place + 1}",
        page=page,
        length=length,
        on_go=go,
    )


def _mark(chat: Chat, index: int, fate: Fate) -> Mark | None:
    mark = MARKS.get(fate)
    if chat.messages[index]["role"] == "assistant" and (ending := early_end(chat, index)):
        return Mark(f"{ending}, {mark.label}", "outdated", mark.faded) if mark else Mark(ending, "outdated")
    return mark
