"""Bills worked out by hand, in millionths of a dollar."""

import json
from dataclasses import asdict
from datetime import UTC, datetime

import pytest

from compactlab.models.calls import Endpoint, Usage
from compactlab.models.catalog import model_info, price_table, prices_at
from compactlab.models.prices import Prices, listed_prices

NOW = datetime(2027, 1, 4, tzinfo=UTC)
PLAIN = {"input_cost_per_token": 2e-6, "output_cost_per_token": 10e-6}


def bill(entry, usage, now=NOW):
    return round(listed_prices(entry, 1024, now).cost(usage) * 1e6, 6)


def test_each_part_of_a_call_pays_its_own_price():
    entry = PLAIN | {"cache_read_input_token_cost": 0.2e-6, "cache_creation_input_token_cost": 2.5e-6}
    usage = Usage(10_000, 500, cached_tokens=6000, cache_write_tokens=3000, thinking_tokens=400)
    assert bill(entry, usage) == 1000 * 2 + 6000 * 0.2 + 3000 * 2.5 + 500 * 10
    assert bill(entry | {"output_cost_per_reasoning_token": 30e-6}, usage) == 10_700 + 100 * 10 + 400 * 30


def test_a_long_request_pays_its_tier_for_all_its_tokens():
    by_key = PLAIN | {"input_cost_per_token_above_200k_tokens": 4e-6, "output_cost_per_token_above_200k_tokens": 15e-6}
    dear = {"range": [200_000, 1e6], "input_cost_per_token": 4e-6, "output_cost_per_token": 15e-6}
    for entry in (by_key, {"tiered_pricing": [PLAIN | {"range": [0, 200_000]}, dear]}):
        assert bill(entry, Usage(200_000, 100)) == 400_000 + 1000
        assert bill(entry, Usage(200_001, 100)) == 800_004 + 1500
        prices = listed_prices(entry, 1024, NOW)
        assert Prices(**json.loads(json.dumps(asdict(prices)))) == prices


def test_a_scheduled_price_applies_from_its_date():
    entry = PLAIN | {"scheduled_pricing": [{"effective_at": "2027-01-01T00:00:00Z", "input_cost_per_token": 3e-6}]}
    assert bill(entry, Usage(100, 0), datetime(2026, 12, 31, tzinfo=UTC)) == 200
    assert bill(entry, Usage(100, 0)) == 300


@pytest.mark.parametrize("name", ["anthropic/claude-haiku-4-5", "gemini/gemini-3.5-flash"])
def test_a_prompt_below_the_models_cache_minimum_gets_no_discount(name):
    for prices in (model_info(name).prices, prices_at(Endpoint(model=name), Prices(1, 2, 0.1))):
        assert prices.with_warm_cache(4000, 3000, 10) == Usage(4000, 10)
        assert prices.with_warm_cache(5000, 4000, 10) == Usage(5000, 10, 0, 5000)
        assert prices.with_warm_cache(5000, 4096, 10) == Usage(5000, 10, 4096, 904)


def test_every_bedrock_name_has_what_the_table_lists_for_it():
    listed = {n: e for n, e in price_table().items() if e.get("litellm_provider") in ("bedrock", "bedrock_converse")}
    bare = [name for name, entry in listed.items() if "/" not in name and entry.get("mode") == "chat"]
    assert len(bare) > 300
    for name in bare:
        for routed in (f"bedrock/{name}", f"bedrock/converse/{name}"):
            found = model_info(routed)
            assert found.context_window or not listed[name].get("max_input_tokens"), routed
            assert found.prices or not listed[name].get("input_cost_per_token"), routed
