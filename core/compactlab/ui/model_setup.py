"""From what the user typed on the Models page to a saved model."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from pydantic import ValidationError

from compactlab.errors import InputError
from compactlab.lab.naming import distinct
from compactlab.models.calls import Endpoint
from compactlab.models.catalog import Prices, model_info, price_table
from compactlab.models.keys import redact, remember_key
from compactlab.models.providers import PROVIDERS, Provider, server_endpoint
from compactlab.store import open_store
from compactlab.text import shorten

_PROVIDER_VARIABLES = {name for provider in PROVIDERS for name in (provider.key_variable, provider.other_key_variable)}


@dataclass(frozen=True)
class ModelForm:
    name: str
    label: str = ""
    url: str = ""
    key: str = field(default="", repr=False)
    key_variable: str = ""
    context_window: int | None = None
    input_price: float | None = None
    output_price: float | None = None
    cached_price: float | None = None


def save_model(form: ModelForm, *, new: bool) -> None:
    """The key, if one was typed, goes to memory under a variable's name. Only that name is stored."""
    name, url, key, variable = (text.strip() for text in (form.name, form.url, form.key, form.key_variable))
    if not name:
        raise InputError("Give the model's name.")
    if any(redact(text) != text for text in (name, form.label, url, variable)):
        raise InputError("One of the saved fields holds what looks like a key. Put it in the API key field only.")
    api_base = server_endpoint(url, name).api_base if url else None
    if key and api_base and (not variable or variable in _PROVIDER_VARIABLES):
        # A server's key gets a variable of its own, or it would be sent to that provider too.
        variable = _variable_for(f"server_{urlsplit(api_base).netloc}")
    elif key and not variable and not provider_of(name):
        variable = _variable_for(name.partition("/")[0])
    try:
        endpoint = Endpoint(
            model=name, api_base=api_base, api_key_env=variable or None, context_window=form.context_window
        )
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["loc"] == ("api_key_env",):
            raise InputError("The key's variable is a name in capitals, such as MY_API_KEY, not the key.") from None
        raise InputError(f"{problem['loc'][0]}: {problem['msg']}.") from None
    models = open_store().models
    (models.add if new else models.update)(endpoint, form.label, _prices(name, form))
    if key and (holder := key_variable_of(endpoint)):
        remember_key(holder, key)


def model_labels() -> dict[str, str]:
    """By litellm name. The browser sends back an option's text, so two equal labels would be one option."""
    saved = open_store().models.all()
    labels = distinct([shorten(model.label, 40) for model in saved])
    return {model.endpoint.model: label for model, label in zip(saved, labels, strict=True)}


def provider_of(name: str) -> Provider | None:
    prefix = name.partition("/")[0] if "/" in name else price_table().get(name, {}).get("litellm_provider")
    return next((provider for provider in PROVIDERS if provider.prefix == prefix), None)


def key_variable_of(endpoint: Endpoint) -> str | None:
    """None where no key is sent, or where litellm finds its own credentials."""
    if endpoint.api_key_env or endpoint.api_base:
        return endpoint.api_key_env
    provider = provider_of(endpoint.model)
    return (provider.variable_in_use or provider.key_variable) if provider else None


def _variable_for(owner: str) -> str:
    return re.sub(r"^(?=\d)|[^A-Z0-9]+", "_", owner.upper()) + "_API_KEY"


def _prices(name: str, form: ModelForm) -> Prices | None:
    typed = {"input": form.input_price, "output": form.output_price, "cache_read": form.cached_price}
    given = {part: price for part, price in typed.items() if price is not None}
    if not given:
        return None
    listed = model_info(name).prices
    # The catalog's cache prices are shares of its own input price, and do not go with another.
    kept = {} if listed is None else {"output": listed.output} if "input" in given else vars(listed)
    prices = kept | given
    if not prices.keys() >= {"input", "output"}:
        raise InputError("Give both the input and the output price, or neither. A free model costs 0.")
    return Prices(**prices)
