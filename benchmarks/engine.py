"""The engine's speed beside its peers. Both sides start from OpenAI dicts, freshly parsed as a server gets them.

Usage: python benchmarks/engine.py
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import cache

from conversations import conversation

os.environ["LITELLM_OFFLINE_MODE"] = "true"

import litellm
from langchain_core.messages import trim_messages

from compactlab import Compactor, Policy
from compactlab.models.tokenizers import encoder

BUDGET = 3000
RUNS = 5


@cache
def _length(text):
    return len(encoder("o200k_base")(text))


def langchain(messages):
    def count(chosen):
        return sum(_length(message.content) + 4 for message in chosen)

    trim_messages(messages, max_tokens=BUDGET, token_counter=count, strategy="last", start_on="human")


def compress(messages):
    litellm.compress(messages, model="gpt-4o", compression_trigger=BUDGET, compression_target=BUDGET)


def seconds(call, messages):
    fresh = json.loads(json.dumps(messages))
    start = time.process_time()
    call(fresh)
    return time.process_time() - start


def next_turn(mode, peer, language, length):
    """Each side has seen the history up to the turn before."""
    history = conversation(language, length + 2 * RUNS + 2)
    compactor, state = Compactor(Policy(mode=mode, history_tokens=BUDGET)), None

    def ours(messages):
        nonlocal state
        state = compactor.build(messages, state).state

    turns = [history[: length + 2 * turn + 1] for turn in range(RUNS + 1)]
    return [(seconds(ours, turn), seconds(peer, turn)) for turn in turns][1:]


def first_call(mode, peer, language, length):
    """Neither side has seen these messages, though both have loaded their tokenizers."""
    compactor = Compactor(Policy(mode=mode, history_tokens=BUDGET))
    histories = (conversation(language, length + 1, seed=f"{mode}{length}{run}") for run in range(RUNS))
    return [(seconds(compactor.build, history), seconds(peer, history)) for history in histories]


def import_seconds(statement):
    """Both sides have bytecode, as an installed package does. The first run writes it."""
    script = f"import time; start = time.process_time(); {statement}; print(time.process_time() - start)"
    with tempfile.TemporaryDirectory() as folder:
        env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder}
        return min(float(subprocess.check_output([sys.executable, "-c", script], env=env)) for _ in range(4))


def report(what, ours, theirs):
    print(f"| {what} | {ours * 1000:,.1f} | {theirs * 1000:,.1f} | {theirs / ours:.2f}× |", flush=True)


def main():
    print("| What | compactlab, ms | Peer, ms | Peer ÷ compactlab |\n|---|---|---|---|")
    cases = (
        (next_turn, "window", langchain),
        (next_turn, "hybrid", compress),
        (first_call, "summary", compress),
        (first_call, "hybrid", compress),
    )
    for measure, mode, peer in cases:
        for language in ("en", "zh"):
            for length in (1000, 10_000):
                ours, theirs = map(statistics.median, zip(*measure(mode, peer, language, length), strict=True))
                report(f"`{mode}`, {measure.__name__.replace('_', ' ')}, {length:,} {language}", ours, theirs)
    theirs = import_seconds("import litellm")
    for statement in ("import compactlab", "from compactlab import Compactor, Policy"):
        report(f"`{statement}`", import_seconds(statement), theirs)


if __name__ == "__main__":
    main()
