"""Tune in Chromium beside an empty Streamlit app.

python benchmarks/app.py [launch] [slider] [en] [zh] [MODE ...] [MESSAGES ...]

A move lasts from the key press to the frame after the last change on the page. Every move is to a value
that the app has not seen. The empty app runs twice: with Streamlit's defaults, and with our config.toml, which spares
it a garbage collection after each rerun. It is timed just before each mode, while Tune is closed, because Tune replays
a long conversation in the background and would slow it. A move does not wait for that replay.
"""

import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from conversations import conversation
from playwright.sync_api import Browser, Page
from stopwatch import TIME_A_STEP

from compactlab import Conversation
from compactlab.engine.policy import MODES
from compactlab.store import Store
from compactlab.ui.shared.paths import app_folder

sys.path.insert(0, str(app_folder() / "tests"))
from support.browser import App, chromium

MOVES, LAUNCHES = 8, 7
EMPTY = 'import streamlit as st\nst.text(st.sidebar.slider("Value", 0, 1000))\n'
TEXT, EMPTIES = '[data-testid="stText"]', ("empty", "configured")
CHART, FIRST_BARS = ".cl-chart .bars", ".cl-sketch i, .cl-chart .bars"
PRIVATE = ("--server.address=127.0.0.1", "--browser.gatherUsageStats=false")
SLIDERS = {
    "summary": ["History budget", "Keep recent", "Request"],
    "hybrid": ["History budget", "Keep recent"],
    "full": ["Reserved for the reply"],
}


@contextmanager
def apps() -> Iterator[tuple[App, App, App]]:
    """compactlab, an empty app, and an empty app with our configuration."""

    def empty(folder: str) -> App:
        Path(folder, "empty.py").write_text(EMPTY)
        return App(folder, (sys.executable, "-m", "streamlit", "run", "empty.py", *PRIVATE, "--server.port"))

    with tempfile.TemporaryDirectory() as plain, tempfile.TemporaryDirectory() as configured:
        shutil.copytree(app_folder() / ".streamlit", Path(configured, ".streamlit"))
        running = App(plain), empty(plain), empty(configured)
        try:
            yield running
        finally:
            for app in running:
                app.kill()


def report(what: str, rows: list[list[float]]) -> None:
    ours, *empty = map(statistics.median, zip(*rows, strict=True))
    against = (f"{name} {base:5.3f} s {ours / base:4.1f}×" for name, base in zip(EMPTIES, empty, strict=True))
    print(f"{what:44} {ours:5.3f} s ", *against, sep="  ", flush=True)


def opened(browser: Browser, app: App, ready: str, page: Page | None = None) -> Page:
    page = page or browser.new_page(viewport={"width": 1280, "height": 900})
    page.set_default_timeout(300_000)
    page.goto(app.url)
    page.wait_for_function("selector => document.querySelector(selector)", arg=ready)
    return page


def move(page: Page, label: str) -> float:
    page.locator('[data-testid="stApp"][data-test-script-state="notRunning"]').wait_for()
    page.get_by_role("slider", name=label).focus()
    page.evaluate(TIME_A_STEP, None)
    page.keyboard.press("ArrowLeft" if label == "Request" else "ArrowRight")
    return float(page.evaluate("window.timed"))


def sliders(browser: Browser, length: int, language: str, modes: list[str]) -> None:
    with apps() as (ours, *empties):
        store, tried = Store(ours.home), Conversation(conversation(language, length)[:-1], "Timed")
        store.settings.put("chosen_conversation", store.conversations.add([tried]).ids[0])
        blanks, page = [opened(browser, empty.start(), TEXT) for empty in empties], None
        for mode in modes:
            ours.kill()  # Or one mode would gain from what another has worked out.
            bases = [[move(blank, "Value") for blank in blanks] for _ in range(MOVES + 1)]
            ours.start()
            for label in SLIDERS.get(mode, ["History budget"]):
                cuts = label == "Keep recent"
                store.settings.put("working_policy", {"mode": mode, "keep_recent": 0 if cuts else 8})
                page = opened(browser, ours, CHART, page)
                if mode == "full":
                    page.get_by_text("Window and counting").click()
                rows = [[move(page, label), *base] for base in bases]
                # The cut falls on a user's turn, so only every second value moves it. Those moves are the slow ones.
                report(f"{mode}, {label}, {length:,} {language}", rows[2::2] if cuts else rows[1:])
        for context in browser.contexts:
            context.close()


def launch(browser: Browser) -> None:
    def timed(app: App, *stages: str) -> list[float]:
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        started, times = time.perf_counter(), []
        page.goto(app.start().url)
        for selector in stages:
            page.wait_for_function("selector => document.querySelector(selector)", arg=selector)
            page.evaluate("new Promise(painted => requestAnimationFrame(() => setTimeout(painted)))")
            times.append(time.perf_counter() - started)
        page.context.close()
        app.kill()
        return times

    with apps() as (ours, *empties):
        rows = [timed(ours, FIRST_BARS, CHART) + [timed(empty, TEXT)[0] for empty in empties] for _ in range(LAUNCHES)]
    report("launch to the chart's first bars", [[first, *empty] for first, _, *empty in rows])
    report("launch until Plotly has drawn it", [row[1:] for row in rows])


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
                    sliders(browser, length, language, chosen(*MODES))


if __name__ == "__main__":
    main(sys.argv[1:])
