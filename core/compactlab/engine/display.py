"""One message as escaped HTML. The classes are in style.css."""

import json
from dataclasses import dataclass

from compactlab.engine.messages import Call, read_message
from compactlab.models.calls import ChatMessage
from compactlab.palette import COLORS, Thing, badge
from compactlab.text import escape, shorten

_OPEN_CHARACTERS = 1_500
_MAX_CHARACTERS = 50_000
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
    anchor: str,
    tokens: str = "",
    mark: Mark | None = None,
    focus: bool = False,
    whole: bool = False,
) -> str:
    """A long text is folded, unless `whole`."""
    read = read_message(message)
    # An image is named and never loaded: its URL is the user's text too.
    role, text = read.role, read._replace(calls=()).full_text
    flags = {f"cl-{role}": role in _ROLES, "cl-marked": mark, "cl-faded": mark and mark.faded, "cl-focus": focus}
    classes = " ".join(name for name, on in flags.items() if on)
    style = f' style="--c:{COLORS[mark.thing]}"' if mark else ""
    when = read.timestamp[:16].replace("T", " ")
    details = [shorten(str(detail)) for detail in (f"#{number}", read.name, message.get("model"), when) if detail]
    return (
        f'<div class="cl-message {classes}" id="{escape(anchor)}"{style}><div class="cl-head">'
        f'<b>{escape(_ROLES.get(role, role))}</b><span class="cl-muted">{escape(" · ".join(details))}</span>'
        f"{badge(mark.label, mark.thing) if mark and mark.label else ''}"
        f'<span class="cl-muted cl-tokens">{escape(tokens)}</span></div>'
        f"{_block('cl-text', text, whole)}"
        f"{''.join(_block('cl-call', _call(call)) for call in read.calls)}</div>"
    )


def _block(css_class: str, text: str, whole: bool = False) -> str:
    if len(text) <= (_MAX_CHARACTERS if whole else _OPEN_CHARACTERS):
        return f'<div class="{css_class}">{escape(text)}</div>' if text else ""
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
