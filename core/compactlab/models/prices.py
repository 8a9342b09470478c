"""The one cost model: what a call costs, from the rates in litellm's table."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from compactlab.models.calls import Usage

USUAL_CACHE_MINIMUM = 1024
_TIER_KEY = re.compile(r"input_cost_per_token(_above_(\d+)k_tokens)")


@dataclass(frozen=True)
class Prices:
    """US dollars for a million tokens. A cache or thinking price of None means the plain price."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None
    assumed: bool = False
    """They are the vendor's own, taken for a server at another URL, which may charge more, less or nothing."""
    cache_minimum: int = USUAL_CACHE_MINIMUM
    """The provider caches no prompt that has fewer tokens."""
    thinking: float | None = None
    tiers: tuple[tuple[int, "Prices"], ...] = ()
    """In rising order: a request with more input tokens than the number pays those prices for all its tokens."""

    def __post_init__(self) -> None:
        # Stored as JSON, the tiers come back as lists and dicts.
        tiers = tuple((above, Prices(**rates) if isinstance(rates, dict) else rates) for above, rates in self.tiers)
        object.__setattr__(self, "tiers", tiers)

    def cost(self, usage: Usage) -> float:
        """The dollars for one call. Price each call by itself, since its size decides its tier."""
        rates = next((rates for above, rates in reversed(self.tiers) if usage.input_tokens > above), self)
        parts = (
            (usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens, rates.input),
            (usage.cached_tokens, rates.input if rates.cache_read is None else rates.cache_read),
            (usage.cache_write_tokens, rates.cache_write or rates.input),
            (usage.output_tokens - usage.thinking_tokens, rates.output),
            (usage.thinking_tokens, rates.thinking or rates.output),
        )
        return sum(tokens * price for tokens, price in parts) / 1e6

    def with_warm_cache(self, tokens: int, reusable: int, output: int) -> Usage:
        """The usage to expect of a request of `tokens`, whose first `reusable` ones the request before it also had."""
        if self.cache_read is None or tokens < self.cache_minimum:
            return Usage(tokens, output)
        read = reusable if reusable >= self.cache_minimum else 0
        return Usage(tokens, output, cached_tokens=read, cache_write_tokens=tokens - read)

    def most(self, tokens: int, output: int) -> float:
        """The most that a call can cost: all of its input written to the cache, all of its output thinking."""
        dearest = Usage(tokens, output, cache_write_tokens=tokens, thinking_tokens=output)
        return max(self.cost(dearest), self.cost(Usage(tokens, output)))


def listed_prices(entry: Mapping[str, Any], cache_minimum: int, now: datetime) -> Prices | None:
    """The prices in force at `now` in one entry of litellm's table. `cache_minimum` applies if it names none."""
    entry = _with_due_changes(entry, now)
    if entry.get("mode") == "embedding":
        price = _per_million(entry, "input_cost_per_token")
        return Prices(price, 0.0) if price else None
    levels = sorted(_levels(entry), key=lambda level: level[0])
    (_, first), *later = [(above, _rates(rates)) for above, rates in levels]
    tiers = tuple((above, rates) for above, rates in later if rates)
    return first and replace(first, cache_minimum=entry.get("prompt_cache_min_tokens", cache_minimum), tiers=tiers)


def _with_due_changes(entry: Mapping[str, Any], now: datetime) -> dict[str, Any]:
    def moment(change: Mapping[str, Any]) -> datetime:
        written = datetime.fromisoformat(change["effective_at"])
        return written.replace(tzinfo=written.tzinfo or UTC)

    current = dict(entry)
    for change in sorted(entry.get("scheduled_pricing", ()), key=moment):
        current |= change if moment(change) <= now else {}
    return current


def _levels(entry: dict[str, Any]) -> list[tuple[int, dict[str, Any]]]:
    """The table writes tiers in two ways: as a list of ranges, and as keys that end in `_above_200k_tokens`."""
    if ranges := entry.get("tiered_pricing"):
        return [(int(tier.get("range", [0])[0]), entry | tier) for tier in ranges]
    return [(0, entry)] + [
        (int(found[2]) * 1000, {key: entry.get(key + found[1]) or value for key, value in entry.items()})
        for found in filter(None, map(_TIER_KEY.fullmatch, entry))
    ]


def _rates(rates: Mapping[str, Any]) -> Prices | None:
    input, output = _per_million(rates, "input_cost_per_token"), _per_million(rates, "output_cost_per_token")
    if input is None or output is None:
        return None
    read = _per_million(rates, "cache_read_input_token_cost") or _per_million(rates, "input_cost_per_token_cache_hit")
    # Where a second cache has a read price of its own, the write price is that one's. The automatic cache has none.
    automatic = "explicit_cache_read_input_token_cost" in rates
    write = None if automatic else _per_million(rates, "cache_creation_input_token_cost")
    # The table often repeats the lowest tier's output price as that of thinking, which never costs less than output.
    thinking = _per_million(rates, "output_cost_per_reasoning_token")
    return Prices(input, output, read, write, thinking=thinking if thinking and thinking > output else None)


def _per_million(rates: Mapping[str, Any], key: str) -> float | None:
    # The table writes 0 both for free models and for those whose price nobody filled in.
    return round(rates[key] * 1e6, 6) if rates.get(key) else None
