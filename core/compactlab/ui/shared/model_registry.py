"""What the app knows of a model: the user's own settings, else the catalog's, else nothing."""

from collections.abc import Iterable
from dataclasses import dataclass

from compactlab.engine.policy import ModelLimits, Policy
from compactlab.lab.naming import distinct
from compactlab.models.calls import Endpoint, Usage
from compactlab.models.catalog import model_info, prices_at
from compactlab.models.prices import Prices
from compactlab.models.tokenizers import TokenizerName
from compactlab.store import open_store
from compactlab.store.models import SavedModel
from compactlab.text import cost_text, shorten


@dataclass(frozen=True)
class Model:
    """None means unknown."""

    label: str
    endpoint: Endpoint
    context_window: int | None
    prices: Prices | None
    tokenizer: TokenizerName
    exact: bool
    token_scale: float
    """Tokens that the provider reports for each that we count."""
    saved: SavedModel | None
    """None for a name that the user has not set up, which can be counted for but should not be called."""

    @property
    def id(self) -> str:
        """Tells it from a model of the same name at another server."""
        return self.saved.id if self.saved else self.name

    @property
    def name(self) -> str:
        """As litellm and a policy know it."""
        return self.endpoint.model

    @property
    def price_assumed(self) -> bool:
        return bool(self.prices and self.prices.assumed)

    def cost_text(self, usage: Usage | None) -> str:
        return cost_text(self.cost(usage), self.price_assumed)

    def cost(self, usage: Usage | None) -> float | None:
        return self.prices.cost(usage) if self.prices and usage else None


def my_models() -> dict[str, Model]:
    """By id, in the order that they were added."""
    return {saved.id: _describe(saved.endpoint, saved) for saved in open_store().models.all()}


def model_labels() -> dict[str, str]:
    """By id. The browser sends back an option's text, so two equal labels would be one option."""
    saved = open_store().models.all()
    labels = distinct([shorten(model.label, 40) for model in saved])
    return {model.id: label for model, label in zip(saved, labels, strict=True)}


def resolve(id: str) -> Model:
    """The user's model with this id, else their first with this litellm name, else what the catalog knows of it."""
    mine = my_models()
    named = (model for model in mine.values() if model.name == id)
    return mine.get(id) or next(named, None) or _describe(Endpoint(model=id), None)


def model_at(endpoint: Endpoint) -> Model:
    """The user's model with this name at this server, else what the catalog knows of it."""
    saved = open_store().models.at(endpoint)
    return _describe(saved.endpoint if saved else endpoint, saved)


def model_limits(ids: Iterable[str]) -> dict[str, ModelLimits]:
    """For `Policy.model_limits`: those of the models for which the app knows better than the catalog.

    A policy has one entry for a litellm name, so models that share a name get the stricter of each limit.
    """
    models = [model for model in map(resolve, filter(None, ids)) if model.saved]
    limits = {}
    for name in dict.fromkeys(model.name for model in models):
        named = [model for model in models if model.name == name]
        window = min(filter(None, (model.endpoint.context_window for model in named)), default=None)
        limits[name] = ModelLimits(context_window=window, token_scale=max(model.token_scale for model in named))
    return {name: limit for name, limit in limits.items() if limit != ModelLimits()}


def with_limits(policy: Policy, ids: Iterable[str] = ()) -> Policy:
    """The policy, corrected for the models that it is about to build for. The limits that it came with stay."""
    local = model_limits([*policy.target_models, *policy.model_limits])
    own = {name for name in (*local, *policy.model_limits) if policy.model_limits.get(name) != local.get(name)}
    limits = policy.model_limits | {name: limit for name, limit in model_limits(ids).items() if name not in own}
    return policy if limits == policy.model_limits else policy.replace(model_limits=limits)


def record_usage(id: str, counted: int, usage: Usage | None) -> None:
    """Corrects an estimated tokenizer. `counted` is the prompt by that tokenizer, before any `token_scale`."""
    if usage and not resolve(id).exact:
        open_store().models.record_usage(id, counted, usage.input_tokens)


def _describe(endpoint: Endpoint, saved: SavedModel | None) -> Model:
    info = model_info(endpoint.model)
    return Model(
        label=saved.label if saved else endpoint.model,
        endpoint=endpoint,
        context_window=endpoint.context_window or info.context_window,
        prices=prices_at(endpoint, saved.prices if saved else None),
        tokenizer=info.tokenizer,
        exact=info.exact,
        token_scale=saved.scale if saved else 1.0,
        saved=saved,
    )
