import asyncio

import pytest

from compactlab import Compactor, Policy
from compactlab.integrations.command import answer, focus_of, read_commands
from compactlab.integrations.proxy_states import REACH, States, state_keys


def turns(*texts):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]


@pytest.mark.parametrize(
    ("text", "focus"),
    [
        ("/compact", ""),
        (" /Compact \n", ""),
        ("/compact the address", "the address"),
        ("／compact：收货地址", "收货地址"),
        ("/compact收货地址", "收货地址"),
        ("/compaction is slow", None),
        ("/compact/notes.txt is missing", None),
        ("/compact.py fails", None),
        ("What does /compact do?", None),
    ],
)
def test_what_counts_as_the_command(text, focus):
    assert focus_of(text) == focus


def test_earlier_commands_and_their_answers_are_left_out():
    assert read_commands(turns("a", "b", "/compact", "Summarized.", "c", "d", "/compact x")) == (turns(*"abcd"), "x")
    assert read_commands(turns("/compact", "Not enough.", "a")) == (turns("a"), None)


def test_a_mode_without_a_summary_says_so():
    policy = Policy(mode="window")
    assert "writes no summary" in answer(policy, Compactor(policy).compact(turns(*"abcd")))


def test_a_state_stays_within_reach_of_a_growing_conversation():
    class Cache(dict):
        async def async_batch_get_cache(self, keys):
            return [self.get(key) for key in keys]

        async def async_set_cache(self, key, value, ttl):
            self[key] = value

    async def converse():
        for length in range(1, 3 * REACH, 2):
            states = States(state_keys(["caller"], turns(*map(str, range(length)))), cache)
            assert await states.find() == (state if length > 1 else None)
            await states.keep(state)

    cache, state = Cache(), {"summary": "kept"}
    asyncio.run(converse())
    assert len(cache) == 6
