"""Every format. Within a kind the first match wins, so the most particular come first."""

import warnings
from functools import cache
from importlib.metadata import entry_points
from typing import Any, TypeVar

from compactlab.errors import InputError
from compactlab.formats.format_types import Format
from compactlab.formats.readers import (
    adk,
    ai_studio,
    anthropic,
    chatgpt,
    claude_ai,
    claude_code,
    codex,
    deepseek,
    gemini,
    gemini_cli,
    genai_parts,
    langchain,
    langfuse,
    librechat,
    open_webui,
    openai_chat,
    openai_responses,
    otel_spans,
    sharegpt,
    swe_agent,
    table,
    transcript,
)

BUILT_IN: tuple[Format, ...] = (
    langchain.FORMAT,
    openai_responses.FORMAT,
    anthropic.FORMAT,
    genai_parts.FORMAT,
    gemini.FORMAT,
    sharegpt.FORMAT,
    openai_chat.FORMAT,
    deepseek.FORMAT,
    chatgpt.FORMAT,
    claude_ai.FORMAT,
    librechat.FORMAT,
    open_webui.FORMAT,
    ai_studio.FORMAT,
    adk.FORMAT,
    swe_agent.FORMAT,
    langfuse.FORMAT,
    langfuse.OBSERVATIONS,
    otel_spans.FORMAT,
    claude_code.FORMAT,
    codex.FORMAT,
    gemini_cli.FORMAT,
    table.FORMAT,
    transcript.FORMAT,
)
FORMAT_NAMES = tuple(sorted((entry.name for entry in BUILT_IN), key=str.casefold))
"""The names of the built-in formats."""

_Kind = TypeVar("_Kind", bound=Format)
_registered: dict[str, Format] = {}
_by_kind: dict[type, list[Any]] = {}


def register_format(reader: Format) -> None:
    """Adds a format for the rest of this process. It is tried before the built-in formats of its kind.

    `reader` is an ExportFormat, EventLogFormat, MessageFormat or TextFormat. It replaces one that was registered
    under the same name. A package can instead name it in an entry point of the group `compactlab.formats`.
    """
    if not isinstance(reader, Format):
        raise InputError(f"A format must be one of the four kinds in compactlab.formats, not {type(reader).__name__}.")
    if reader.name in FORMAT_NAMES:
        raise InputError(f"{reader.name!r} is the name of a built-in format. Choose another name.")
    _registered[reader.name] = reader
    _by_kind.clear()


def formats(kind: type[_Kind]) -> list[_Kind]:
    """The formats of one kind, in the order in which they are tried."""
    if kind not in _by_kind:
        _register_installed()
        _by_kind[kind] = [entry for entry in (*_registered.values(), *BUILT_IN) if isinstance(entry, kind)]
    return _by_kind[kind]


def format_names() -> list[str]:
    _register_installed()
    return sorted([*FORMAT_NAMES, *_registered], key=str.casefold)


@cache
def _register_installed() -> None:
    for point in entry_points(group="compactlab.formats"):
        try:
            register_format(point.load())
        except Exception as error:  # One broken package should not stop every import.
            warnings.warn(f"The format {point.name} ({point.value}) could not be loaded: {error}", stacklevel=2)
