"""One test for each kind of fault that users have reported in other compactors."""

import base64
from itertools import pairwise

import pytest

from compactlab import Compactor, Policy
from compactlab.models.calls import ModelError, Reply
from compactlab.models.tokenizers import encoder
from support.histories import assistant, calling, numbered, result, sample, system, talk, text_of, turn_by_turn, user
from support.scripted import ScriptedClient

BIKE = talk("My repair ticket is BK-3098.", "Got it.", "It needs new brakes.", "Added.", "Which ticket is mine?")


def summarized(reply, messages=BIKE, state=None):
    client = ScriptedClient(reply=reply)
    policy = Policy(keep_recent=1, summarizer={"model": "some/model"})
    return Compactor(policy, client).compact(messages, state), client


@pytest.mark.parametrize("mode", ["last_n", "summary"])
@pytest.mark.parametrize("count", range(1, 9))
def test_orphan_tool_result(mode, count):
    messages = [*BIKE[:3], calling("x", "y"), result("x", "Pads: 2"), result("y", "Cables: 0"), *BIKE[3:]]
    sent = Compactor(Policy(mode=mode, keep_recent=count, last_n=count)).compact(messages).messages
    assert sum(m["role"] == "tool" for m in sent) == sum(len(m.get("tool_calls", ())) for m in sent)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        pytest.param(ModelError("Too many requests.", "rate_limit"), "Too many requests.", id="error_text_as_summary"),
        pytest.param(" \n", "empty", id="empty_summary"),
        pytest.param(Reply("The ticket is BK-", "length"), "cut off", id="truncated_summary"),
        pytest.param(Reply("", "tool_calls"), "tool call", id="summariser_calls_a_tool"),
        pytest.param('<tool_call>{"name": "look_up"}</tool_call>', "tool call", id="summariser_imitates_a_call"),
        pytest.param("I'm sorry, but I can't help with that.", "refusal", id="refusal_in_words"),
        pytest.param("Sure! Is there anything else you need?", "carried on", id="summariser_chats_on"),
        pytest.param(RuntimeError("sk-secret"), "RuntimeError", id="client_bug"),
    ],
)
def test_a_bad_summary_is_never_stored(reply, cause):
    context, client = summarized(reply)
    assert (context.outcome.status, context.messages, context.state) == ("failed", BIKE, None)
    assert cause in context.outcome.reason and "sk-secret" not in context.outcome.reason
    assert len(client.requests) <= 2

    earlier, _ = summarized("Ticket BK-3098.")
    later, _ = summarized(reply, [*BIKE, assistant("BK-3098."), user("Thanks.")], earlier.state)
    assert later.state == earlier.state
    assert later.messages == [*earlier.messages, assistant("BK-3098."), user("Thanks.")]


def test_summariser_continues_chat():
    messages = [BIKE[0], calling("x", reasoning_content="Private musing."), result("x", "In the queue"), *BIKE[1:]]
    _, client = summarized("Notes.", messages)
    rules, data = client.requests[0].messages
    assert (rules["role"], data["role"]) == ("system", "user")
    assert "In the queue" in data["content"] and "Private musing" not in data["content"]
    assert "write only the summary" in data["content"].partition("</conversation>")[2]


@pytest.mark.parametrize("mode", ["last_n", "window", "summary"])
@pytest.mark.parametrize("count", [2, 4])
def test_first_message_not_user(mode, count):
    messages = [system("You fix bikes."), assistant("Welcome!"), *BIKE]
    sent = Compactor(Policy(mode=mode, keep_recent=count, last_n=count)).compact(messages).messages
    assert (sent[0], sent[1]["role"]) == (messages[0], "user")


def test_deepseek_reasoning_content():
    messages = [
        BIKE[0],
        assistant("Got it."),
        BIKE[2],
        calling("x", reasoning_content="Check stock."),
        result("x", "4"),
    ]
    deepseek, openai = (Compactor().build(messages, model=m).messages for m in ("deepseek/deepseek-v4-pro", "gpt-4o"))
    assert [m["reasoning_content"] for m in deepseek if m["role"] == "assistant"] == ["", "Check stock."]
    assert "reasoning_content" not in text_of(openai)


def test_gemini_thought_signature():
    def signature(call):
        sent = Compactor().build(
            [BIKE[0], call, result(call["tool_calls"][0]["id"], "4")], model="gemini/gemini-3.5-flash"
        )
        return sent.messages[1]["tool_calls"][0]

    placeholder = signature(calling("x"))["provider_specific_fields"]["thought_signature"]
    assert base64.b64decode(placeholder) == b"skip_thought_signature_validator"
    assert signature(calling("x__thought__UkVBTA==")) == calling("x__thought__UkVBTA==")["tool_calls"][0]
    finished = [BIKE[0], calling("x__thought__UkVBTA=="), result("x__thought__UkVBTA==", "4"), *BIKE[1:]]
    assert "UkVBTA" not in text_of(Compactor().build(finished, model="gpt-4o").messages)


def test_encrypted_content_after_switch():
    sealed = assistant("Got it.", reasoning_items=[{"type": "reasoning", "encrypted_content": "c2VhbGVk" * 500}])
    assert Compactor().build([BIKE[0], sealed, *BIKE[2:]]) == Compactor().build(BIKE)


@pytest.mark.parametrize("model", [None, "deepseek/deepseek-v4-pro", "anthropic/claude-haiku-4-5"])
def test_special_token_crash(model):
    messages = [user("What does <|endoftext|> or <｜end▁of▁sentence｜> mean?")]
    assert Compactor().build(messages, model=model).messages == messages


def test_cjk_undercount():
    context = Compactor(Policy(history_tokens=400)).build(sample("support_zh")["messages"], model="dashscope/qwen-plus")
    assert sum(len(encoder("o200k_base")(m["content"])) for m in context.messages[1:]) <= 400
    assert not context.tokens.exact


def test_prompt_cache_invalidation():
    def breaks(share):
        compactor = Compactor(Policy(mode="window", history_tokens=400, evict_share=share))
        sent = [context.messages for context in turn_by_turn(compactor, numbered(121))]
        return sum(after[: len(before)] != before for before, after in pairwise(sent))

    assert breaks(0) > 40
    assert breaks(0.5) < 10


def test_summary_wrong_language():
    messages = talk(
        "Necesito cambiar la cadena de mi bicicleta.", "Cuesta 30 euros.", "Vale.", "Perfecto.", "¿Cuánto era?"
    )
    context, client = summarized("La cadena cuesta 30 euros.", messages)
    assert "in the conversation's own language" in client.requests[0].messages[1]["content"]
    assert len(context.messages[0]["content"].split()) <= 5
    assert context.messages[-1] == messages[-1]
    assert "Necesito cambiar la cadena" in Compactor(Policy(keep_recent=1)).compact(messages).summary


def test_summary_treated_as_instruction():
    messages = talk(
        "Cancel the brake order.",
        "I will cancel the brake order.",
        "Did you?",
        "Yes, I have cancelled the brake order. I will email the receipt tomorrow.",
        "When do you close?",
    )
    context = Compactor(Policy(keep_recent=1)).compact(messages)
    assert context.summary.index("I will cancel") < context.summary.index("I have cancelled the brake order")
    assert context.messages[-1] == messages[-1]
