"""A model as a run knows it: its label, where it is and what it costs."""

from dataclasses import dataclass

from compactlab.models.calls import Endpoint
from compactlab.models.catalog import Prices, price_table, prices_at


@dataclass(frozen=True)
class Model:
    """A model under a label of its own, since two servers can go by one litellm name. No prices means unknown."""

    label: str
    endpoint: Endpoint
    prices: Prices | None = None

    @classmethod
    def of(cls, model: "str | Endpoint | Model") -> "Model":
        if isinstance(model, Model):
            return model
        endpoint = Endpoint(model=model) if isinstance(model, str) else model
        label = f"{endpoint.model}@{endpoint.api_base}" if endpoint.api_base else endpoint.model
        return cls(label, endpoint, prices_at(endpoint))


def provider_of(endpoint: Endpoint) -> str:
    prefix, slash, _ = endpoint.model.partition("/")
    return endpoint.api_base or (prefix if slash else price_table().get(prefix, {}).get("litellm_provider", prefix))
