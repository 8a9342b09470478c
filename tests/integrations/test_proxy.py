import re
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from compactlab import Compactor, InputError, Policy
from support.proxy import PROVIDER_KEY, deployment, running_proxy
from support.scripted import ScriptedClient
from support.standins import MODELS, Fail, StandIns

POLICY = Policy(summarizer="current", history_tokens=700, keep_recent=2, reply_tokens=100)
SUMMARY = "The customer asked about a parcel."
COMPACT = {"role": "user", "content": "/compact"}


def user(text):
    return {"role": "user", "content": text}


def chat(order, rounds=4):
    """Every conversation opens with the same words."""
    said = [
        "Hello.",
        f"My order number is {order}.",
        *(f"Tell me more about wrapping, part {n}." for n in range(rounds)),
    ]
    reply = {
        "role": "assistant",
        "content": "Of course. We wrap each parcel by hand, in paper, and tie it with string.",
    }
    return [{"role": "system", "content": "Be brief."}, *(message for text in said for message in (user(text), reply))]


def is_summary(call):
    return "Be brief." not in call.text


def respond(call):
    return SUMMARY if is_summary(call) else "Orders: " + " ".join(sorted(set(re.findall(r"ZX-\d+", call.text))))


def say(client, messages, model="gpt", **options):
    """Sends a turn, and gives the history with its reply as a client would keep it."""
    response = client.chat.completions.create(model=model, messages=messages, **options)
    if options.get("stream"):
        text = "".join(chunk.choices[0].delta.content or "" for chunk in response if chunk.choices)
    else:
        text = response.choices[0].message.content
    return [*messages, {"role": "assistant", "content": text}]


def groups(server):
    return [
        deployment("gpt", server, "openai"),
        deployment("claude", server, "anthropic"),
        deployment("small", server, "deepseek", max_input_tokens=2000),
    ]


@pytest.fixture(scope="module")
def providers():
    with StandIns(respond) as server:
        yield server


@pytest.fixture
def server(providers):
    providers.calls.clear()
    providers.reply = respond
    yield providers
    assert not providers.refusals


@pytest.fixture(scope="module")
def client(providers, tmp_path_factory):
    with running_proxy(tmp_path_factory.mktemp("proxy"), POLICY, groups(providers), {"default": "small"}) as client:
        yield client


def test_the_provider_gets_what_the_library_builds(client, server):
    messages = [*chat("ZX-10001", rounds=30), user("Which order was it?")]
    raw = client().chat.completions.with_raw_response.create(model="gpt", messages=messages)
    expected = Compactor(POLICY, ScriptedClient(reply=SUMMARY)).build(messages, model=MODELS["openai"])
    assert server.calls[-1].body["messages"] == expected.messages
    assert raw.headers["x-compactlab-status"] == expected.outcome.status == "compacted"
    assert [is_summary(call) for call in server.calls] == [True, False]


@pytest.mark.parametrize("stream", [False, True])
def test_compact_is_answered_by_the_hook_and_holds_after_a_model_switch(client, server, stream):
    order = f"ZX-2000{stream:d}"
    history = say(client(), [*chat(order), user("/compact the order number")], stream=stream)
    assert history[-1]["content"].startswith("Summarized 10 messages")
    assert len(server.calls) == 1 and "the order number" in server.calls[0].text
    for model, provider in (("gpt", "openai"), ("claude", "anthropic"), ("default", "deepseek")):
        history = say(client(), [*history, user("Which order was it?")], model, stream=stream)
        sent = server.calls[-1]
        assert history[-1]["content"] == f"Orders: {order}" and sent.provider == provider
        assert SUMMARY in sent.text and len(sent.body["messages"]) <= len(history) - 10
        assert "/compact" not in sent.text and "Summarized" not in sent.text
    assert sum(map(is_summary, server.calls)) == 1


def test_state_is_found_without_the_command_and_under_a_new_system_prompt(client, server):
    history = chat("ZX-30001")
    say(client(), [*history, COMPACT])
    say(client(), [{"role": "system", "content": "Be brief. It is Monday."}, *history[1:], user("And now?")])
    assert SUMMARY in server.calls[-1].text


@pytest.mark.parametrize(("key", "options"), [("sk-other", {"user": "first"}), ("sk-tenant", {"user": "second"})])
def test_another_caller_with_the_same_history_gets_no_summary(client, server, key, options):
    history = [*say(client(), [*chat(f"ZX-4{len(key)}000"), COMPACT], user="first"), user("And now?")]
    say(client(key), history, **options)
    assert SUMMARY not in server.calls[-1].text
    say(client(), history, user="first")
    assert SUMMARY in server.calls[-1].text


def test_a_failing_summarizer_loses_nothing_and_leaks_no_key(client, server):
    server.reply = lambda call: Fail(401, f"Bad key {call.key}") if is_summary(call) else respond(call)
    told = say(client(), [*chat("ZX-50001"), COMPACT])[-1]["content"]
    assert "history is unchanged" in told and "did not accept the key" in told and PROVIDER_KEY not in told
    messages = [*chat("ZX-50002", rounds=30), user("Which order was it?")]
    raw = client().chat.completions.with_raw_response.create(model="gpt", messages=messages)
    assert raw.headers["x-compactlab-status"] == "failed" and server.calls[-1].body["messages"] == messages


def test_an_alias_has_the_window_of_its_deployment(client, server):
    with pytest.raises(openai.BadRequestError, match="over the model's window of 2,000"):
        say(client(), [user("word " * 3000)], "default")
    assert not server.calls


def test_twenty_users_at_once_cross_nothing(client, server):
    shared = client()

    def converse(number):
        history = say(shared, [*chat(f"ZX-6{number:04}"), COMPACT])
        return say(shared, [*history, user("Which order was it?")], "claude", stream=number % 2 == 0)[-1]["content"]

    with ThreadPoolExecutor(20) as pool:
        assert list(pool.map(converse, range(20))) == [f"Orders: ZX-6{number:04}" for number in range(20)]
    assert sum(map(is_summary, server.calls)) == 20
    assert all(SUMMARY in call.text for call in server.calls if not is_summary(call))


@pytest.mark.skipif(not shutil.which("redis-server"), reason="needs redis-server")
def test_workers_share_state_through_redis_and_outlive_it(server, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = {"host": "127.0.0.1", "port": probe.getsockname()[1]}
    redis = subprocess.Popen(["redis-server", "--bind", "127.0.0.1", "--port", str(address["port"]), "--save", ""])
    try:
        with running_proxy(tmp_path, POLICY, groups(server), coordination_redis=address) as first:
            history = say(first(), [*chat("ZX-70001"), COMPACT])
        with running_proxy(tmp_path, POLICY, groups(server), coordination_redis=address) as second:
            history = say(second(), [*history, user("Which order was it?")])
            assert [is_summary(call) for call in server.calls] == [True, False] and SUMMARY in server.calls[-1].text
            redis.kill()
            assert say(second(), [*history, user("And again?")])[-1]["content"] == "Orders: ZX-70001"
    finally:
        redis.kill()
        redis.wait()


def test_a_missing_or_bad_policy_stops_the_start(monkeypatch, tmp_path):
    from compactlab.models.client import load_litellm

    load_litellm()
    from compactlab.integrations import proxy

    monkeypatch.delenv("COMPACTLAB_POLICY", raising=False)
    with pytest.raises(InputError, match="COMPACTLAB_POLICY"):
        _ = proxy.hook
    (tmp_path / "policy.json").write_text('{"keep_resent": 2}')
    monkeypatch.setenv("COMPACTLAB_POLICY", "policy.json")
    with pytest.raises(InputError, match="keep_resent"):
        _ = proxy.hook
