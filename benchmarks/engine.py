"""The engine's speed beside its peers. Both sides start from OpenAI dicts, freshly parsed as a server gets them.

Usage: python benchmarks/engine.py [ENGLISH.jsonl CHINESE.jsonl]

With two logs, the conversations are their messages in order. Without, they are generated from the samples.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import cache

from conversations import agent_run, conversation, from_log

os.environ["LITELLM_OFFLINE_MODE"] = "true"

import litellm
from langchain_core.messages import trim_messages

from compactlab import Compactor, Policy
from compactlab.models.tokenizers import encoder

BUDGET = 3000
RUNS = 5
LOGS = dict(zip(("en", "zh"), sys.argv[1:], strict=False))


@cache
def _length(text):
    return len(encoder("o200k_base")(text))


def langchain(messages):
    def count(chosen):
        return sum(_length(message.content) + 4 for message in chosen)

    trim_messages(messages, max_tokens=BUDGET, token_counter=count, strategy="last", start_on="human")


def compress(messages):
    litellm.compress(messages, model="gpt-4o", compression_trigger=BUDGET, compression_target=BUDGET)


def history_of(language, length, seed=0):
    return from_log(LOGS[language], length) if LOGS else conversation(language, length, seed)


def seconds(call, messages):
    fresh = json.loads(json.dumps(messages))
    start = time.process_time()
    call(fresh)
    return time.process_time() - start


def next_turn(mode, peer, language, length):
    """Each side has seen the history up to the turn before."""
    history = history_of(language, length + 2 * RUNS + 2)
    compactor, state = Compactor(Policy(mode=mode, history_tokens=BUDGET)), None

    def ours(messages):
        nonlocal state
        state = compactor.build(messages, state).state

    turns = [history[: length + 2 * turn + 1] for turn in range(RUNS + 1)]
    return [(seconds(ours, turn), seconds(peer, turn)) for turn in turns][1:]


def first_call(mode, peer, language, length):
    """Neither side has seen these messages, though both have loaded their tokenizers."""
    history, policy = history_of(language, length + 1), Policy(mode=mode, history_tokens=BUDGET)
    Compactor(policy).build(history[:201])
    return [(seconds(Compactor(policy).build, history), seconds(peer, history)) for _ in range(RUNS)]


def later_compaction(mode, peer, language, length):
    """The peer here is the same Compactor's first compaction, ten messages earlier."""
    history, pairs = history_of(language, length + 11), []
    for _ in range(RUNS):
        compactor = Compactor(Policy(mode=mode, history_tokens=BUDGET))
        first = seconds(compactor.compact, history[: length + 1])
        pairs.append((seconds(compactor.compact, history), first))
    return pairs


def next_step(steps=500):
    """The mean over twenty steps, so that the compactions among them count."""
    history, compactor = agent_run(steps + 20), Compactor(Policy(history_tokens=8000))
    state = compactor.build(history[: 2 * steps + 1]).state

    def ours(messages):
        nonlocal state
        state = compactor.build(messages, state).state

    own = statistics.mean(seconds(ours, history[: 2 * (steps + step) + 1]) for step in range(1, 21))
    return own, min(seconds(compress, history[: 2 * steps + 1]) for _ in range(2))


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
        (later_compaction, "summary", None),
    )
    for measure, mode, peer in cases:
        for language in ("en", "zh"):
            for length in (1000, 10_000) if measure is first_call else (10_000,):
                ours, theirs = map(statistics.median, zip(*measure(mode, peer, language, length), strict=True))
                report(f"`{mode}`, {measure.__name__.replace('_', ' ')}, {length:,} {language}", ours, theirs)
    report("`summary`, next step of 500", *next_step())
    theirs = import_seconds("import litellm")
    for statement in ("import compactlab", "from compactlab import Compactor, Policy"):
        report(f"`{statement}`", import_seconds(statement), theirs)


if __name__ == "__main__":
    main()
