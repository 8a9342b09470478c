"""The memory of a server that runs for long: `python benchmarks/memory.py [--proxy] [--mode MODE] [LOAD ...]`.

Each load runs in a process of its own, through one Compactor or through the real proxy against a stand-in. Every
conversation is new and is then let go. The figures are resident memory at the start and after each tenth.
"""

import argparse
import base64
import json
import random
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import psutil
from conversations import conversation

from compactlab import Compactor, Policy

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

MODEL = "openai/gpt-5.4-mini"


@cache
def _lines():
    return conversation("en", 2000), conversation("zh", 2000)


def text_chat(number):
    """A hundred messages, one chat in four Chinese. A new number in each message defeats the caches."""
    rng = random.Random(number)
    start = rng.randrange(900) * 2
    said = _lines()[number % 4 == 3][start : start + 101]
    return [{**message, "content": f"{message['content']} ({rng.getrandbits(32)})"} for message in said]


def photo_chat(number):
    """A text chat with three photos of 1 MB."""
    messages, rng = text_chat(number), random.Random(number)
    for message in messages[:60:20]:
        url = f"data:image/jpeg;base64,{base64.b64encode(rng.randbytes(1_000_000)).decode()}"
        photo = {"type": "image_url", "image_url": {"url": url}}
        message["content"] = [{"type": "text", "text": message["content"]}, photo]
    return messages


def large_result(number):
    """A tool's result of 1 MB, and the turn after it."""
    rng = random.Random(number)
    rows = [{"id": f"IN-{rng.getrandbits(32)}", "total": rng.randrange(9999), "state": "paid"} for _ in range(18_000)]
    call = {"id": "call_1", "type": "function", "function": {"name": "list_invoices", "arguments": "{}"}}
    return [
        {"role": "user", "content": "List the invoices."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "call_1", "content": json.dumps(rows)},
        {"role": "assistant", "content": "They are all paid."},
        {"role": "user", "content": "Which is the largest?"},
    ]


LOADS = {"photos": (photo_chat, 400), "results": (large_result, 260), "chats": (text_chat, 10_000)}


@contextmanager
def library(policy):
    compactor = Compactor(policy)
    yield (lambda messages: compactor.build(messages, model=MODEL)), psutil.Process()


@contextmanager
def proxy(policy):
    from support.proxy import deployment, running_proxy
    from support.standins import StandIns

    with (
        tempfile.TemporaryDirectory() as folder,
        StandIns() as server,
        running_proxy(Path(folder), policy, [deployment("bot", server, "openai")]) as connect,
    ):
        client = connect()

        def send(messages):
            client.post("/chat/completions", body={"model": "bot", "messages": messages}, cast_to=object)
            server.calls.clear()

        yield send, psutil.Process().children()[0]


def measure(load, count, serving, policy):
    with serving(policy) as (send, process):
        for number in range(count + 1):
            send(LOADS[load][0](number))
            if number % max(count // 10, 1) == 0:
                megabytes = process.memory_info().rss / 1e6
                print(f"{serving.__name__}, {policy.mode}, {number:,} {load}: {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("loads", nargs="*", metavar="LOAD", help=", ".join(LOADS))
    parser.add_argument("--proxy", action="store_true")
    parser.add_argument("--mode", default=Policy().mode)
    parser.add_argument("--count", type=int, help="How many conversations, in place of the load's own number.")
    given = parser.parse_args()
    if len(given.loads) == 1:
        (name,) = given.loads
        measure(name, given.count or LOADS[name][1], proxy if given.proxy else library, Policy(mode=given.mode))
    else:
        for name in given.loads or LOADS:
            options = [word for word in sys.argv[1:] if word not in LOADS]
            subprocess.run([sys.executable, __file__, name, *options], check=True)
