"""What goes to a model and what comes back, as plain values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from pydantic import BaseModel, ConfigDict, Field, field_validator

from compactlab.errors import CompactlabError

ChatMessage = dict[str, Any]
Finish = Literal["stop", "length", "refusal", "tool_calls", "error"]
ErrorKind = Literal[
    "auth", "rate_limit", "timeout", "connection", "server", "overflow", "bad_request", "bad_reply", "cancelled"
]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]


class Endpoint(BaseModel):
    """A model and where to reach it. It names a key's variable and never holds a key."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    model: str = Field(min_length=1, description="A litellm model name.")
    api_base: str | None = Field(None, pattern=r"^https?://\S+$", description="The URL of a gateway or local server.")
    api_key_env: str | None = Field(
        None, pattern=r"^[A-Z_][A-Z0-9_]*$", description="The name of the environment variable that holds the key."
    )
    context_window: int | None = Field(None, ge=256, description="The window in tokens, if the catalog lacks it.")
    # Left out while unset, so that the digests of stored policies and requests stay as they were.
    reasoning_effort: Effort | None = Field(
        None,
        exclude_if=lambda effort: effort is None,
        description="How hard the model thinks before it answers. If unset, the provider decides.",
    )

    @field_validator("api_base")
    @classmethod
    def _holds_no_secret(cls, url: str | None) -> str | None:
        if url and ("@" in url.split("/")[2] or "?" in url):
            raise ValueError("a URL may not hold a password or a query; name the key's variable in api_key_env")
        return url


@dataclass(frozen=True)
class Request:
    endpoint: Endpoint
    messages: list[ChatMessage]
    max_tokens: int | None = None
    """Room for the visible answer. The client adds room for thinking where the model thinks."""
    tools: list[dict[str, Any]] | None = None
    """Schemas in OpenAI's form, of the tools that the model may call."""


@dataclass(frozen=True)
class Usage:
    """Tokens as the provider reported them. The last three are parts of the first two, and are never added to them."""

    input_tokens: int
    output_tokens: int
    cached_tokens: int = 0
    """The part of the input that was read from the provider's cache."""
    cache_write_tokens: int = 0
    """The part of the input that was written to that cache."""
    thinking_tokens: int = 0
    """The part of the output that the model spent on thinking."""


@dataclass(frozen=True)
class Reply:
    """`text` is the visible answer, with no reasoning in it. `usage` is None where the provider gave none."""

    text: str
    finish: Finish = "stop"
    usage: Usage | None = None
    seconds: float = 0.0
    """From sending the attempt that succeeded to the end of its reply."""
    tool_step: ChatMessage | None = None
    """If the model called tools, the message for the history: the calls, and the reasoning that goes with them."""
    maybe_truncated: bool = False
    """The server may have dropped part of the request without saying so. `usage` then counts only what it read."""

    @property
    def tool_calls(self) -> list[dict[str, Any]]:
        """In OpenAI's form."""
        return self.tool_step["tool_calls"] if self.tool_step else []


class ModelError(CompactlabError):
    """A call that failed for good. The message is in plain words and holds no key."""

    def __init__(self, message: str, kind: ErrorKind = "server") -> None:
        super().__init__(message)
        self.kind = kind


class CallCancelledError(ModelError):
    """The caller stopped the call, and nothing more was sent."""

    def __init__(self, message: str = "The call was cancelled.") -> None:
        super().__init__(message, "cancelled")


class Client(Protocol):
    """Makes calls. Every method raises only ModelError."""

    def complete(self, request: Request) -> Reply: ...

    async def acomplete(self, request: Request) -> Reply: ...

    def stream(self, request: Request) -> Iterator[str | Reply]:
        """Pieces of text as they come, then the whole Reply."""

    def embed(self, endpoint: Endpoint, texts: Sequence[str]) -> list[list[float]]: ...
