"""A conversation on the screen: one st.html for a page of messages, so its length does not slow a rerun."""

import json
from collections.abc import Callable, Sequence
from contextlib import nullcontext

import streamlit as st

from compactlab.engine.display import Mark, cut_line, message_html
from compactlab.engine.tokens import Meter
from compactlab.models.calls import ChatMessage
from compactlab.text import token_count

__all__ = ["Mark", "transcript"]

PAGE_SIZE = 100

# The element may not be drawn yet, and heights are estimates until it is in view, so this takes a few frames.
_SCROLL = """<script>{ let frames = 20; const step = () => {
  const target = document.getElementById(%s), box = target?.parentElement;
  if (box) box.scrollTop += target.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 3;
  if (--frames) requestAnimationFrame(step);
}; step(); }</script>"""


def transcript(
    messages: Sequence[ChatMessage],
    *,
    key: str,
    meter: Meter,
    mark: Callable[[int], Mark | None] | None = None,
    cut: int | None = None,
    cut_label: str = "cut",
    focus: int | None = None,
    show: int | None = None,
    height: int | str | None = 620,
    whole_from: int | None = None,
    page_size: int = PAGE_SIZE,
    from_end: bool = False,
) -> None:
    """`mark` takes a message's index, and is asked only about the page that is shown.

    The cut line is drawn above the message at index `cut`. The view goes to `focus`, which is outlined, or else to
    `show`, or else to the cut. `height` is the most pixels, or a CSS length. Message n has the anchor `#{key}-{n}`.
    Long messages are folded, except from the index `whole_from` on.
    With `from_end`, as in a chat, the last page is the full one and the pager stands above it.
    """
    target = next((max(0, min(index, len(messages) - 1)) for index in (focus, show, cut) if index is not None), None)
    pager, body = st.container() if from_end else nullcontext(), st.container()
    with pager:
        indexes = _page(len(messages), key, target, page_size, -len(messages) % page_size if from_end else 0)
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
    limit = f"{height}px" if isinstance(height, int) else height or "none"
    html = f'<div class="cl-transcript" tabindex="0" style="max-height:{limit}">{"".join(parts)}</div>'
    body.html(html)
    if target is not None and target in indexes:
        # A separate element, so that scripts stay off in the one that holds users' text.
        # A redrawn transcript starts at its top, so the hash makes the script run again.
        anchor = json.dumps(f"{key}-{target + 1}").replace("<", r"\u003c")
        body.html(f'<i class="cl-script" data-for="{hash(html)}"></i>{_SCROLL % anchor}', unsafe_allow_javascript=True)


def _page(length: int, key: str, target: int | None, size: int, short: int) -> range:
    """The first page is `short` of a full one."""
    pages = -(-length // size)
    if pages <= 1:
        return range(length)
    # A new target makes a new widget, which opens on the target's page.
    first = ((target or 0) + short) // size + 1
    with st.container(horizontal=True, vertical_alignment="center"):
        page = st.pagination(pages, default=first, width="stretch", key=f"{key}-page-{pages}-{target}")
        shown = range(max((page - 1) * size - short, 0), min(page * size - short, length))
        st.caption(f"{shown.start + 1:,}–{shown.stop:,} of {length:,}", width="content")
    return shown
