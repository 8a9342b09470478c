"""Time and memory of a search: python benchmarks/search.py [CONVERSATIONS ...] [--calls]

200 policies over conversations of 100 messages, half of them Chinese, on two worker processes.
With --calls, a grid of 200 calls to a stand-in that takes 0.5 s, 20 at a time.
"""

import random
import re
import resource
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from compactlab import Conversation, Policy, Probe, load
from compactlab.lab import Caller, Grid, optimize, run_grid
from compactlab.lab.search.space import search_space

ROOT = Path(__file__).parent.parent


def conversations(count: int) -> list[Conversation]:
    """Rounds of the samples in a new order, with new digits and a tag, so that no message is in two conversations."""
    pools = []
    for names in (["support_en", "planning_en"], ["support_zh"]):
        said = [
            [m for m in c.messages if m["role"] != "system"]
            for n in names
            for c in load(ROOT / f"sample_sessions/{n}.json")
        ]
        pools.append([messages[at : at + 2] for messages in said for at in range(0, len(messages) - 1, 2)])
    made = []
    for number in range(count):
        chance = random.Random(number)
        digits: dict[str, str] = {}

        def renumber(found: re.Match[str], chance: random.Random = chance, digits: dict[str, str] = digits) -> str:
            return digits.setdefault(found[0], "".join(chance.choices("123456789", k=len(found[0]))))

        picked = [message for pair in chance.choices(pools[number % 2], k=50) for message in pair]
        texts = [re.sub(r"\d{3,}", renumber, m["content"]) + f" ({number}.{at})" for at, m in enumerate(picked)]
        made.append(Conversation([{"role": m["role"], "content": t} for m, t in zip(picked, texts, strict=True)]))
    return made


def search(count: int) -> None:
    logs = conversations(count)
    space = search_space(logs, steps=21)
    policies = random.Random(0).sample(space, 200)
    started = time.perf_counter()
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        result = optimize(logs, policies=policies, executor=pool)
    wall = time.perf_counter() - started
    own, workers = resource.getrusage(resource.RUSAGE_SELF), resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = sum(usage.ru_utime + usage.ru_stime for usage in (own, workers))
    memory = f"{own.ru_maxrss // 1024} MB in the parent, {workers.ru_maxrss // 1024} MB in a worker"
    print(f"{len(policies)} policies, {count:,} conversations: {wall:.0f} s, {cpu:.0f} s of CPU, {memory}")
    print(f"  {result.headline()} ({result.status}, {len(result.overview())} trials)")


def calls() -> None:
    from provider import endpoints

    with endpoints(0.5) as served:
        # The first, small run loads litellm and the tokenizer and opens the connections.
        for log, count in zip(conversations(3)[::2], (20, 200), strict=True):
            probes = tuple(Probe(f"What is item {number}?", ("none",)) for number in range(count))
            asked, policy = Conversation(log.messages, probes=probes), Policy(history_tokens=1000)
            grid = Grid([asked], [policy], [served["openai"]], ["user"], controls=False)
            started = time.perf_counter()
            result = run_grid(grid, Caller(concurrency=20))
            wall = time.perf_counter() - started
    print(f"{result.calls} calls: {wall:.2f} s, {wall / 5:.2f} times the ideal 5 s")


if __name__ == "__main__":
    sizes = [argument for argument in sys.argv[1:] if argument != "--calls"] or ["100", "1000"]
    if "--calls" in sys.argv:
        calls()
    elif len(sizes) == 1:
        search(int(sizes[0]))
    else:
        # A process for each size, so that each has its own peak memory and cold caches.
        for size in sizes:
            subprocess.run([sys.executable, __file__, size], check=True)
