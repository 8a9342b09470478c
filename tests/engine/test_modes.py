"""What each mode keeps, and how the budget is shared."""

import pytest

from compactlab import Compactor, Policy
from compactlab.engine.tokens import ATTACHMENT_TOKENS
from compactlab.models.calls import Endpoint, ModelError
from support.histories import assistant, numbered, sample, small_talk, system, talk, text_of, user
from support.scripted import ScriptedClient


def build(messages, knowledge=None, tools=None, client=None, **settings):
    return Compactor(Policy(**settings), client).build(messages, knowledge=knowledge, tools=tools)


@pytest.mark.parametrize("name", ["support_en", "support_zh"])
def test_the_expected_order_of_modes(name):
    record = sample(name)
    messages = [*record["messages"], user("?")]
    address, return_number = (probe["answers"] for probe in record["probes"][:2])

    def knows(**settings):
        seen = text_of(build(messages, **settings).messages)
        return any(answer in seen for answer in return_number), any(answer in seen for answer in address)

    assert knows(mode="single_turn") == (False, False)
    assert knows(mode="last_n", last_n=11) == (True, False)
    assert knows(mode="summary", history_tokens=700) == (True, True)


@pytest.mark.parametrize("summarizer", ["builtin", Endpoint(model="some/forgetful")])
@pytest.mark.parametrize("name", ["support_en", "support_zh"])
def test_ten_compactions_keep_the_address_and_the_return(name, summarizer):
    record = sample(name)
    compactor = Compactor(Policy(history_tokens=700, summarizer=summarizer), ScriptedClient(reply="They chatted."))
    messages, state = list(record["messages"]), None
    for _ in range(10):
        messages += small_talk(3)
        context = compactor.compact(messages, state)
        assert context.outcome.status == "compacted"
        state = context.state
    assert all(any(answer in context.summary for answer in probe["answers"]) for probe in record["probes"][:2])


def test_last_n_counts_the_question_and_starts_on_a_user_turn():
    assert build(numbered(11), mode="last_n", last_n=4).messages == numbered(11)[-3:]


def test_full_ignores_the_history_budget():
    assert build(numbered(101), mode="full", history_tokens=50).messages == numbered(101)


def test_the_window_says_that_it_left_something_out():
    context = build(numbered(41), mode="window", history_tokens=100)
    assert context.messages[0]["content"].startswith("[Earlier messages were left out.]")
    assert context.messages[1:] == numbered(41)[1 - len(context.messages) :]
    assert 70 < context.tokens.history <= 100
    assert build(numbered(5), mode="window").messages == numbered(5)


def test_priority_eviction_drops_small_talk_first_but_not_the_floor():
    messages = [*talk("My locker is LK-4410.", "Noted."), *small_talk(20), user("Which locker?")]
    assert "LK-4410" not in text_of(build(messages, mode="window", history_tokens=230).messages)
    context = build(messages, mode="window", history_tokens=230, eviction="priority")
    assert "LK-4410" in text_of(context.messages)
    assert context.messages[-7:] == messages[-7:]


def test_the_floor_of_rounds_survives_a_block_eviction():
    for length in range(21, 61, 2):
        assert build(numbered(length), mode="window", history_tokens=200, evict_share=0.9).outcome.kept >= 7


def test_the_budget_follows_the_window():
    context = build([system("Be kind."), *numbered(401)], mode="window", context_window=4000)
    assert context.budget.history == 4000 * 0.85 - 1000 - context.tokens.system


def test_a_worked_budget_of_8192():
    settings = {"context_window": 8192, "usable_share": 1, "knowledge_tokens": 3000, "history_tokens": 3500}
    messages = [system("rule " * 495), *numbered(801)]
    context = build(
        messages, [f"passage{n} " + "text " * 95 for n in range(50)], mode="hybrid", reply_tokens=1192, **settings
    )
    assert context.tokens.system == 500
    assert 2850 < context.tokens.knowledge <= 3000
    assert context.budget.history == 3500
    assert context.tokens.total <= 8192 - 1192
    assert "passage0 " in context.messages[-1]["content"] and "passage49" not in text_of(context.messages)


def test_tool_schemas_count():
    tools = [{"type": "function", "function": {"name": "f", "description": "word " * 500}}]
    without, with_tools = (build(numbered(401), tools=t, mode="window", context_window=3000) for t in (None, tools))
    assert without.budget.history - with_tools.budget.history == with_tools.tokens.tools > 500


def test_an_image_costs_a_fixed_estimate():
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "QUJD" * 100_000}}
    context = build([user([image])])
    assert context.messages == [user([image])]
    assert context.tokens.total == ATTACHMENT_TOKENS + 4


def test_the_context_fits_every_target_and_says_whether_counts_are_exact():
    messages = [*sample("support_zh")["messages"], user("还有吗？")]
    targets = ["gpt-4o", "anthropic/claude-haiku-4-5"]
    context = build(messages, mode="window", history_tokens=600, target_models=targets)
    counts = [Compactor().full_tokens(context.messages, model=model) for model in targets]
    assert all(count.history <= 600 for count in counts)
    assert [count.exact for count in counts] == [True, False]


def test_a_reported_correction_scales_the_count():
    limits = {"gemini/gemini-3.5-flash": {"token_scale": 2}}
    plain, scaled = (build(numbered(9), target_models=list(limits), model_limits=given) for given in ({}, limits))
    assert scaled.tokens.total - 36 == 2 * (plain.tokens.total - 36)


def diary(*entries):
    dated = [user(text, name="Mira", timestamp=f"{day}T09:00:00") for day, text in entries]
    return [message for entry in dated for message in (entry, assistant("I see."), *small_talk(12))]


@pytest.mark.parametrize(
    ("said", "question"),
    [
        ("We planted a quince tree behind the shed.", "What did we plant behind the shed?"),
        ("我们在后院种了一棵石榴树。", "后院种的是什么树？"),
        ("I bought a second-hand cello.", "What did I buy?"),
        ("We planted a quince tree behind the shed.", "What happened on 4 March?"),
    ],
)
def test_recall_quotes_the_old_turn_with_speaker_and_date(said, question):
    history = diary(("2026-01-10", "The roof leaks."), ("2026-03-04", said), ("2026-05-20", "The car is fixed."))
    asked = build([*history, user(question)], mode="hybrid", history_tokens=500).messages[-1]["content"]
    assert f"[2026-03-04]\nMira: {said}" in asked
    assert asked.endswith(question)


def test_recall_leaves_the_prefix_alone():
    history = sample("planning_en")["messages"]
    compactor = Compactor(Policy(mode="hybrid", history_tokens=900))
    first = compactor.build([*history, user("What is the budget?")])
    second = compactor.build([*history, user("Who brings the food?")], first.state)
    assert first.messages[:-1] == second.messages[:-1]
    assert first.fates != second.fates


def test_vectors_find_what_shares_no_word_and_are_embedded_once():
    client = ScriptedClient(vector=lambda text: [float("spaniel" in text or "dog" in text), 0.1])
    history = [*diary(("2026-01-10", "Our spaniel is unwell.")), *small_talk(10), user("How is the dog doing lately?")]
    settings = {"mode": "hybrid", "history_tokens": 400}
    assert "spaniel" not in build(history, **settings).messages[-1]["content"]
    compactor = Compactor(Policy(embedding={"model": "some/embedder"}, **settings), client)
    for _ in range(2):
        context = compactor.build(history)
        assert "Our spaniel is unwell." in context.messages[-1]["content"]
    assert len(client.embedded) == 1


def test_a_failing_embedder_leaves_lexical_recall():
    def fail(text):
        raise ModelError("It is down.")

    history = [*diary(("2026-01-10", "The roof leaks.")), user("What leaks in the roof?")]
    context = build(
        history, client=ScriptedClient(vector=fail), mode="hybrid", history_tokens=300, embedding={"model": "x"}
    )
    assert "The roof leaks." in context.messages[-1]["content"]
    assert "It is down." in context.outcome.warnings[0]


def test_a_cache_mark_reaches_anthropic_alone():
    marked = [{"type": "text", "text": "Be kind.", "cache_control": {"type": "ephemeral"}}]
    messages = [system(marked), user(marked)]
    assert Compactor().build(messages, model="anthropic/claude-haiku-4-5").messages == messages
    plain = [{"type": "text", "text": "Be kind."}]
    assert Compactor().build(messages, model="gpt-4o").messages == [system(plain), user(plain)]
