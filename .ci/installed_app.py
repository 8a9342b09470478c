"""Opens the app of an installed compactlab in Chromium, and waits for a sample's chart."""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support.browser import App, chromium, visit, watched_page

with tempfile.TemporaryDirectory() as folder, chromium() as browser, watched_page(browser) as page:
    app = App(folder, (sys.argv[1], "--port")).start()
    try:
        visit(page, app.url)
        page.locator(".js-plotly-plot").first.wait_for()
    finally:
        app.kill()
