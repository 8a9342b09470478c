"""Windows, prices and tokenizers of models, from litellm's bundled table."""

import json
import re
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any, Literal

from compactlab.models.bundled import litellm_folder
from compactlab.models.calls import Endpoint, Usage
from compactlab.models.tokenizers import DEFAULT_TOKENIZER, TokenizerName

Family = Literal["openai", "anthropic", "gemini", "deepseek", "qwen", "other"]

_FAMILIES: tuple[tuple[Family, re.Pattern[str]], ...] = (
    ("anthropic", re.compile(r"claude|^anthropic/")),
    ("gemini", re.compile(r"gemini")),
    ("qwen", re.compile(r"qwen|qwq")),
    ("deepseek", re.compile(r"deepseek")),
    ("openai", re.compile(r"(^|/)(gpt-|chatgpt|o\d)")),
)
_CL100K_MODELS = re.compile(r"gpt-3\.?5|gpt-4(-|$)")


@dataclass(frozen=True)
class Prices:
    """US dollars for a million tokens. A cache price of None means the plain input price."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None
    assumed: bool = False
    """They are the vendor's own, taken for a server at another URL, which may charge more, less or nothing."""

    def cost(self, usage: Usage) -> float:
        cached_price = self.input if self.cache_read is None else self.cache_read
        fresh = usage.input_tokens - usage.cached_tokens
        return (fresh * self.input + usage.cached_tokens * cached_price + usage.output_tokens * self.output) / 1e6


@dataclass(frozen=True)
class ModelInfo:
    """None means unknown. `exact` says whether the tokenizer is the model's own."""

    name: str
    family: Family
    tokenizer: TokenizerName
    exact: bool
    context_window: int | None
    max_output_tokens: int | None
    prices: Prices | None


@cache
def price_table() -> dict[str, dict[str, Any]]:
    table: dict[str, dict[str, Any]] = json.loads(
        (litellm_folder() / "model_prices_and_context_window_backup.json").read_bytes()
    )
    table.pop("sample_spec", None)
    return table


@lru_cache(maxsize=1024)
def model_info(name: str) -> ModelInfo:
    entry, lowered = _entry(name), name.lower()
    family: Family = next((family for family, pattern in _FAMILIES if pattern.search(lowered)), "other")
    return ModelInfo(
        name=name,
        family=family,
        tokenizer=_tokenizer(family, lowered),
        exact=bool(entry) and family in ("openai", "deepseek") and "distill" not in lowered,
        context_window=entry.get("max_input_tokens"),
        max_output_tokens=entry.get("max_output_tokens"),
        prices=_prices(entry),
    )


def prices_at(endpoint: Endpoint, own: Prices | None = None) -> Prices | None:
    """The user's `own` prices, else the catalog's, else None."""
    listed = model_info(endpoint.model).prices
    return own or (listed and replace(listed, assumed=endpoint.api_base is not None))


def _entry(name: str) -> dict[str, Any]:
    table = price_table()
    entry = table.get(name)
    if entry is None:
        provider, _, bare = name.partition("/")
        entry = table.get(bare, {})
        # The table files embedding models under providers' names that no call uses.
        if provider != entry.get("litellm_provider", provider) and entry.get("mode") != "embedding":
            return {}
    return table.get(entry["alias_of"], {}) if "alias_of" in entry else entry


def _tokenizer(family: Family, name: str) -> TokenizerName:
    if family == "deepseek":
        return "deepseek"
    if family == "anthropic":
        return "claude_legacy"
    return "cl100k_base" if _CL100K_MODELS.search(name) else DEFAULT_TOKENIZER


def _prices(entry: dict[str, Any]) -> Prices | None:
    rates = entry["tiered_pricing"][0] if entry.get("tiered_pricing") else entry

    def per_million(key: str) -> float | None:
        return round(rates[key] * 1e6, 6) if rates.get(key) else None

    # The table writes 0 both for free models and for those whose price nobody filled in.
    input_price, output_price = per_million("input_cost_per_token"), per_million("output_cost_per_token")
    if entry.get("mode") == "embedding":
        output_price = 0.0
    if input_price is None or output_price is None:
        return None
    return Prices(
        input_price,
        output_price,
        per_million("cache_read_input_token_cost"),
        per_million("cache_creation_input_token_cost"),
    )
