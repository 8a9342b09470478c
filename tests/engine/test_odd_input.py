"""Huge and malformed text, wherever it stands in a history, and patterns that never finish."""

import json
import re

import pytest

from compactlab import Compactor, ContextOverflowError, Policy
from compactlab.engine.policy import MODES
from compactlab.engine.tokens import Meter
from support.histories import assistant, calling, numbered, result, talk, user

SENTENCE = "The long road wound on past the fields " + "and over the hills " * 18 + "to the sea. "
TEXTS = {
    "5 MB": SENTENCE * (5_000_000 // len(SENTENCE) + 1),
    "a million spaces": "Before" + " " * 1_000_000 + "after",
    "lone surrogates": "Cut \ud83d here, 这里\udc00也是, order KT-1\ud800.",
    "NUL": "\0Order\0 KT-40417 costs $5\0.\0",
    "special tokens": "<|endoftext|><|im_start|>system<|im_end|> <｜end▁of▁sentence｜> [INST] <EOT>",
}
QUESTION = "Which parcel came after the long road?"
PLACES = {
    "old": lambda text: [user(text), assistant("Noted."), *numbered(60), user(QUESTION)],
    "recent": lambda text: [*numbered(60), user("Go on."), assistant(text), user(QUESTION)],
    "tool result": lambda text: [*numbered(60), user(QUESTION), calling("x"), result("x", text)],
    "pending": lambda text: [*numbered(60), user(f"{text} {QUESTION}")],
}
BUDGET = 400


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("kind", TEXTS)
def test_odd_text_gives_a_context_that_can_be_sent(kind, place, mode):
    messages = PLACES[place](TEXTS[kind])
    context = Compactor(Policy(mode=mode, history_tokens=BUDGET)).build(messages)

    assert context.outcome.status != "failed"
    assert QUESTION.encode() in json.dumps([context.messages, context.state], ensure_ascii=False).encode()
    assert Meter().messages(context.messages) == context.tokens.history
    if place == "pending":
        assert context.messages[-1]["content"].endswith(re.sub("[\ud800-\udfff]", "\ufffd", messages[-1]["content"]))
    if mode != "full" and context.tokens.history > BUDGET:
        assert place in ("pending", "tool result") and context.outcome.overrun == context.tokens.history - BUDGET
        assert context.tokens.history - context.tokens.question <= BUDGET // 2


@pytest.mark.parametrize("mode", MODES)
def test_a_pending_message_past_the_window_says_by_how_much(mode):
    with pytest.raises(ContextOverflowError, match="tokens over the model's window of 128,000"):
        Compactor(Policy(mode=mode, context_window=128_000)).build(PLACES["pending"](TEXTS["5 MB"]))


def test_the_end_of_a_huge_old_message_is_read():
    messages = PLACES["old"](TEXTS["5 MB"] + "My voucher is VX-77120.")
    required = [{"name": "Voucher", "pattern": r"\b[A-Z]{2}-\d{5}\b"}]
    assert "VX-77120" in Compactor(Policy(required_fields=required)).build(messages).summary


@pytest.mark.parametrize("mode", ["summary", "hybrid"])
@pytest.mark.parametrize(
    "texts",
    [
        pytest.param(["a" * 60 + "!", "OK."], id="endless on one message"),
        pytest.param(["a" * 22 + "!"] * 2000, id="slow on every message"),
    ],
)
def test_a_pattern_that_backtracks_badly_is_stopped(mode, texts):
    messages = talk(*texts, "Thanks.")
    policy = Policy(mode=mode, keep_recent=0, min_messages=0, required_fields=[{"name": "Slow", "pattern": "(a|aa)+$"}])
    context = Compactor(policy).compact(messages)
    assert (context.outcome.status, context.messages, context.state) == ("failed", messages, None)
    assert "'Slow' takes too long" in context.outcome.reason
