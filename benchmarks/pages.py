"""Every page but Tune in Chromium, at a usual size and at ten times that.

python benchmarks/pages.py [conversations] [chat] [ask] [grid] [search] [replays] [export] [models]

Each case starts a new app, lets Tune open on the samples and follows the menu, so a first open pays for the page's
imports. A step lasts from the key press or click to the frame after the last change on the page. One that can be
repeated is the median of three. Long conversations are half Chinese.
"""

import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, product

from conversations import conversation
from playwright.sync_api import Browser, Locator, Page
from stopwatch import TIME_A_STEP

from compactlab import Conversation, Policy
from compactlab.lab import Caller, Grid, optimize, replay, run_grid
from compactlab.lab.results import Result
from compactlab.store import Store
from compactlab.ui.shared.paths import app_folder

sys.path.insert(0, str(app_folder() / "tests"))
from support.browser import App, chromium, settle, visit
from support.logs import echo, order_chat
from support.scripted import ScriptedClient
from support.standins import StandIns

REPEATS = 3
READING_MS = 5000
"""How long a user looks at a page before calling a model from it."""
Steps = Iterator[tuple[str, float]]


@dataclass
class Bench:
    page: Page
    store: Store
    server: StandIns

    def press(self, target: Locator, ready: str | None = None, text: str = "") -> float:
        """Presses Enter, after typing any `text`. `ready` selects an element that the step must have drawn."""
        settle(self.page)
        target.focus()
        self.page.evaluate(TIME_A_STEP, ready)
        if text:
            target.fill(text)
        self.page.keyboard.press("Enter")
        return float(self.page.evaluate("window.timed"))

    def click_point(self, place: int) -> float:
        """Plotly listens on a layer above its points, and only after a hover."""
        self.page.locator(".scatterlayer .point").nth(place).hover(force=True)
        self.page.wait_for_timeout(300)
        self.page.evaluate(TIME_A_STEP, None)
        self.page.mouse.down()
        self.page.mouse.up()
        return float(self.page.evaluate("window.timed"))

    def open(self, name: str, ready: str) -> float:
        return self.press(self.page.locator(".st-key-cl-nav").get_by_role("link", name=name), ready)

    def button(self, name: str, place: int = 0) -> Locator:
        return self.page.get_by_role("button", name=name).nth(place)

    def add_conversations(self, count: int) -> None:
        lines = messages(2_000)
        self.store.conversations.add(
            Conversation([{"role": "system", "content": f"Ticket {n}"}, *lines[n % 990 * 2 :][:20]], f"Ticket {n}")
            for n in range(count)
        )

    def add_models(self, count: int) -> None:
        for number in range(count):
            self.store.models.add(self.server.endpoint(model=f"openai/model-{number}"))

    def add_run(self, page: str, tab: str, result: Result) -> None:
        self.store.runs.update(self.store.runs.start(tab.lower(), "Timed", {}), "done", result.to_json())
        self.store.settings.put(f"{page}_tab", tab)


def messages(length: int) -> list[dict[str, str]]:
    return list(chain.from_iterable(conversation(language, length // 2) for language in ("en", "zh")))


def median(step: Callable[[int], float]) -> float:
    return statistics.median(map(step, range(REPEATS)))


def conversations(bench: Bench, scale: int) -> Steps:
    """1,000 conversations, and one of 2,000 messages"""
    bench.add_conversations(1_000 * scale)
    (long,) = bench.store.conversations.add([Conversation(messages(2_000 * scale), "The long one")]).ids
    yield "first open", bench.open("Conversations", ".st-key-cl-list button")
    yield "open the long one", bench.press(bench.button("The long one"), f"#conversation-{long}-1")
    box, words = bench.page.get_by_placeholder("Search titles"), ("refund", "地址", "delivery address")
    yield "search", median(lambda n: bench.press(box, text=words[n]))


def chat(bench: Bench, scale: int) -> Steps:
    """a chat of 2,000 messages"""
    length = 2_000 * scale
    bench.add_models(1)
    bench.store.settings.put("working_policy", {"summarizer": "builtin"})
    id = bench.store.conversations.start_chat("Long", messages(length))
    yield "first open", bench.open("Chat", ".cl-chat-meter")
    bench.page.wait_for_timeout(READING_MS)
    box = bench.page.get_by_test_id("stChatInputTextArea")
    yield "/compact", bench.press(box, ".cl-chat-summary", "/compact")
    yield "first reply", bench.press(box, f"#chat-{id}-{length + 2}", "Where is my order?")
    yield "next reply", median(lambda n: bench.press(box, f"#chat-{id}-{length + 4 + 2 * n}", f"And box {n}?"))


def ask(bench: Bench, scale: int) -> Steps:
    """3 models"""
    bench.add_models(3 * scale)
    yield "first open", bench.open("Compare", ".st-key-ask-models")
    bench.page.wait_for_timeout(READING_MS)
    yield "ask them all", bench.press(bench.page.locator('button[kind="primary"]:enabled'), ".ev-answer")


def grid(bench: Bench, scale: int) -> Steps:
    """204 answers, and 1,000 stored conversations"""
    bench.add_conversations(1_000 * scale)
    chats, models = [order_chat(n) for n in range(17 * scale)], ["openai/first", "openai/second"]
    spec = Grid(chats, [Policy(history_tokens=300)], models, ["user"], method="compact")
    bench.add_run("compare", "Grid", run_grid(spec, Caller(ScriptedClient(reply=echo))))
    yield "first open", bench.open("Compare", ".heatmaplayer image")
    box = bench.page.get_by_role("combobox", name="Probe", exact=True)
    yield "show another answer", median(lambda n: choose(bench, box, n + 1))


def search(bench: Bench, scale: int) -> Steps:
    """200 policies, and 1,000 stored conversations"""
    bench.add_conversations(1_000 * scale)
    budgets = range(200, 1200, 10 // scale)
    policies = [Policy(mode=mode, history_tokens=tokens) for mode, tokens in product(("window", "summary"), budgets)]
    bench.add_run("optimize", "Search", optimize([order_chat(n, 16) for n in range(3)], policies=policies))
    yield "first open", bench.open("Optimize", ".scatterlayer .point")
    yield "choose a point", median(lambda n: bench.click_point(30 * scale * n))


def replays(bench: Bench, scale: int) -> Steps:
    """10 conversations of 100 messages"""
    chats = [Conversation(conversation(("en", "zh")[n % 2], 100, n)) for n in range(10 * scale)]
    bench.add_run("optimize", "Replay", replay(chats, Policy(mode="window", history_tokens=1000), ["openai/gpt-4o"]))
    yield "first open", bench.open("Optimize", ".scatterlayer .js-line")
    box = bench.page.get_by_role("combobox", name="Conversation", exact=True)
    yield "show another conversation", median(lambda n: choose(bench, box, n + 1))


def export(bench: Bench, scale: int) -> Steps:
    """10 saved policies"""
    for number in range(10 * scale):
        bench.store.policies.save(f"Policy {number}", Policy(history_tokens=1000 + number))
    yield "first open", bench.open("Export", ".cl-saved")
    yield "use a saved policy", median(lambda n: bench.press(bench.button("Use", n)))


def models(bench: Bench, scale: int) -> Steps:
    """3 models"""
    bench.add_models(3 * scale)
    yield "first open", bench.open("Models", ".cl-facts")
    bench.page.wait_for_timeout(READING_MS)
    yield "first test", bench.press(bench.button("Test"), '[data-testid="stMarkdownContainer"] .stMarkdownColoredText')


def choose(bench: Bench, box: Locator, place: int) -> float:
    box.click()
    bench.page.get_by_role("option").nth(place).hover()
    return bench.press(box)


@contextmanager
def on_tune(browser: Browser) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory() as folder, StandIns() as server:
        app, page = App(folder), browser.new_page(viewport={"width": 1280, "height": 900})
        page.set_default_timeout(120_000)
        try:
            visit(page, app.start().url)
            yield Bench(page, Store(app.home), server)
        finally:
            page.context.close()
            app.kill()


CASES = {case.__name__: case for case in (conversations, chat, ask, grid, search, replays, export, models)}


def main(names: list[str]) -> None:
    print(f"{'':32}{'usual':>8}{'× 10':>10}")
    with chromium() as browser:
        for name in names or CASES:
            times = []
            for scale in (1, 10):
                with on_tune(browser) as bench:
                    times.append(dict(CASES[name](bench, scale)))
            print(f"{name}: {CASES[name].__doc__}")
            for step, seconds in times[0].items():
                print(f"  {step:30}{seconds:6.2f} s{times[1][step]:8.2f} s", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
