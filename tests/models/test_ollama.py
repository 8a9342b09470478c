import pytest

from compactlab.models.calls import Endpoint, ModelError, Request
from compactlab.models.routing import route
from support.standins import Say


def chat(rounds):
    exchange = [{"role": "user", "content": "the cat sat " * 50}, {"role": "assistant", "content": "on the mat " * 50}]
    return [*exchange * rounds, {"role": "user", "content": "Who sat?"}]


def in_openais_protocol(server):
    return Endpoint(model="openai/qwen3:8b", api_base=f"{server.url('ollama')}/v1")


def test_a_prompt_past_the_window_is_an_error_and_is_never_shortened(client, server, way):
    with pytest.raises(ModelError, match="larger context window") as caught:
        way(client, Request(server.endpoint("ollama"), chat(20)))
    assert caught.value.kind == "overflow" and not server.calls[0].truncated


def test_the_window_is_set_on_the_server(client, server, way):
    reply = way(client, Request(server.endpoint("ollama", context_window=16384), chat(20)))
    assert reply.usage.input_tokens > 4096 and not reply.maybe_truncated


def test_a_cut_off_reply_says_so_under_either_prefix(client, server, way):
    server.queue(Say("The code is QX-", "length"))
    assert way(client, Request(server.endpoint("ollama", "ollama/llama3.1"), chat(0))).finish == "length"


def test_the_usual_address_is_called_in_ollamas_own_protocol():
    endpoint = Endpoint(model="openai/qwen3:8b", api_base="http://gpu.example:11434/v1")
    assert route(endpoint).items() >= {"model": "ollama_chat/qwen3:8b", "api_base": "http://gpu.example:11434"}.items()
    assert route(endpoint, chat=False)["model"] == "openai/qwen3:8b"


def test_at_another_address_a_shortened_prompt_is_noticed(client, server, way):
    with pytest.raises(ModelError, match="read only") as caught:
        way(client, Request(in_openais_protocol(server), chat(40)))
    assert caught.value.kind == "overflow" and len(server.calls) == 1
    assert way(client, Request(in_openais_protocol(server), chat(15))).maybe_truncated and server.calls[1].truncated
    assert not way(client, Request(in_openais_protocol(server), chat(2))).maybe_truncated
