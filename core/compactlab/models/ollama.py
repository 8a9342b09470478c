"""Ollama drops what does not fit its window and answers anyway. Only its own protocol lets a caller prevent that."""

from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from compactlab.models.calls import Endpoint, ModelError, Reply, Request
from compactlab.models.prompt_size import prompt_tokens

_PREFIXES = ("ollama", "ollama_chat")
_USUAL_PORT = ":11434"
# Half of the usual window, which is what a long prompt is cut to. A shorter prompt was read whole.
_SURELY_READ = 2_048
# The tokenizers of local models differ from ours, but not by this much.
LEAST_SHARE = 0.7
WINDOW_ADVICE = "Give the model a larger context window, on the Models page or as context_window."


def is_ollama(endpoint: Endpoint) -> bool:
    """Whether it is named as Ollama's, or is at the address where Ollama offers OpenAI's protocol."""
    prefix, url = endpoint.model.partition("/")[0], urlsplit(endpoint.api_base or "")
    usual = url.netloc.endswith(_USUAL_PORT) and url.path.rstrip("/") == "/v1"
    return prefix in _PREFIXES or (usual and prefix == "openai")


def own_protocol(endpoint: Endpoint, *, chat: bool) -> Endpoint:
    """litellm's `ollama/` embeds. For `chat` it takes `ollama_chat/`, since the other calls a cut-off reply whole."""
    name = f"{'ollama_chat' if chat else 'ollama'}/{endpoint.model.partition('/')[2]}"
    url = endpoint.api_base and endpoint.api_base.rstrip("/").removesuffix("/v1")
    return endpoint.model_copy(update={"model": name, "api_base": url})


def window_arguments(endpoint: Endpoint) -> dict[str, Any]:
    """Sets the window if the user gave one, and asks for an error in place of a shortened prompt."""
    window = {"num_ctx": endpoint.context_window} if endpoint.context_window else {}
    return {**window, "extra_body": {"truncate": False}}


def checked(request: Request, reply: Reply) -> Reply:
    """For a reply from an Ollama that could not be told to refuse. Raises ModelError if it plainly read only part."""
    sent = prompt_tokens(request)
    if sent <= _SURELY_READ:
        return reply
    if reply.usage and reply.usage.input_tokens < sent * LEAST_SHARE:
        raise ModelError(
            f"{request.endpoint.model} read only {reply.usage.input_tokens:,} of about {sent:,} tokens, because Ollama "
            "dropped the rest. Name it ollama_chat/NAME and give it a context window.",
            "overflow",
        )
    return replace(reply, maybe_truncated=True)
