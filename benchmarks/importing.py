"""Time and peak memory of importing large logs: python benchmarks/importing.py [--app] [--megabytes N] [CASE ...]

It runs `compactlab convert`, or with --app uploads each log in Chromium. Linux only, since it reads /proc.
"""

import argparse
import csv
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

WORDS = "order refund parcel address invoice please thanks changed tomorrow delivery account number the to my is"
CHARACTERS = "订单退款包裹地址发票请谢已经修改明天配送账户号码的我是要到了"


def conversations(kind):
    """Twenty messages of about 200 bytes each. `mixed` is half Chinese, with an emoji in one message of twenty."""
    chance = random.Random(1)
    english = [" ".join(chance.choices(WORDS.split(), k=chance.randint(5, 55))) for _ in range(1000)]
    chinese = ["".join(chance.choices(CHARACTERS, k=chance.randint(10, 120))) for _ in range(1000)]
    pools = {
        "mixed": [english, chinese],
        "chinese": [chinese],
        "emoji": [[f"{text} 🙂" for text in english]],
        "short": [WORDS.split(), CHARACTERS],
    }[kind]
    while True:
        texts = chance.choices(chance.choice(pools), k=20)
        yield [
            {"role": ("user", "assistant")[n % 2], "content": f"{text} {chance.randrange(10**6)}{'🙂' * (n == 7)}"}
            for n, text in enumerate(texts)
        ]


def dumps(value):
    return json.dumps(value, ensure_ascii=False)


def write_jsonl(file, number, messages):
    file.write(dumps({"messages": messages}) + "\n")


def write_pairs(file, number, messages):
    file.writelines(dumps({"messages": messages[at : at + 2]}) + "\n" for at in range(0, len(messages), 2))


def write_array(file, number, messages):
    file.write(("," if number else "[") + dumps({"messages": messages}))


def write_one(file, number, messages):
    file.write(("," if number else '{"title": "One", "messages": [') + dumps(messages)[1:-1])


def write_messages(file, number, messages):
    file.writelines(dumps({"session_id": number, **message}) + "\n" for message in messages)


def write_chatgpt(file, number, messages):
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


def write_csv(file, number, messages):
    rows = [(number, f"2026/3/1 9:{n:02}", message["role"], message["content"]) for n, message in enumerate(messages)]
    csv.writer(file).writerows(rows if number else [("session_id", "time", "role", "content"), *rows])


def write_transcript(file, number, messages):
    file.writelines(f"{message['role'].title()}: {message['content']}\n" for message in messages)


class Case(NamedTuple):
    write: object
    text: str = "mixed"
    end: str = ""


CASES = {
    "conversations.jsonl": Case(write_jsonl),
    "chinese.jsonl": Case(write_jsonl, "chinese"),
    "emoji.jsonl": Case(write_jsonl, "emoji"),
    "short.jsonl": Case(write_jsonl, "short"),
    "pairs.jsonl": Case(write_pairs, "short"),
    "messages.jsonl": Case(write_messages),
    "array.json": Case(write_array, end="]"),
    "chatgpt.json": Case(write_chatgpt, end="]"),
    "chatgpt.zip": Case(write_chatgpt, end="]"),
    "log.csv": Case(write_csv),
    "short.csv": Case(write_csv, "short"),
    "one.json": Case(write_one, end="]}"),
    "one.txt": Case(write_transcript),
}


def write_log(path, size):
    """An archive holds `size` bytes once it is unpacked."""
    case, text = CASES[path.name], path.with_name("conversations.json") if path.suffix == ".zip" else path
    with text.open("w", encoding="utf-8", newline="") as file:
        for number, messages in enumerate(conversations(case.text)):
            case.write(file, number, messages)
            if file.tell() > size:
                break
        file.write(case.end)
    if text != path:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.write(text, text.name)


def convert(path, size):
    command = [sys.executable, "-c", "from compactlab.cli.main import main; main()", "convert", path]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        said = process.stderr.read().strip()
        usage = os.wait4(process.pid, 0)[2]
    peak = usage.ru_maxrss * 1024
    return f"{usage.ru_utime + usage.ru_stime:5.1f} s CPU, peak {peak / 1e6:4.0f} MB = {peak / size:.1f}x. {said}"


def memory(process, field):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) * 1024


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def upload(path, size):
    """From a fresh app on the Conversations page, until that page shows the first imported conversation."""
    from support.browser import App, chromium, settle, visit, watched_page

    app = App(path.parent).start()
    try:
        with chromium() as browser, watched_page(browser) as page:
            visit(page, app.url + "/Conversations")
            time.sleep(2)
            idle, cpu = memory(app.process, "VmRSS"), cpu_seconds(app.process)
            page.locator('input[type="file"]').set_input_files(path)
            bar, done = page.locator('[data-testid="stProgress"] [role="progressbar"]'), page.get_by_text("Dismiss")
            moves, saving = {}, False
            while not done.count():
                for value in bar.evaluate_all("bars => bars.map(bar => bar.ariaValueNow)"):
                    moves.setdefault(value, time.monotonic())
                if (save := page.get_by_role("button", name="Save", exact=True)).count() and not saving:
                    save.click()
                    saving = True
                page.wait_for_timeout(250)
            times = [*moves.values(), time.monotonic()]
            settle(page)
            said = page.get_by_text(re.compile("[Ii]mported")).first.inner_text()
            peak, cpu = memory(app.process, "VmHWM"), cpu_seconds(app.process) - cpu
    finally:
        app.kill()
    pause = max(map(float.__sub__, times[1:], times), default=0)
    return (
        f"{cpu:5.1f} s CPU, peak {peak / 1e6:4.0f} MB = {peak / size:.1f}x, {(peak - idle) / size:.1f}x above idle, "
        f"{len(moves)} steps of progress, at most {pause:.1f} s apart. {said}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--app", action="store_true")
    parser.add_argument("--megabytes", type=float, default=100)
    options = parser.parse_args()
    size = options.megabytes * 1e6
    for name in options.cases or CASES:
        with tempfile.TemporaryDirectory() as folder:
            write_log(path := Path(folder, name), size)
            print(f"{name:20}", (upload if options.app else convert)(path, size), flush=True)


if __name__ == "__main__":
    main()
