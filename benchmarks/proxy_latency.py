"""How long small requests take while the proxy compacts 10,000 messages: `python benchmarks/proxy_latency.py`."""

import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from conversations import conversation

from compactlab import Policy

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support.proxy import deployment, running_proxy
from support.standins import StandIns

SMALL = conversation("en", 9)


def seconds(client, messages):
    started = time.perf_counter()
    client.post("/chat/completions", body={"model": "bot", "messages": messages}, cast_to=object)
    return time.perf_counter() - started


def report(name, times):
    median, worst = statistics.median(times) * 1000, max(times) * 1000
    print(f"{name}: {len(times)} requests, median {median:.0f} ms, worst {worst:.0f} ms", flush=True)


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        StandIns() as server,
        running_proxy(Path(folder), Policy(), [deployment("bot", server, "openai")]) as connect,
        ThreadPoolExecutor(8) as pool,
    ):
        client = connect()
        for language in ("en", "zh"):
            seconds(client, conversation(language, 201))
        report("Idle", [seconds(client, SMALL) for _ in range(30)])
        for language, at_once in (("en", 1), ("zh", 1), ("en", 8)):
            histories = [conversation(language, 10_001, seed=at_once + number) for number in range(at_once)]
            long, times = [pool.submit(seconds, client, messages) for messages in histories], []
            while not all(each.done() for each in long):
                times.append(seconds(client, SMALL))
            report(f"Beside {at_once} in {language}, done in {max(each.result() for each in long):.1f} s", times)
