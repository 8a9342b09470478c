"""Time and peak memory of reading large logs: python benchmarks/importing.py [MEGABYTES] [CASE ...]"""

import csv
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

WORDS = "order refund parcel address invoice please thanks changed tomorrow delivery account number the to my is"
CHARACTERS = "订单退款包裹地址发票请谢已经修改明天配送账户号码的我是要到了"
Messages = list[dict[str, Any]]


def conversations() -> Iterator[Messages]:
    """Twenty messages of about 200 bytes each. Half the conversations are Chinese, and some messages have an emoji."""
    chance = random.Random(1)
    english = [" ".join(chance.choices(WORDS.split(), k=chance.randint(5, 55))) for _ in range(1000)]
    chinese = ["".join(chance.choices(CHARACTERS, k=chance.randint(10, 120))) for _ in range(1000)]
    while True:
        texts = chance.choices(chance.choice([english, chinese]), k=20)
        yield [
            {"role": ("user", "assistant")[n % 2], "content": f"{text} {chance.randrange(10**6)}{'🙂' * (n == 7)}"}
            for n, text in enumerate(texts)
        ]


def dumps(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def write_jsonl(file: IO[str], number: int, messages: Messages) -> None:
    file.write(dumps({"messages": messages}) + "\n")


def write_messages(file: IO[str], number: int, messages: Messages) -> None:
    file.writelines(dumps({"session_id": number, **message}) + "\n" for message in messages)


def write_chatgpt(file: IO[str], number: int, messages: Messages) -> None:
    mapping = {
        f"node-{n}": {
            "parent": f"node-{n - 1}" if n else None,
            "message": {
                "author": {"role": message["role"]},
                "create_time": 1.75e9 + number * 60 + n,
                "content": {"content_type": "text", "parts": [message["content"]]},
            },
        }
        for n, message in enumerate(messages)
    }
    file.write(("," if number else "[") + dumps({"title": str(number), "mapping": mapping, "current_node": "node-19"}))


def write_csv(file: IO[str], number: int, messages: Messages) -> None:
    rows = [(number, f"2026/3/1 9:{n:02}", message["role"], message["content"]) for n, message in enumerate(messages)]
    csv.writer(file).writerows(rows if number else [("session_id", "time", "role", "content"), *rows])


def write_transcript(file: IO[str], number: int, messages: Messages) -> None:
    file.writelines(f"{message['role'].title()}: {message['content']}\n" for message in messages)


CASES: dict[str, Callable[[IO[str], int, Messages], None]] = {
    "conversations.jsonl": write_jsonl,
    "messages.jsonl": write_messages,
    "chatgpt.json": write_chatgpt,
    "log.csv": write_csv,
    "transcript.txt": write_transcript,
}


def measure(path: Path) -> None:
    """Runs in a process of its own, so the peak is that of Python and this one import."""
    from compactlab.formats import read

    reports: list[float] = []
    started = time.perf_counter()
    imported = read(path, progress=reports.append)
    seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    messages = sum(len(conversation.messages) for conversation in imported.conversations)
    print(
        f"{path.name:20} {messages:9,} messages {seconds:5.1f} s ({time.process_time():.1f} s CPU) "
        f"{peak / 1e6:5.0f} MB = {peak / path.stat().st_size:.1f}x, "
        f"{len(reports)} progress reports, {len(imported.problems)} problems"
    )


def main(megabytes: str = "100", *names: str) -> None:
    for name in names or CASES:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, name)
            with path.open("w", encoding="utf-8", newline="") as file:
                for number, messages in enumerate(conversations()):
                    CASES[name](file, number, messages)
                    if file.tell() > float(megabytes) * 1e6:
                        break
                file.write("]" if path.suffix == ".json" else "")
            subprocess.run([sys.executable, __file__, "--measure", path], check=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure(Path(sys.argv[2]))
    else:
        main(*sys.argv[1:])
