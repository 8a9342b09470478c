import asyncio
import copy
import json
import subprocess
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from email.utils import formatdate
from pathlib import Path

import pytest

from compactlab.models.calls import Endpoint, ModelError, Request, Usage
from compactlab.models.keys import remember_key
from compactlab.models.providers import PROVIDERS
from compactlab.models.thinking import thinking_room
from support.limits import output_limit
from support.scripted import word_vector
from support.standins import EMBEDDING_MODEL, Fail, Hang, Raw, Say, StandIns, count_tokens
from support.wire import FORMATS

HELLO = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "你好, where is my order?"}]
PLANTED = "planted0Secret9value4Tests"


@pytest.fixture
def ask(client, server, provider, way):
    def ask(*steps, messages=HELLO, client=client, **fields):
        server.queue(*steps)
        return way(client, Request(server.endpoint(provider, **fields), messages))

    return ask


def failure(call, *arguments, **options):
    with pytest.raises(ModelError) as caught:
        call(*arguments, **options)
    assert "litellm" not in str(caught.value).lower()
    return caught.value


def test_a_reply_has_its_text_and_the_reported_usage_but_no_reasoning(ask, server, provider):
    reply = ask(Say("On its way, 明天到.", reasoning="Let me look.", cached=3))
    assert (reply.text, reply.finish) == ("On its way, 明天到.", "stop")
    cached = 0 if provider == "ollama" else 3
    assert replace(reply.usage, thinking_tokens=0) == Usage(
        count_tokens(server.calls[0].text), count_tokens(reply.text), cached
    )
    assert reply.seconds > 0
    assert server.calls[0].text == "Be brief.\n你好, where is my order?"


def test_missing_usage_is_unknown(ask, provider):
    if provider == "ollama":
        pytest.skip("Ollama always counts")
    assert ask(Say("Fine.", usage=False)).usage is None


@pytest.mark.parametrize("finish", ["length", "refusal", "tool_calls", "error"])
def test_an_unfinished_reply_says_why(ask, provider, finish):
    if (provider, finish) in {("anthropic", "error"), ("ollama", "error"), ("ollama", "refusal")}:
        pytest.skip("The provider has no such stop reason")
    assert ask(Say("The code is QX-", finish)).finish == finish


@pytest.mark.parametrize("prefix", ["groq", "hosted_vllm", "lm_studio", "mistral", "moonshot", "xai", "zai"])
def test_a_stream_that_fails_part_way_is_not_finished_at_any_provider_of_openais_protocol(client, server, prefix):
    server.queue(Say("The code is QX-", "error"), 'It said "finish_reason": "error".')
    request = Request(server.endpoint("deepseek", f"{prefix}/some-model"), HELLO)
    assert [list(client.stream(request))[-1].finish for _ in range(2)] == ["error", "stop"]


def test_reasoning_that_uses_up_the_limit_leaves_no_text(ask):
    reply = ask(Say("", "length", reasoning="Hmm."))
    assert (reply.text, reply.finish) == ("", "length")


@pytest.mark.parametrize(
    ("raw", "text", "finish"),
    [
        ("<think>Hmm.</think>\n\nBlue.", "Blue.", "stop"),
        ("\n<thinking>Hmm.</thinking>Blue.", "Blue.", "stop"),
        ("Hmm.\n</think>\nBlue.", "Blue.", "stop"),
        ("<think>Hmm, the", "", "length"),
        ("Wrap it in <think> and </think> tags.", "Wrap it in <think> and </think> tags.", "stop"),
    ],
)
def test_think_blocks_are_not_part_of_the_answer(client, server, way, raw, text, finish):
    server.queue(raw)
    reply = way(client, Request(server.endpoint(), HELLO))
    assert (reply.text, reply.finish) == (text, finish)


def test_a_stream_shows_the_answer_in_pieces(client, server, provider):
    server.queue("<think>Let me see.</think> It is on its way.")
    *pieces, reply = client.stream(Request(server.endpoint(provider), HELLO))
    assert len(pieces) > 1
    assert "".join(pieces) == reply.text == "It is on its way."


@pytest.mark.parametrize("broken", ["cut", "early"])
def test_a_broken_stream_is_an_error_and_is_not_repeated(client, server, provider, broken):
    server.queue(Say("A long answer that never ends.", broken=broken))
    error = failure(list, client.stream(Request(server.endpoint(provider), HELLO)))
    assert error.kind in ("connection", "bad_reply")
    assert len(server.calls) == 1


def test_an_error_event_in_a_stream_is_an_error(client, server, provider):
    event = json.dumps(FORMATS[provider].error(500, "Overloaded"))
    server.reply = Raw(f"{event}\n" if provider == "ollama" else f"data: {event}\n\n")
    error = failure(list, client.stream(Request(server.endpoint(provider), HELLO)))
    assert error.kind == "server"
    assert "Overloaded" in str(error)


def test_a_rate_limit_is_waited_out_as_asked(ask, server, waits):
    assert ask(Fail(429, retry_after=7), "Now.").text == "Now."
    assert (waits, len(server.calls)) == ([7], 2)


def test_a_wait_may_be_a_date_or_in_the_body(client, server, waits):
    server.queue(Fail(429, retry_after=formatdate(time.time() + 50, usegmt=True)), Fail(429, "retryDelay: 12s"))
    client.complete(Request(server.endpoint("gemini"), HELLO))
    assert 0 < waits[0] <= 50
    assert waits[1] == 12


@pytest.mark.parametrize(
    ("step", "kind", "calls", "words"),
    [
        (Fail(401, "Bad key."), "auth", 1, "Bad key."),
        (Fail(400, "No such option."), "bad_request", 1, "No such option."),
        (Fail(404, "No such model."), "bad_request", 1, "No such model."),
        (Fail(429), "rate_limit", 3, "3 attempts"),
        (Fail(429, retry_after=3600), "rate_limit", 1, "3600 seconds"),
        (Fail(429, "insufficient_quota"), "rate_limit", 1, "quota"),
        (Fail(500, "服务繁忙"), "server", 3, "服务繁忙"),
    ],
    ids=lambda value: getattr(value, "status", ""),
)
def test_http_errors_are_named_and_retried_within_bounds(ask, server, waits, step, kind, calls, words):
    server.reply = step
    error = failure(ask)
    assert (error.kind, len(server.calls), len(waits)) == (kind, calls, calls - 1)
    assert words in str(error)
    assert waits == sorted(waits)


@pytest.mark.parametrize("body", [Raw(), Raw('{"choices": []}'), Raw("<html>Sign in</html>")], ids=lambda raw: raw.body)
def test_an_unreadable_reply_is_an_error(ask, server, body):
    server.reply = body
    assert failure(ask).kind in ("bad_reply", "connection")


def test_a_silent_provider_times_out(ask, client):
    assert failure(ask, Hang(), client=replace(client, timeout=0.1, attempts=1)).kind == "timeout"


def test_a_server_that_is_down_is_a_connection_error(client, provider, way):
    with StandIns() as stopped:
        endpoint = stopped.endpoint(provider)
    assert failure(way, client, Request(endpoint, HELLO)).kind == "connection"


def test_a_wrong_address_says_what_to_check(ask, server, provider):
    message = str(failure(ask, Fail(404, "<html><body>Not Found</body></html>")))
    assert "was not found" in message and server.url(provider) in message and "html" not in message


def test_overflow_is_named_and_not_retried(ask, server):
    server.window = 5
    assert failure(ask).kind == "overflow"
    assert len(server.calls) == 1


def test_an_echoed_key_reaches_no_error_log_or_output(ask, server, capfd, caplog):
    remember_key("GATEWAY", f"{PLANTED}\n")
    server.key = "another"
    error = failure(ask, api_key_env="GATEWAY")
    assert server.calls[0].key == PLANTED
    assert error.kind == "auth"
    assert error.__context__ is None
    assert PLANTED not in "".join([*traceback.format_exception(error), *capfd.readouterr(), caplog.text])


def test_a_providers_key_does_not_go_to_another_url(ask, server, provider, monkeypatch):
    for name in (f"{provider.upper()}_API_KEY", "OPENAI_API_KEY", "GOOGLE_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, PLANTED)
    ask()
    assert PLANTED not in repr(server.calls)


def test_odd_text_is_sent_and_the_callers_messages_stay_as_they_were(ask, server):
    messages = [HELLO[0], {"role": "user", "content": "a\ud83d b\x00 <|endoftext|>"}]
    before = copy.deepcopy(messages)
    ask(messages=messages)
    assert server.calls[0].text.endswith("a\ufffd b\x00 <|endoftext|>")
    assert messages == before


def test_every_provider_takes_the_tool_sample(ask):
    sample = json.loads((Path(__file__).parents[2] / "sample_sessions" / "tools_en.json").read_bytes())
    assert ask("Yes.", messages=[*sample["messages"], HELLO[1]]).text == "Yes."


def test_the_output_limit_is_sent(client, server, provider):
    client.complete(Request(server.endpoint(provider), HELLO, max_tokens=321))
    assert output_limit(server.calls[0].body) == 321 + thinking_room(server.endpoint(provider))


def test_every_listed_openai_model_can_be_called_on_a_chat_only_gateway(client, server):
    for model in PROVIDERS[0].models:
        assert client.complete(Request(server.endpoint(model=model), HELLO, max_tokens=50)).text == "OK."


def test_an_unknown_name_says_what_to_do(client):
    assert "openai/NAME" in str(failure(client.complete, Request(Endpoint(model="my-alias"), HELLO)))


def test_sync_calls_work_inside_a_running_loop(client, server, provider):
    async def cell():
        request = Request(server.endpoint(provider), HELLO)
        return client.complete(request).text, next(client.stream(request))

    assert asyncio.run(cell()) == ("OK.", "OK.")


def test_twenty_calls_run_at_once_and_do_not_cross(client, server, provider):
    together = threading.Barrier(20, timeout=30)

    def echo(call):
        together.wait()
        return call.text

    server.reply = echo
    requests = [Request(server.endpoint(provider), [{"role": "user", "content": str(n)}]) for n in range(20)]
    with ThreadPoolExecutor(20) as pool:
        assert [reply.text for reply in pool.map(client.complete, requests)] == [str(n) for n in range(20)]


def test_embeddings_come_in_order_across_batches_and_retries(client, server):
    texts = [f"text {n}" for n in range(100)]
    server.queue(Fail(429, retry_after=0.01))
    assert client.embed(server.endpoint(model=EMBEDDING_MODEL), texts) == [word_vector(text) for text in texts]
    assert len(server.calls) == 3
    assert client.embed(server.endpoint(model=EMBEDDING_MODEL), []) == []


def test_missing_vectors_are_an_error(client, server):
    server.reply = Raw('{"data": [{"index": 0, "embedding": [1.0]}]}')
    assert failure(client.embed, server.endpoint(model=EMBEDDING_MODEL), ["a", "b"]).kind == "bad_reply"


def test_litellm_is_imported_late_offline_and_silent(server):
    server.reply = Fail(500)
    script = f"""
import os, sys
from compactlab.models.calls import Endpoint, ModelError
from compactlab.models.client import LiteLLMClient
client = LiteLLMClient(attempts=1)
assert "litellm" not in sys.modules
try:
    client.embed(Endpoint(model="alias", api_base={server.url()!r}), ["Hi"])
except ModelError as error:
    print(error.kind, os.environ["LITELLM_OFFLINE_MODE"])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("server true\n", "")
    assert len(server.calls) == 1
