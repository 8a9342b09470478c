"""The size of a request's text. Images, tools and the chat template are left out, so a provider counts more."""

from collections.abc import Iterator

from compactlab.models.calls import Request
from compactlab.models.catalog import model_info
from compactlab.models.tokenizers import count_tokens


def prompt_bytes(request: Request) -> int:
    return sum(len(text.encode(errors="replace")) for text in _texts(request))


def prompt_tokens(request: Request) -> int:
    tokenizer = model_info(request.endpoint.model).tokenizer
    return sum(count_tokens(tokenizer, text) for text in _texts(request))


def _texts(request: Request) -> Iterator[str]:
    for message in request.messages:
        content = message.get("content") or ""
        yield from [content] if isinstance(content, str) else (part.get("text") or "" for part in content)
        yield from (str(call.get("function", "")) for call in message.get("tool_calls") or ())
