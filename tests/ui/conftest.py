import pytest
from streamlit.testing.v1 import AppTest

from compactlab.store import open_store
from compactlab.ui.shared.paths import app_folder
from compactlab.ui.shared.shell import PAGES
from support.browser import app, browser, page  # noqa: F401


@pytest.fixture
def store():
    return open_store()


@pytest.fixture
def open_page():
    """A new session on one page, under AppTest."""

    def open_page(name):
        at = AppTest.from_file(app_folder() / "app.py", default_timeout=60)
        at = at.switch_page(PAGES[name].file).run()
        assert not at.exception
        return at

    return open_page
