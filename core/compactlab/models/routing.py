"""Where a call goes, and which key goes with it."""

from compactlab.models.calls import Endpoint, ModelError
from compactlab.models.catalog import price_table
from compactlab.models.keys import dotenv, find_key, key_source
from compactlab.models.ollama import is_ollama, own_protocol
from compactlab.models.providers import PROVIDERS

# Without a key, litellm would send the provider's own from the environment to whatever URL it is given.
NO_KEY = "no-key"

_PROVIDERS = {provider.prefix: provider for provider in PROVIDERS}
# These sign in with the key that they are given. Others, such as Bedrock and Vertex, add the machine's credentials.
_KEY_ONLY = {*_PROVIDERS, "azure", "hosted_vllm", "litellm_proxy", "lm_studio", "ollama", "ollama_chat"}


def route(endpoint: Endpoint, *, chat: bool = True) -> dict[str, str]:
    """litellm's `model`, `api_base` and `api_key` arguments, for a `chat` call or else for an embedding."""
    named_key = _key(endpoint.api_key_env, endpoint) if endpoint.api_key_env else None
    # An embedding gains nothing from a change of protocol, so only one that is named for chat is changed.
    if is_ollama(endpoint) and (chat or endpoint.model.startswith("ollama_chat/")):
        endpoint = own_protocol(endpoint, chat=chat)
    prefix, slash, _ = endpoint.model.partition("/")
    if endpoint.api_base:
        model = endpoint.model if slash and prefix in _KEY_ONLY else f"openai/{endpoint.model}"
        return {"model": model, "api_base": endpoint.api_base, "api_key": named_key or NO_KEY}
    if named_key:
        return {"model": endpoint.model, "api_key": named_key}
    if not slash:
        prefix = price_table().get(endpoint.model, {}).get("litellm_provider", "")
    return {"model": endpoint.model, **_providers_own(prefix, endpoint)}


def _providers_own(prefix: str, endpoint: Endpoint) -> dict[str, str]:
    provider, stem = _PROVIDERS.get(prefix), prefix.upper()
    variable = (provider.variable_in_use or provider.key_variable) if provider else f"{stem}_API_KEY"
    if provider is None and find_key(variable) is None:
        return {}
    arguments = {"api_key": _key(variable, endpoint)}
    if key_source(variable) == ".env":
        # A key that the file pairs with a URL is that gateway's, and must not go to the provider.
        values = dotenv()
        if url := values.get(f"{stem}_BASE_URL") or values.get(f"{stem}_API_BASE"):
            arguments["api_base"] = url
    return arguments


def _key(variable: str, endpoint: Endpoint) -> str:
    key = find_key(variable)
    if key is None:
        raise ModelError(
            f"{endpoint.model} needs a key. Set {variable} in the environment or in .env, or on the Models page.",
            "auth",
        )
    if not (key.isascii() and key.isprintable()):
        raise ModelError(f"{variable} holds a line break or another character that no key has. Copy it again.", "auth")
    return key
