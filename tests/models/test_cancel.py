import threading
from dataclasses import replace

import pytest

from compactlab.models.calls import CallCancelledError, Request
from support.standins import EMBEDDING_MODEL, Fail, Hang, wait_for_abandoned_calls

ASK = [{"role": "user", "content": "Where is my order?"}]


@pytest.fixture
def stop():
    return threading.Event()


def test_a_call_to_a_silent_model_ends_and_is_not_sent_again(client, server, way, stop):
    server.reply = lambda call: stop.set() or Hang()
    with pytest.raises(CallCancelledError):
        way(replace(client, stop=stop, timeout=1000), Request(server.endpoint(), ASK))
    server.stopped.set()
    wait_for_abandoned_calls()
    assert len(server.calls) == 1


def test_a_call_that_is_cancelled_between_attempts_makes_no_other(client, server, way, stop):
    server.reply = Fail(500)
    client = replace(client, stop=stop, on_attempt=lambda attempt: attempt.pause and stop.set())
    with pytest.raises(CallCancelledError):
        way(client, Request(server.endpoint(), ASK))
    wait_for_abandoned_calls()
    assert len(server.calls) == 1


def test_a_call_that_is_cancelled_while_it_is_prepared_is_not_sent(client, server, provider, way, stop):
    client = replace(client, stop=stop, on_attempt=lambda attempt: stop.set())
    with pytest.raises(CallCancelledError):
        way(client, Request(server.endpoint(provider), ASK))
    wait_for_abandoned_calls()
    assert not server.calls


def test_embedding_stops_between_batches(client, server, stop):
    server.reply = lambda call: stop.set() or "OK."
    with pytest.raises(CallCancelledError):
        replace(client, stop=stop).embed(server.endpoint(model=EMBEDDING_MODEL), ["a"] * 300)
    wait_for_abandoned_calls()
    assert len(server.calls) == 1


def test_each_attempt_and_each_wait_is_reported(client, server, way, stop):
    seen = []
    server.queue(Fail(429, retry_after=40))
    assert way(replace(client, stop=stop, on_attempt=seen.append), Request(server.endpoint(), ASK)).text == "OK."
    assert [(attempt.number, attempt.pause) for attempt in seen] == [(1, None), (1, 40), (2, None)]
    assert "rate limit or quota. Attempt 2 of 3 starts in" in seen[1].describe()
    assert "attempt 2 of 3" in seen[2].describe()
