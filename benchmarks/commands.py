"""Each command from start to exit: python benchmarks/commands.py [--sizes N ...] [COMMAND ...]

A size is a number of conversations of 60 messages. CPU time includes worker processes.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from conversations import conversation

from compactlab import Policy

MESSAGES = 60
COMMANDS = {
    "help": ["--help"],
    "convert": ["convert", "log.jsonl"],
    "compact": ["compact", "log.jsonl", "--policy", "policy.json"],
    "eval": ["eval", "log.jsonl", "--policy", "policy.json"],
    "check": ["check", "policy.json", "log.jsonl", "--min-kept", "0"],
    "optimize": ["optimize", "log.jsonl", "--goal", "0.8"],
}


def write_inputs(folder, language, size):
    Policy(history_tokens=1000).save(folder / "policy.json")
    lines = (json.dumps({"messages": conversation(language, MESSAGES, seed)}) + "\n" for seed in range(size))
    (folder / "log.jsonl").write_text("".join(lines))


def measure(arguments, folder):
    command = [sys.executable, "-c", "from compactlab.cli.main import main; main()", *arguments]
    environment = os.environ | {"COMPACTLAB_HOME": str(folder / "home")}
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
    wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    return f"{after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime:6.2f} s CPU, {wall:6.2f} s wall"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="*", metavar="COMMAND", help=", ".join(COMMANDS))
    parser.add_argument("--sizes", type=int, nargs="+", default=[20, 200])
    options = parser.parse_args()
    for size in options.sizes:
        for language in ("en", "zh"):
            with tempfile.TemporaryDirectory() as folder:
                write_inputs(Path(folder), language, size)
                for name in options.commands or COMMANDS:
                    print(f"{name:9} {language} {size:5,}  {measure(COMMANDS[name], Path(folder))}", flush=True)


if __name__ == "__main__":
    main()
