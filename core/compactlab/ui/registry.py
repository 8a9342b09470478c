"""What the app knows of a model: the user's own settings, else the catalog's, else nothing."""

from collections.abc import Iterable
from dataclasses import dataclass

from compactlab.engine.policy import ModelLimits, Policy
from compactlab.models.calls import Endpoint, Usage
from compactlab.models.catalog import Prices, model_info, prices_at
from compactlab.models.tokenizers import TokenizerName
from compactlab.store import open_store
from compactlab.store.models import SavedModel
from compactlab.text import cost_text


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
    def name(self) -> str:
        return self.endpoint.model

    @property
    def price_assumed(self) -> bool:
        return bool(self.prices and self.prices.assumed)

    def cost_text(self, usage: Usage | None) -> str:
        return cost_text(self.cost(usage), self.price_assumed)

    def cost(self, usage: Usage | None) -> float | None:
        return self.prices.cost(usage) if self.prices and usage else None


def my_models() -> dict[str, Model]:
    """By litellm name, in the order that they were added."""
    return {saved.endpoint.model: _describe(saved.endpoint, saved) for saved in open_store().models.all()}


def resolve(name: str) -> Model:
    return my_models().get(name) or _describe(Endpoint(model=name), None)


def model_limits(names: Iterable[str]) -> dict[str, ModelLimits]:
    """For `Policy.model_limits`: those of the names for which the app knows better than the catalog."""
    mine = my_models()
    limits = {
        name: ModelLimits(context_window=mine[name].endpoint.context_window, token_scale=mine[name].token_scale)
        for name in names
        if name in mine
    }
    return {name: limit for name, limit in limits.items() if limit != ModelLimits()}


def with_limits(policy: Policy, names: Iterable[str] = ()) -> Policy:
    """The policy, corrected for its target models and for any others that it is about to build for."""
    limits = policy.model_limits | model_limits([*policy.target_models, *names])
    return policy if limits == policy.model_limits else policy.replace(model_limits=limits)


def record_usage(name: str, counted: int, usage: Usage | None) -> None:
    """Corrects an estimated tokenizer. `counted` is the prompt by that tokenizer, before any `token_scale`."""
    if usage and not model_info(name).exact:
        open_store().models.record_usage(name, counted, usage.input_tokens)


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
