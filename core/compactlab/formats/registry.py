"""Every format. Within a kind the first match wins, so the most particular come first."""

from compactlab.formats.format_types import ExportFormat, MessageFormat, TextFormat
from compactlab.formats.readers import (
    ai_studio,
    anthropic,
    chatgpt,
    claude_ai,
    gemini,
    genai_parts,
    langchain,
    langfuse,
    open_webui,
    openai_chat,
    openai_responses,
    sharegpt,
    table,
    transcript,
)

FORMATS: tuple[MessageFormat | ExportFormat | TextFormat, ...] = (
    langchain.FORMAT,
    openai_responses.FORMAT,
    anthropic.FORMAT,
    genai_parts.FORMAT,
    gemini.FORMAT,
    sharegpt.FORMAT,
    openai_chat.FORMAT,
    chatgpt.FORMAT,
    claude_ai.FORMAT,
    open_webui.FORMAT,
    ai_studio.FORMAT,
    langfuse.FORMAT,
    table.FORMAT,
    transcript.FORMAT,
)
MESSAGE_FORMATS = [entry for entry in FORMATS if isinstance(entry, MessageFormat)]
EXPORT_FORMATS = [entry for entry in FORMATS if isinstance(entry, ExportFormat)]
TEXT_FORMATS = [entry for entry in FORMATS if isinstance(entry, TextFormat)]
FORMAT_NAMES = tuple(sorted((entry.name for entry in FORMATS), key=str.casefold))
