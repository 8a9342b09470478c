"""Users' text, made safe for each place where it is shown, and figures in words."""

import html
import re

AT_VENDORS_PRICE = "at the vendor's price"
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "big5hkscs", "cp1252")


def encoding_of(sample: bytes) -> str:
    import chardet

    found = chardet.detect(sample, include_encodings=_ENCODINGS, no_match_encoding="utf-8", compat_names=False)
    return found["encoding"] or "utf-8"


def without_surrogates(text: str) -> str:
    """Half an emoji, as JavaScript leaves it when it cuts a string, becomes U+FFFD. UTF-8 cannot carry it."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


def printable(text: str) -> str:
    """For st.text, st.code, st.dataframe, inputs and select options, which fail on a lone surrogate."""
    return _UNPRINTABLE.sub("\ufffd", without_surrogates(text))


def escape(text: str) -> str:
    """For st.html, in an element or an attribute."""
    return html.escape(printable(text))


def plain(text: str) -> str:
    """One line for Markdown, which fetches `![](url)`. Streamlit reads it in labels, captions, alerts and metrics."""
    return _PUNCTUATION.sub(r"\\\g<0>", " ".join(printable(text).split()))


def chart_text(text: str) -> str:
    """For Plotly's names, ticks and hover text, which render tags."""
    return html.escape(printable(text), quote=False)


def shorten(text: str, limit: int = 60) -> str:
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit and len(text) <= limit * 4 else line[: limit - 1].rstrip() + "…"


def file_name(title: str, suffix: str) -> str:
    return (re.sub(r"\W+", "-", title[:60]).strip("-") or "compactlab") + suffix


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def token_count(number: int, exact: bool) -> str:
    return ("" if exact else "≈ ") + counted(number, "token")


def cost_text(amount: float | None, assumed: bool) -> str:
    return dollars(amount) + (f" {AT_VENDORS_PRICE}" if assumed and amount is not None else "")


def dollars(amount: float | None) -> str:
    """An unknown or tiny price never reads as zero. In Markdown it needs escaping."""
    if amount is None:
        return "unknown"
    if 0 < amount < 0.0001:
        return "under $0.0001"
    whole, fraction = f"{amount:,.{4 if amount < 1 else 2}f}".split(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"
