"""The real app in a process of its own, and a Chromium page that watches it.

Import the fixtures into a conftest.py:

    from support.browser import app, browser, page  # noqa: F401

    def test_it(app, page):
        app.start(OPENAI_API_KEY="sk-test")
        visit(page, app.url + "/Models")
"""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Error, expect, sync_playwright
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError

LOOPBACK = {"127.0.0.1", "localhost", "::1"}
TIMEOUT_SECONDS = 90
COMPACTLAB = (sys.executable, "-c", "from compactlab.cli.main import main; main()", "--port")

# An exception that a later rerun replaces still counts.
_WATCH_FOR_EXCEPTIONS = """new MutationObserver(() => {
  const shown = document.querySelector('[data-testid="stException"]');
  if (shown) window.reportException(shown.innerText);
}).observe(document, {childList: true, subtree: true})"""


class App:
    """Keeps its port, data folder and environment across restarts. `command` is followed by the port."""

    def __init__(self, folder, command=COMPACTLAB):
        self.folder, self.command = Path(folder), command
        self.home, self.log = self.folder / "home", self.folder / "app.log"
        self.env = {"COMPACTLAB_HOME": str(self.home), "STREAMLIT_SERVER_HEADLESS": "true"}
        self.process = None
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self, seconds=TIMEOUT_SECONDS, **env):
        self.env |= env
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [*self.command, str(self.port)], cwd=self.folder, env=os.environ | self.env, stdout=log, stderr=log
            )
        deadline = time.monotonic() + seconds
        while self.process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            time.sleep(0.05)
        self.kill()
        raise RuntimeError(f"The app did not start:\n{self.log.read_text()}")

    def kill(self):
        """With no chance to tidy up."""
        if self.process:
            self.process.kill()
            self.process.wait()

    def restart(self, **env):
        self.kill()
        return self.start(**env)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
        try:
            launched = playwright.chromium.launch(executable_path=path)
        except Error as error:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"No Chromium: {error.message.splitlines()[0]}")
        yield launched
        launched.close()


@contextmanager
def watched_page(browser, width=1280, height=900, dark=False):
    """Fails if a request tries to leave loopback, which is blocked, or an exception shows. Other tabs count too."""
    context = browser.new_context(
        viewport={"width": width, "height": height}, color_scheme="dark" if dark else "light", reduced_motion="reduce"
    )
    outside, exceptions = [], set()

    def is_outside(url):
        return urlsplit(url).scheme in ("http", "https", "ws", "wss") and urlsplit(url).hostname not in LOOPBACK

    def block(route):
        outside.append(route.request.url)
        route.abort()

    context.route(is_outside, block)
    context.route_web_socket(is_outside, lambda route: outside.append(route.url))
    context.expose_function("reportException", lambda text: exceptions.add(text))
    context.add_init_script(_WATCH_FOR_EXCEPTIONS)
    context.set_default_timeout(TIMEOUT_SECONDS * 1000)
    expect.set_options(timeout=TIMEOUT_SECONDS * 1000)
    try:
        yield context.new_page()
    finally:
        context.close()
    assert not outside, f"Requests tried to leave loopback: {outside}"
    assert not exceptions, f"The page showed an exception (see app.log): {exceptions}"


def settle(page):
    """Waits until the script has run. After a click, prefer `expect` on what should change."""
    page.wait_for_timeout(200)
    page.locator('[data-testid="stApp"][data-test-script-state="notRunning"]').wait_for()


def visit(page, url):
    page.goto(url)
    page.locator(".cl-brand").wait_for()
    settle(page)


def navigate(page, name):
    """Follows a link in the menu, which keeps the session."""
    page.locator(".st-key-cl-nav").get_by_role("link", name=name).click()
    expect(page).to_have_title(f"{name} · compactlab")
    settle(page)


def download(page, label):
    """Streamlit refuses a click that crosses a rerun, so it is made once more, as a user would."""

    def click(**wait):
        settle(page)
        with page.expect_download(**wait) as started:
            page.get_by_role("button", name=label).click()
        return started.value

    try:
        return click(timeout=15_000)
    except PlaywrightTimeoutError:
        return click()


@pytest.fixture
def app(tmp_path):
    """Not started yet. Its data folder is the test's own, so `open_store()` sees what the app sees."""
    app = App(tmp_path)
    yield app
    app.kill()


@pytest.fixture
def browser():
    # Playwright keeps an event loop running in this thread, which would break asyncio.run in later tests.
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with watched_page(browser) as page:
        yield page
