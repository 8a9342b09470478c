"""Which variable holds a model's key. A key goes only to the server that it was given for."""

import hashlib
import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from compactlab.models.calls import Endpoint
from compactlab.models.catalog import price_table
from compactlab.models.keys import find_key
from compactlab.models.providers import PROVIDERS, Provider

KEY_PLACES = {"typed": "in memory", "environment": "in the environment", ".env": "in .env"}
_PROVIDER_VARIABLES = {name for provider in PROVIDERS for name in (provider.key_variable, provider.other_key_variable)}


def provider_of(name: str) -> Provider | None:
    prefix = name.partition("/")[0] if "/" in name else price_table().get(name, {}).get("litellm_provider")
    return next((provider for provider in PROVIDERS if provider.prefix == prefix), None)


def key_variable_of(endpoint: Endpoint) -> str | None:
    """None where no key is sent, or where litellm finds its own credentials."""
    if endpoint.api_key_env or endpoint.api_base:
        return endpoint.api_key_env
    provider = provider_of(endpoint.model)
    return (provider.variable_in_use or provider.key_variable) if provider else None


def own_variable(endpoint: Endpoint) -> str:
    """A variable for this name at this server, and for no other model."""
    owner = f"server_{urlsplit(endpoint.api_base).netloc}" if endpoint.api_base else endpoint.model.partition("/")[0]
    mark = hashlib.sha256(f"{endpoint.model} {endpoint.api_base}".encode(errors="replace")).hexdigest()[:6]
    return re.sub(r"^(?=\d)|[^A-Z0-9]+", "_", f"{owner}_{mark}_API_KEY".upper())


def with_place_for(key: str, endpoint: Endpoint, others: Sequence[Endpoint]) -> Endpoint:
    """The endpoint, naming a variable where a typed `key` neither reaches another server nor replaces another's key."""
    variable = key_variable_of(endpoint)
    sharing = [other for other in others if key_variable_of(other) == variable]
    unsafe = (
        variable is None
        or (endpoint.api_base and variable in _PROVIDER_VARIABLES)
        or any(_server(other) != _server(endpoint) for other in sharing)
        or (sharing and find_key(variable) not in (None, key))
    )
    return endpoint.model_copy(update={"api_key_env": own_variable(endpoint)}) if unsafe else endpoint


def _server(endpoint: Endpoint) -> object:
    return endpoint.api_base or provider_of(endpoint.model) or endpoint.model.partition("/")[0]
