"""Replies drawn as Markdown. HTML in a reply stays text, and an image is named but never loaded."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from compactlab.display.messages import message_html
from compactlab.models.calls import ChatMessage
from compactlab.text import escape, printable

_LONGEST = 50_000
_WEB_LINK = re.compile(r"(https?://|mailto:)", re.IGNORECASE)
_BOLD_IN_CHINESE = re.compile(r"\*\*([^*`\n]{0,200}[：，。！？；、）】」》”]|[（【「《“][^*`\n]{0,200})\*\*")


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_WEB_LINK.match(url))


def _bold_in_chinese(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space beside bold text that ends in punctuation, and Chinese has none: **注意：**请."""
    found = _BOLD_IN_CHINESE.match(state.src, state.pos, state.posMax)
    # An odd number of marks before it means that this one closes a run of bold.
    if found is None or state.src.count("**", 0, state.pos) % 2:
        return False
    if not silent:
        state.push("strong_open", "strong", 1)
        state.push("text", "", 0).content = found[1]
        state.push("strong_close", "strong", -1)
    state.pos = found.end()
    return True


def _image(renderer: RendererHTML, tokens: Sequence[Token], index: int, *_: Any) -> str:
    return escape(f"![{tokens[index].content}]({tokens[index].attrs['src']})")


def _link(renderer: RendererHTML, tokens: Sequence[Token], index: int, *_: Any) -> str:
    url = escape(str(tokens[index].attrs["href"]))
    return f'<a href="{url}" title="{url}" target="_blank" rel="noopener noreferrer">'


_parser = _Parser("js-default", {"html": False, "breaks": True})
_parser.inline.ruler.before("emphasis", "bold_in_chinese", _bold_in_chinese)
_parser.add_render_rule("image", _image)
_parser.add_render_rule("link_open", _link)


def markdown_html(text: str) -> str:
    return f'<div class="cl-text cl-markdown">{_parser.render(printable(text))}</div>'


_remembered_html = lru_cache(maxsize=128)(markdown_html)


def chat_card(message: ChatMessage, *, growing: bool = False, **options: Any) -> str:
    """As `message_html`, whose `options` it takes, but with the text of a reply in Markdown.

    A reply that is still `growing` is not remembered, or its many versions would push out the finished ones.
    """
    text = message.get("content")
    if message["role"] != "assistant" or message.get("tool_calls") or not isinstance(text, str) or len(text) > _LONGEST:
        return message_html(message, **options)
    html = markdown_html(text) if growing else _remembered_html(text)
    return message_html({**message, "content": ""}, **options).removesuffix("</div>") + html + "</div>"
