"""Users' text, made safe for each place where it is shown, and figures in words.

Markdown fetches `![](url)`, and Streamlit reads Markdown in labels, captions, alerts, metrics and table cells.
"""

import re

from compactlab.text import chart_text, counted, dollars, escape, file_name, printable, shorten, token_count

__all__ = ["chart_text", "counted", "dollars", "escape", "file_name", "plain", "printable", "shorten", "token_count"]

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


def plain(text: str) -> str:
    """For wherever Markdown is read. The result is one line."""
    return _PUNCTUATION.sub(r"\\\g<0>", " ".join(printable(text).split()))
