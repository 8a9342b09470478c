"""200 calls to a stand-in that takes 0.5 s, 20 at a time on threads, against the ideal 5 s."""

import time
from concurrent.futures import ThreadPoolExecutor

from provider import endpoints

from compactlab.models.calls import Request
from compactlab.models.client import LiteLLMClient

CALLS, AT_ONCE, DELAY = 200, 20, 0.5


def main() -> None:
    client = LiteLLMClient()
    with endpoints(DELAY) as served, ThreadPoolExecutor(AT_ONCE) as pool:
        for provider, endpoint in served.items():
            request = Request(endpoint, [{"role": "user", "content": "Where is my order?"}])
            client.complete(request)  # The first call pays for imports.
            started = time.perf_counter()
            list(pool.map(client.complete, [request] * CALLS))
            seconds = time.perf_counter() - started
            print(f"{provider:10} {seconds:5.2f} s  {seconds / (CALLS / AT_ONCE * DELAY):.2f}x the ideal")


if __name__ == "__main__":
    main()
