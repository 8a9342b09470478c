"""From what the user typed on the Models page to a saved model."""

from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from pydantic import ValidationError

from compactlab.errors import InputError
from compactlab.models.calls import Effort, Endpoint
from compactlab.models.catalog import model_info
from compactlab.models.keys import redact, remember_key
from compactlab.models.prices import Prices
from compactlab.models.providers import server_url
from compactlab.store import open_store
from compactlab.store.models import SavedModel
from compactlab.ui.models.key_variables import key_variable_of, own_variable, with_place_for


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
    reasoning_effort: Effort | None = None


def save_model(form: ModelForm, editing: SavedModel | None = None) -> Endpoint:
    """Adds a model, or changes the one that is being edited.

    A typed key goes to memory under a variable's name. Only that name is stored.
    """
    models, endpoint, key = open_store().models, _endpoint(form), form.key.strip()
    others = [saved for saved in models.all() if not editing or saved.id != editing.id]
    old = editing.endpoint if editing else endpoint
    if endpoint.api_base != old.api_base and endpoint.api_key_env == old.api_key_env:
        # The form still names the old server's key, only because it was filled in with it.
        endpoint = endpoint.model_copy(update={"api_key_env": None})
    if key:
        endpoint = with_place_for(key, endpoint, [saved.endpoint for saved in others])
    label, prices = form.label.strip() or endpoint.model, _prices(endpoint.model, form)
    if editing:
        models.update(endpoint, label, prices, id=editing.id)
    else:
        taken = endpoint.api_base and label in {saved.label for saved in others}
        models.add(endpoint, f"{label} at {urlsplit(endpoint.api_base or '').netloc}" if taken else label, prices)
    if key and (variable := key_variable_of(endpoint)):
        remember_key(variable, key)
    return endpoint


def remove_model(saved: SavedModel) -> None:
    """A key that was typed for this model alone is forgotten with it."""
    open_store().models.delete(saved.id)
    remember_key(own_variable(saved.endpoint), "")


def _endpoint(form: ModelForm) -> Endpoint:
    name, url, variable = form.name.strip(), form.url.strip(), form.key_variable.strip()
    if not name:
        raise InputError("Give the model's name.")
    if any(redact(text) != text for text in (name, form.label, url, variable)):
        raise InputError("One of the saved fields holds what looks like a key. Put it in the API key field only.")
    try:
        return Endpoint(
            model=name,
            api_base=server_url(url, name) if url else None,
            api_key_env=variable or None,
            context_window=form.context_window,
            reasoning_effort=form.reasoning_effort,
        )
    except ValidationError as error:
        if error.errors()[0]["loc"] == ("api_key_env",):
            raise InputError("The key's variable is a name in capitals, such as MY_API_KEY, not the key.") from None
        raise InputError("The context window is a whole number of tokens, 256 or more.") from None


def _prices(name: str, form: ModelForm) -> Prices | None:
    typed = {"input": form.input_price, "output": form.output_price, "cache_read": form.cached_price}
    given = {part: price for part, price in typed.items() if price is not None}
    if not given:
        return None
    listed = model_info(name).prices
    if listed and "input" not in given:
        # The catalog's tiers and its price for thinking would take the place of what was typed.
        return replace(
            listed,
            output=given.get("output", listed.output),
            cache_read=given.get("cache_read", listed.cache_read),
            thinking=None,
            tiers=(),
        )
    # The catalog's cache prices are shares of its own input price, and do not go with another.
    prices = ({"output": listed.output} if listed else {}) | given
    if not prices.keys() >= {"input", "output"}:
        raise InputError("Give both the input and the output price, or neither. A free model costs 0.")
    return Prices(prices["input"], prices["output"], prices.get("cache_read"))
