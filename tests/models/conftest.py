import asyncio

import pytest

from compactlab.models import keys
from compactlab.models.client import LiteLLMClient
from support.standins import ALL_PROVIDERS, StandIns

WAYS = {
    "sync": lambda client, request: client.complete(request),
    "async": lambda client, request: asyncio.run(client.acomplete(request)),
    "stream": lambda client, request: list(client.stream(request))[-1],
}


@pytest.fixture(params=WAYS)
def way(request):
    return WAYS[request.param]


@pytest.fixture(autouse=True)
def no_typed_keys(monkeypatch):
    monkeypatch.setattr(keys, "_typed", {})
    monkeypatch.setattr(keys, "_seen", set())


@pytest.fixture
def server():
    with StandIns() as server:
        yield server


@pytest.fixture
def waits():
    return []


@pytest.fixture
def client(waits):
    async def async_sleep(seconds):
        waits.append(seconds)

    return LiteLLMClient(sleep=waits.append, async_sleep=async_sleep)


@pytest.fixture(params=ALL_PROVIDERS)
def provider(request):
    return request.param
