"""The lab's features through each interface: python benchmarks/features.py [library] [command] [app] [SIZE ...]

A size is a number of conversations of 60 messages, half of them Chinese. Summaries are three prompts beside the
built-in, on a stand-in that answers at once. The times are wall times. A command's includes its start, the library's
leaves out imports, and the app's runs from opening the tab, through any estimate, to the result.
"""

import json
import re
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from commands import COMMANDS, MESSAGES, measure
from conversations import conversation
from pages import Bench, on_tune
from provider import endpoints

from compactlab import Policy, load
from compactlab.lab import Grid, compare_summaries, optimize, run_grid
from compactlab.lab.gate import check
from compactlab.models.calls import Endpoint
from compactlab.models.client import load_litellm

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.browser import chromium, download, navigate

POLICY = Policy(history_tokens=1000)
PROMPTS = ("general", "customer_service", "technical")


def timed(name: str, work: Callable[[], object]) -> object:
    started = time.perf_counter()
    result = work()
    print(f"  {name:18}{time.perf_counter() - started:6.2f} s", flush=True)
    return result


def library(log: Path, model: Endpoint) -> None:
    load_litellm()
    chats = timed("import", lambda: list(load(log)))
    policies = [POLICY.replace(summarizer=model, summary_preset=prompt) for prompt in PROMPTS]
    results = {
        "eval": timed("eval", lambda: run_grid(Grid(chats, [POLICY]))),
        "summaries": timed("summaries", lambda: compare_summaries(chats, policies)),
        "optimize": timed("optimize", lambda: optimize(chats, goal=0.8)),
    }
    timed("check", lambda: check(Grid(chats, [POLICY]), min_kept=0))
    for name, result in results.items():
        timed(f"{name} report", lambda result=result: result.to_html("Timed"))


def command(log: Path, model: Endpoint) -> None:
    POLICY.save(log.with_name("policy.json"))
    prompts = [f"--prompt={prompt}" for prompt in PROMPTS]
    summaries = ["summaries", log.name, "--policy=policy.json", f"--summarizer={model.model}@{model.api_base}"]
    commands = {name: COMMANDS[name] for name in ("convert", "eval", "check", "optimize")}
    commands |= {"summaries": [*summaries, *prompts, "--cap=100"], "eval --html": [*COMMANDS["eval"], "--html=r.html"]}
    for name, arguments in commands.items():
        print(f"  {name:18}{measure(arguments, log.parent)}", flush=True)


def app(log: Path, model: Endpoint) -> None:
    def upload(bench: Bench) -> None:
        bench.page.locator("input[type=file]").set_input_files(log)
        bench.button("Save").click()
        bench.page.get_by_role("button", name="Open in Tune").wait_for()

    def run(bench: Bench, tab: str, button: str, ready: str, field: str = "", value: str = "") -> None:
        bench.page.get_by_role("tab", name=tab).click()
        if field:
            bench.page.get_by_label(field, exact=True).fill(value)
            bench.page.keyboard.press("Enter")
        bench.page.get_by_role("button", name=re.compile(button)).click()
        bench.page.locator(ready).first.wait_for()

    with chromium() as browser, on_tune(browser) as bench:
        page = bench.page
        page.set_default_timeout(900_000)
        bench.store.settings.put("working_policy", {"history_tokens": POLICY.history_tokens, "summarizer": "builtin"})
        navigate(page, "Conversations")
        timed("import", lambda: upload(bench))
        navigate(page, "Optimize")
        timed("optimize", lambda: run(bench, "Search", "Find the best", ".ev-verdict"))
        navigate(page, "Compare")
        timed("eval", lambda: run(bench, "Grid", "Run the grid", ".heatmaplayer image"))
        timed("eval report", lambda: download(page, "Report").path())
        bench.store.models.add(model)
        scored = "text=Summaries side by side"
        timed("summaries", lambda: run(bench, "Summaries", "Compare summaries", scored, "Cap in dollars", "100"))


def main(arguments: list[str]) -> None:
    interfaces = [each for each in (library, command, app) if each.__name__ in arguments] or (library, command, app)
    with endpoints(0) as served:
        for size in [int(argument) for argument in arguments if argument.isdigit()] or (10, 100):
            chats = (conversation(("en", "zh")[seed % 2], MESSAGES, seed) for seed in range(size))
            text = "".join(json.dumps({"messages": messages}) + "\n" for messages in chats)
            for interface in interfaces:
                with tempfile.TemporaryDirectory() as folder:
                    (log := Path(folder, "log.jsonl")).write_text(text)
                    print(f"{interface.__name__}, {size:,} conversations", flush=True)
                    interface(log, served["openai"])


if __name__ == "__main__":
    main(sys.argv[1:])
