"""The live meter: how much of the history budget the chat takes now."""

import streamlit as st

from compactlab.palette import Thing, badge, fill
from compactlab.text import escape, shorten
from compactlab.ui.chat.chat import Chat
from compactlab.ui.chat.preview import Preview


def meter(chat: Chat, preview: Preview) -> None:
    tokens, budget = preview.tokens, preview.budget
    limit, used = budget.history, tokens.history
    if chat.policy.mode == "full":
        limit, used = budget.window or 0, tokens.total
    parts: dict[Thing, int] = {
        "system": used - tokens.history,
        "summary": tokens.summary,
        "recalled": tokens.recalled,
        "recent": tokens.recent,
        "question": tokens.question,
    }
    sizes: dict[Thing, int] = {**parts, "headroom": limit - used}
    bar = "".join(
        f'<span style="flex:{size};background:{fill(thing)}"></span>' for thing, size in sizes.items() if size > 0
    )
    if used > limit > 0:
        bar += f'<i style="width:{1 - limit / used:.1%};--c:{fill("outdated")}"></i>'
    chips = "".join(badge(f"{thing} {size:,}", thing) for thing, size in parts.items() if size > 0)
    about = "" if tokens.exact or not used else "≈ "
    if not limit and chat.policy.mode == "full":
        figure, words = used, "tokens, with no budget"
    else:
        figure, words = abs(limit - used), f"tokens {'left of' if used <= limit else 'over'} {limit:,}"
    note = preview.problem or ("The next turn compacts." if preview.due else "")
    st.html(
        f'<div class="cl-chat-meter"><div><b>{about}{figure:,}</b> <span class="cl-muted">{words}</span></div>'
        f'<div class="cl-chat-bar">{bar}</div>'
        f'<div class="cl-chat-chips">{chips}</div>{f"<div>{escape(note)}</div>" if note else ""}'
        f'<small class="cl-muted">{"<br>".join(map(escape, _settings(chat, preview)))}</small></div>'
    )


def _settings(chat: Chat, preview: Preview) -> list[str]:
    policy, tokens = chat.policy, preview.tokens
    lines = [
        f"The mode is {policy.mode}. Tokens are {'counted' if tokens.exact else 'estimated'} with {tokens.tokenizer}."
    ]
    if policy.summarizes:
        writer = chat.model if policy.summarizer == "current" else policy.summarizer
        lines.append(f"Summaries are written by {shorten(getattr(writer, 'model', 'the built-in summarizer'))}.")
    return lines
