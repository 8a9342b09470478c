"""A conversation on the screen, a page of messages at a time, so that its length does not slow a rerun."""

from collections.abc import Callable, Sequence

import streamlit as st

from compactlab.display.messages import Mark, cut_line, message_html
from compactlab.engine.tokens import Meter
from compactlab.models.calls import ChatMessage
from compactlab.text import token_count
from compactlab.ui.shared.live import cards

__all__ = ["Mark", "transcript"]

PAGE_SIZE = 100


def transcript(
    messages: Sequence[ChatMessage],
    *,
    key: str,
    meter: Meter,
    heading: str = "",
    mark: Callable[[int], Mark | None] | None = None,
    cut: int | None = None,
    cut_label: str = "cut",
    focus: int | None = None,
    show: int | None = None,
    height: int | str | None = 620,
    whole_from: int | None = None,
    page_size: int = PAGE_SIZE,
) -> None:
    """`heading` is HTML. `mark` takes a message's index, and is asked only about the page that is shown.

    The cut line is drawn above the message at index `cut`. The view goes to `focus`, which is outlined, or else to
    `show`, or else to the cut. `height` is the most pixels, or a CSS length. Message n has the anchor `#{key}-{n}`.
    Long messages are folded, except from the index `whole_from` on.
    """
    target = next((index for index in (focus, show, cut) if index is not None), None)
    # The reader's own choice of place holds until the target or the length changes.
    chosen_under, chosen = st.session_state.get(f"{key}-place", (None, None))
    if chosen_under != (target, len(messages)):
        chosen = None
        st.session_state.pop(f"{key}-place", None)
    place = max(0, min((target or 0) if chosen is None else chosen, len(messages) - 1))
    # Pages are laid out from the target, so that what leads up to it is on its page.
    edge = max((target or 0) - page_size // 4, 0)
    start = max(place - (place - edge) % page_size, 0) if len(messages) > page_size else 0
    indexes = range(start, min(start + page_size, len(messages)))
    parts = []
    for index in indexes:
        if index == cut:
            parts.append(cut_line(cut_label))
        parts.append(
            message_html(
                messages[index],
                number=index + 1,
                anchor=f"{key}-{index + 1}",
                tokens=token_count(meter.message(messages[index]), meter.exact),
                mark=mark(index) if mark else None,
                focus=index == focus,
                whole=whole_from is not None and index >= whole_from,
            )
        )
    if cut == indexes.stop:
        parts.append(cut_line(cut_label))

    def go(number: int) -> None:
        st.session_state[f"{key}-place"] = (target, len(messages)), number - 1

    cards(
        parts,
        key=f"{key}-cards",
        heading=heading,
        height=f"{height}px" if isinstance(height, int) else height or "none",
        show=f"{key}-{place + 1}",
        page=indexes,
        length=len(messages),
        on_go=go,
    )
