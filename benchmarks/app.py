"""Tune in Chromium beside an empty Streamlit app.

python benchmarks/app.py [launch] [slider] [en] [zh] [MODE ...] [MESSAGES ...]

A move lasts from the key press to the frame after the last change on the page. The two apps take turns, so that
other load on the machine falls on both, and every move is to a value that the app has not seen.
"""

import random
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page

from compactlab import Compactor, Conversation, Policy
from compactlab.engine.audit import audit, find_facts
from compactlab.engine.policy import MODES
from compactlab.store import Store
from compactlab.ui.paths import app_folder

sys.path.insert(0, str(app_folder() / "tests"))
from support.browser import App, chromium

MOVES, LAUNCHES = 5, 5
EMPTY = 'import streamlit as st\nst.text(st.sidebar.slider("Value", 0, 1000))\n'
CHART = ".js-plotly-plot .bars"
WORDS = "order refund parcel address invoice please thanks changed tomorrow delivery account number the to my is"
CHINESE = "订单 退款 包裹 地址 发票 请 谢谢 已经 修改 明天 配送 账户 号码 的 我 是 要 到了"

TIME_A_MOVE = """(chart) => { window.timed = new Promise(resolve => {
  const app = document.querySelector('[data-testid="stApp"]'), state = () => app.dataset.testScriptState;
  let pressed, painted;
  addEventListener("keydown", event => { pressed = event.timeStamp }, {once: true, capture: true});
  const watcher = new MutationObserver(() => {
    requestAnimationFrame(() => setTimeout(() => { painted = performance.now() }));
  });
  watcher.observe(app, {attributeFilter: ["data-test-script-state"]});
  const main = document.querySelector('[data-testid="stMain"]');
  watcher.observe(main, {childList: true, characterData: true, subtree: true});
  const timer = setInterval(() => {
    if (!painted || state() !== "notRunning" || performance.now() - painted < 500) return;
    if (chart && !document.querySelector(chart)) return;
    clearInterval(timer); watcher.disconnect(); resolve((painted - pressed) / 1000);
  }, 100);
}) }"""


def conversation(length: int, chinese: bool) -> Conversation:
    """Distinct messages of 5 to 35 words, one in five with an identifier or an amount, ending on a question."""
    chance, words = random.Random(length), (CHINESE if chinese else WORDS).split()
    messages = []
    for at in range(length - 1):
        text = ("" if chinese else " ").join(chance.choices(words, k=chance.randint(5, 35)))
        value = chance.choice([f" KX-{chance.randrange(10**6)}", f" ${chance.randrange(5000)}", *[""] * 8])
        messages.append({"role": ("user", "assistant")[at % 2], "content": text + value + ("。" if chinese else ".")})
    return Conversation([{"role": "system", "content": "Be brief."}, *messages], f"{length} messages")


@contextmanager
def apps() -> Iterator[tuple[App, App]]:
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "empty.py")
        script.write_text(EMPTY)
        shutil.copytree(app_folder() / ".streamlit", Path(folder, ".streamlit"))
        ours, empty = App(folder), App(folder, (sys.executable, "-m", "streamlit", "run", str(script), "--server.port"))
        try:
            yield ours, empty
        finally:
            ours.kill()
            empty.kill()


def opened(browser: Browser, app: App, ready: str, page: Page | None = None) -> Page:
    page = page or browser.new_page(viewport={"width": 1280, "height": 900})
    page.set_default_timeout(300_000)
    page.goto(app.url)
    page.wait_for_function("selector => document.querySelector(selector)", arg=ready)
    return page


def move(page: Page, label: str, chart: str | None) -> float:
    page.locator('[data-testid="stApp"][data-test-script-state="notRunning"]').wait_for()
    page.get_by_role("slider", name=label).focus()
    page.evaluate(TIME_A_MOVE, chart)
    page.keyboard.press("ArrowRight")
    return float(page.evaluate("window.timed"))


def engine_seconds(policy: Policy, messages: list[dict[str, Any]]) -> float:
    """What a move asks of the engine: one compaction and one audit, with its caches warm. `full` needs no audit."""
    facts, times = find_facts(messages), []
    for step in range(MOVES + 1):
        started = time.perf_counter()
        context = Compactor(policy.replace(history_tokens=3000 + 250 * step)).compact(messages)
        if policy.mode != "full":
            audit(facts, context)
        times.append(time.perf_counter() - started)
    return statistics.median(times[1:])


def sliders(browser: Browser, length: int, chinese: bool, modes: list[str]) -> None:
    with apps() as (ours, empty):
        store, tried = Store(ours.home), conversation(length, chinese)
        store.settings.put("chosen_conversation", store.conversations.add([tried]).ids[0])
        blank, page = opened(browser, empty.start(), '[data-testid="stText"]'), None
        ours.start()
        for mode in modes:
            store.settings.put("working_policy", {"mode": mode})
            page = opened(browser, ours, CHART, page)
            label = "Reserved for the reply" if mode == "full" else "History budget"
            if mode == "full":
                page.get_by_text("Window and counting").click()
            pairs = [(move(page, label, CHART), move(blank, "Value", None)) for _ in range(MOVES + 1)][1:]
            tune, base = map(statistics.median, zip(*pairs, strict=True))
            engine = engine_seconds(Policy.parse({"mode": mode}), tried.messages)
            name = f"{mode}, {length:,} {'Chinese' if chinese else 'English'}"
            print(
                f"{name:30} {tune:6.3f} s  empty {base:6.3f} s  {tune / base:4.1f}×  engine {engine:6.3f} s", flush=True
            )
        blank.context.close()
        if page:
            page.context.close()


def launch(browser: Browser) -> None:
    def timed(app: App, ready: str) -> float:
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        started = time.perf_counter()
        opened(browser, app.start(), ready, page)
        seconds = time.perf_counter() - started
        page.context.close()
        app.kill()
        return seconds

    with apps() as (ours, empty):
        pairs = [(timed(ours, CHART), timed(empty, '[data-testid="stText"]')) for _ in range(LAUNCHES)]
    tune, base = map(statistics.median, zip(*pairs, strict=True))
    print(f"{'launch to the first chart':30} {tune:6.3f} s  empty {base:6.3f} s  {tune / base:4.1f}×", flush=True)


def main(arguments: list[str]) -> None:
    def chosen(*options: str) -> list[str]:
        return [option for option in options if option in arguments] or list(options)

    wanted = chosen("launch", "slider")
    with chromium() as browser:
        if "launch" in wanted:
            launch(browser)
        if "slider" in wanted:
            for length in [int(argument) for argument in arguments if argument.isdigit()] or [2_000, 20_000]:
                for language in chosen("en", "zh"):
                    sliders(browser, length, language == "zh", chosen(*MODES))


if __name__ == "__main__":
    main(sys.argv[1:])
