import os
import random
from functools import partial

import pytest

from compactlab.models.calls import Usage
from compactlab.models.catalog import Prices, model_info, price_table
from compactlab.models.tokenizers import TOKENIZER_NAMES, count_tokens, encoder


@pytest.mark.parametrize(
    ("name", "tokenizer", "exact"),
    [
        ("gpt-4o", "o200k_base", True),
        ("openai/gpt-5.4-mini", "o200k_base", True),
        ("gpt-4-turbo", "cl100k_base", True),
        ("deepseek/deepseek-v4-pro", "deepseek", True),
        ("anthropic/claude-haiku-4-5", "claude_legacy", False),
        ("gemini/gemini-3.5-flash", "o200k_base", False),
        ("dashscope/qwen3.7-plus", "o200k_base", False),
    ],
)
def test_a_known_model_has_a_window_a_price_and_a_labelled_tokenizer(name, tokenizer, exact):
    info = model_info(name)
    assert (info.tokenizer, info.exact) == (tokenizer, exact)
    assert info.context_window >= 100_000
    assert 0 < info.prices.input <= info.prices.output


@pytest.mark.parametrize("name", ["my-alias", "gpt-4oo", "anthropic/claude-none", "ollama/gpt-4o", "sample_spec"])
def test_nothing_is_invented_for_an_unknown_model(name):
    info = model_info(name)
    assert (info.context_window, info.prices, info.exact) == (None, None, False)


def test_every_chat_model_in_the_table_has_a_real_price_or_none():
    for name in (name for name, entry in price_table().items() if entry.get("mode") == "chat"):
        prices = model_info(name).prices
        assert prices is None or min(prices.input, prices.output) > 0, name


def test_cached_tokens_cost_the_cache_price_where_there_is_one():
    usage = Usage(input_tokens=1_000_000, output_tokens=100_000, cached_tokens=500_000)
    assert Prices(2, 10, cache_read=0.2).cost(usage) == pytest.approx(1 + 0.1 + 1)
    assert Prices(2, 10).cost(usage) == pytest.approx(2 + 1)


@pytest.mark.parametrize("name", TOKENIZER_NAMES)
def test_a_tokenizer_counts_any_text_and_leaves_the_environment_alone(name):
    before, count = dict(os.environ), partial(count_tokens, name)
    assert (count(""), count("hello world")) == (0, 2)
    assert all(count(special) > 1 for special in ("<|endoftext|>", "<EOT>", "<｜end▁of▁sentence｜>"))
    assert count("a\ud83d\x00") > 0
    assert dict(os.environ) == before


def test_a_million_spaces_are_counted():
    assert 0 < count_tokens("o200k_base", " " * 1_000_000) < 100_000


def test_a_long_text_counts_within_a_few_tokens_of_the_whole():
    text = "The parcel goes to 12 Maple Lane. 包裹明天送到。" * 1500
    assert count_tokens("o200k_base", text) == pytest.approx(len(encoder("o200k_base")(text)), abs=6)


def test_an_embedding_model_has_a_price_for_its_input():
    assert model_info("openai/text-embedding-3-small").prices == Prices(0.02, 0)


@pytest.mark.parametrize("name", ["deepseek", "claude_legacy"])
def test_a_long_text_counted_by_sentences_has_the_count_of_the_whole(name):
    pieces = [*"aZ7的址é_/$'()-，：５😀 \t\r\n.;!?。；！？", "42", "'s", "<think>", "  ", "..."]
    for seed in range(20):
        text = "".join(random.Random(seed).choices(pieces, k=2_500))
        assert count_tokens(name, text) == len(encoder(name)(text))


def test_an_embedding_model_keeps_its_price_behind_another_provider():
    assert model_info("litellm_proxy/text-embedding-3-small").prices == Prices(0.02, 0)
