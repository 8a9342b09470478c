"""Windows, prices and tokenizers of models, from litellm's bundled table."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import Any, Literal

from compactlab.models.bundled import litellm_folder
from compactlab.models.calls import Endpoint
from compactlab.models.prices import USUAL_CACHE_MINIMUM, listed_prices
from compactlab.models.prices import Prices as Prices
from compactlab.models.tokenizers import DEFAULT_TOKENIZER, TokenizerName

Family = Literal["openai", "anthropic", "gemini", "deepseek", "qwen", "other"]

_FAMILIES: tuple[tuple[Family, re.Pattern[str]], ...] = (
    ("anthropic", re.compile(r"claude|^anthropic/")),
    ("gemini", re.compile(r"gemini")),
    ("qwen", re.compile(r"qwen|qwq")),
    ("deepseek", re.compile(r"deepseek")),
    ("openai", re.compile(r"(^|/)(gpt-|chatgpt|o\d)")),
)
# For the models whose entry names no cache minimum.
_CACHE_MINIMUMS: dict[Family, int] = {"deepseek": 64, "gemini": 4096}
_CL100K_MODELS = re.compile(r"gpt-3\.?5|gpt-4(-|$)")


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
    entry, lowered = table_entry(name), name.lower()
    family: Family = next((family for family, pattern in _FAMILIES if pattern.search(lowered)), "other")
    return ModelInfo(
        name=name,
        family=family,
        tokenizer=_tokenizer(family, lowered),
        exact=bool(entry) and family in ("openai", "deepseek") and "distill" not in lowered,
        context_window=entry.get("max_input_tokens"),
        max_output_tokens=entry.get("max_output_tokens"),
        prices=listed_prices(entry, _CACHE_MINIMUMS.get(family, USUAL_CACHE_MINIMUM), datetime.now(UTC)),
    )


def prices_at(endpoint: Endpoint, own: Prices | None = None) -> Prices | None:
    """The user's `own` prices, else the catalog's, else None. A model's cache minimum holds at any price."""
    listed = model_info(endpoint.model).prices
    if own and listed and own.cache_read is not None and own.cache_minimum == USUAL_CACHE_MINIMUM:
        return replace(own, cache_minimum=listed.cache_minimum)
    return own or (listed and replace(listed, assumed=endpoint.api_base is not None))


def table_entry(name: str) -> dict[str, Any]:
    """What litellm's table lists for a model, or nothing."""
    table = price_table()
    entry = table.get(name) or next(filter(None, _entries_without_prefix(name)), {})
    return table.get(entry["alias_of"], {}) if "alias_of" in entry else entry


def _entries_without_prefix(name: str) -> Iterator[dict[str, Any]]:
    """The table leaves the provider off many names, and files them under its routes, such as `bedrock_converse`."""
    provider, _, bare = name.partition("/")
    names = [bare]
    if provider == "bedrock":
        # A route or a region may come before the model's id, and a region's group, such as `eu.`, starts it.
        id = bare.rpartition("/")[2]
        names += [f"bedrock/{bare.partition('/')[2]}", id, id.partition(".")[2]]
    for entry in (price_table().get(name, {}) for name in names):
        filed_under = entry.get("litellm_provider", provider)
        # Embedding models are filed under providers' names that no call uses.
        if re.match(rf"{re.escape(provider)}($|[-_])", filed_under) or entry.get("mode") == "embedding":
            yield entry


def _tokenizer(family: Family, name: str) -> TokenizerName:
    if family == "deepseek":
        return "deepseek"
    if family == "anthropic":
        return "claude_legacy"
    return "cl100k_base" if _CL100K_MODELS.search(name) else DEFAULT_TOKENIZER
