"""A data folder that stops taking writes while the app runs, as when the disk fills."""

import sqlite3

import pytest

from compactlab.ui.shared.shell import PAGES
from support.tuning import choose, rounds, words


@pytest.fixture
def unwritable(store, monkeypatch):
    """File modes would not bind root, nor a database that is open already."""
    connect = sqlite3.connect

    def read_only(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.execute("PRAGMA query_only = ON")
        return connection

    choose(rounds("My order is ZX-48213.", "Noted."))
    store.close()
    monkeypatch.setattr(sqlite3, "connect", read_only)


@pytest.mark.parametrize("name", PAGES)
def test_every_page_still_opens(unwritable, open_page, name):
    assert not open_page(name).error


def test_a_chat_message_stays_in_its_box(unwritable, open_page):
    at = open_page("Chat").chat_input[0].set_value("A long message").run()
    assert "Cannot write to the data folder" in words(at) and not at.exception
    assert at.chat_input[0].proto.value == "A long message"
