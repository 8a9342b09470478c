"""Messages as escaped HTML, for the app and for notebooks. The classes are in messages.css."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from compactlab.engine.history import Call, read_message
from compactlab.errors import InputError
from compactlab.models.calls import ChatMessage
from compactlab.palette import COLORS, Thing, badge
from compactlab.text import counted, escape, shorten

_OPEN_CHARACTERS = 1_500
_MAX_CHARACTERS = 50_000
_SOME_LINES = re.compile(r"(?s).{1,500}[^\n]*\n?")
_FIRST_SHOWN, _LAST_SHOWN = 10, 40
_ROLES = {"user": "User", "assistant": "Assistant", "tool": "Tool result", "system": "System", "developer": "System"}


@dataclass(frozen=True)
class Mark:
    """What became of a message: a badge and an edge in the thing's colour."""

    label: str
    thing: Thing
    faded: bool = False


def message_html(
    message: ChatMessage,
    *,
    number: int,
    anchor: str = "",
    tokens: str = "",
    mark: Mark | None = None,
    focus: bool = False,
    whole: bool = False,
    text_html: str | None = None,
) -> str:
    """A long text is folded, unless `whole`. `text_html`, which must be safe, stands in place of the text."""
    read = read_message(message)
    # An image is named and never loaded: its URL is the user's text too.
    role, text = read.role, read._replace(calls=()).full_text
    flags = {f"cl-{role}": role in _ROLES, "cl-marked": mark, "cl-faded": mark and mark.faded, "cl-focus": focus}
    classes = " ".join(name for name, on in flags.items() if on)
    style = f' style="--c:{COLORS[mark.thing]}"' if mark else ""
    identity = f' id="{escape(anchor)}"' if anchor else ""
    when = read.timestamp[:16].replace("T", " ")
    details = [shorten(str(detail)) for detail in (f"#{number}", read.name, message.get("model"), when) if detail]
    return (
        f'<div class="cl-message {classes}"{identity}{style}><div class="cl-head">'
        f'<b>{escape(_ROLES.get(role, role))}</b><span class="cl-muted">{escape(" · ".join(details))}</span>'
        f"{badge(mark.label, mark.thing) if mark and mark.label else ''}"
        f'<span class="cl-muted cl-tokens">{escape(tokens)}</span></div>'
        f"{_block('cl-text', text, whole) if text_html is None else text_html}"
        f"{''.join(_block('cl-call', _call(call)) for call in read.calls)}</div>"
    )


@cache
def message_style() -> str:
    return files("compactlab.display").joinpath("messages.css").read_text("utf-8")


def notebook_html(
    title: str, details: str, messages: Sequence[ChatMessage], notes: Sequence[str], tokens: Mapping[str, Any] = {}
) -> str:
    """A cell's output, with a badge for each part's tokens. A long history shows its two ends, to keep files small."""
    hidden = range(_FIRST_SHOWN, len(messages) - _LAST_SHOWN)
    shown = [*range(hidden.start), *range(hidden.stop, len(messages))] if hidden else range(len(messages))
    cards = [_card(messages[index], index + 1) for index in shown]
    if hidden:
        cards.insert(hidden.start, cut_line(f"{counted(len(hidden), 'message')} not shown", "headroom"))
    badges = "".join(badge(f"{thing} {tokens[thing]:,}", thing) for thing in COLORS if tokens.get(thing))
    lines = "".join(f'<div class="cl-muted">{escape(note)}</div>' for note in notes if note)
    return (
        f'<style>{message_style()}</style><div class="cl-cell"><header><b>{escape(shorten(title, 120))}</b>'
        f'<span class="cl-muted">{escape(details)}</span>{badges}</header>{lines}'
        f'<div class="cl-transcript" tabindex="0">{"".join(cards)}</div></div>'
    )


def cut_line(label: str, thing: Thing = "summary") -> str:
    return f'<div class="cl-cut" style="--c:{COLORS[thing]}">{badge(label, thing)}</div>'


def _card(message: ChatMessage, number: int) -> str:
    try:
        return message_html(message, number=number)
    except InputError as error:
        return cut_line(f"#{number}: {error}", "lost")


def _block(css_class: str, text: str, whole: bool = False) -> str:
    if len(text) <= _OPEN_CHARACTERS:
        return f'<div class="{css_class}">{escape(text)}</div>' if text else ""
    if whole and len(text) <= _MAX_CHARACTERS:
        # In parts, so that a page can leave those that are out of view without a layout.
        parts = (f'<div class="cl-lines">{escape(lines)}</div>' for lines in _SOME_LINES.findall(text))
        return f'<div class="{css_class}">{"".join(parts)}</div>'
    rest = text[_OPEN_CHARACTERS:_MAX_CHARACTERS]
    if len(text) > _MAX_CHARACTERS:
        rest += f"\n… and {len(text) - _MAX_CHARACTERS:,} more, which a download holds."
    return (
        f'<div class="{css_class}">{escape(text[:_OPEN_CHARACTERS])}<details>'
        f"<summary>{len(text) - _OPEN_CHARACTERS:,} more characters</summary>{escape(rest)}</details></div>"
    )


def _call(call: Call) -> str:
    arguments = call.arguments
    try:
        pairs = json.loads(arguments).items()
        arguments = ", ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in pairs)
    except (ValueError, AttributeError, RecursionError):
        pass  # Models do write arguments that are not a JSON object. They are shown as written.
    return f"→ {call.name}({arguments})"
