import http.client
import subprocess
import sys
from contextlib import closing

import pytest

from compactlab import Conversation, Policy
from compactlab.store import data_folder
from compactlab.ui.shared.paths import app_folder
from compactlab.ui.shared.working_policy import working_policy
from support.browser import COMPACTLAB
from support.tuning import words

STREAMLIT_RUN = (sys.executable, "-m", "streamlit", "run", str(app_folder() / "app.py"), "--server.port")


def damage_the_database():
    data_folder().mkdir()
    (data_folder() / "compactlab.db").write_bytes(b"not a database" * 100)


def test_samples_are_added_once_and_can_be_brought_back(open_page, store):
    open_page("Conversations")
    samples = store.conversations.entries(store.conversations.find())
    assert len(samples) >= 4 and all(entry.synthetic for entry in samples)
    store.conversations.delete(*store.conversations.find())
    at = open_page("Conversations")
    assert "no conversations" in at.info[0].value
    at.button[-1].click().run()
    assert store.conversations.count() == len(samples)


def test_an_earlier_releases_user_gets_only_the_new_sample_and_keeps_their_place(open_page, store):
    store.settings.put("samples_seeded", True)
    store.conversations.add([Conversation([{"role": "user", "content": "Mine."}], "My own")])
    assert open_page("Tune").main.selectbox[0].options == [
        "Coding agent: late fees · 175 messages",
        "My own · 1 message",
    ]
    assert "Mine." in words(open_page("Tune")) and working_policy() == Policy()
    store.conversations.delete(*store.conversations.find())
    open_page("Tune")
    assert store.conversations.count() == 0


def test_a_page_explains_a_damaged_database(open_page):
    damage_the_database()
    assert "is damaged" in open_page("Conversations").error[0].value


def test_the_command_explains_a_damaged_database(app):
    damage_the_database()
    ended = subprocess.run([*COMPACTLAB, str(app.port)], capture_output=True, text=True, timeout=60)
    assert ended.returncode == 2 and "is damaged" in ended.stderr and "Traceback" not in ended.stderr


@pytest.mark.parametrize("command", [COMPACTLAB, STREAMLIT_RUN], ids=["compactlab", "streamlit run"])
def test_the_app_listens_on_loopback_for_local_names_only(app, command):
    def status(host):
        upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
        headers = upgrade | {"Sec-WebSocket-Key": "A" * 22 + "==", "Host": f"{host}:{app.port}"}
        with closing(http.client.HTTPConnection("127.0.0.1", app.port, timeout=30)) as connection:
            connection.request("GET", "/_stcore/stream", headers=headers)
            return connection.getresponse().status

    app.command = command
    app.start(STREAMLIT_LOGGER_LEVEL="info")
    assert [status(host) for host in ("localhost", "127.0.0.1", "elsewhere.test")] == [101, 101, 403]
    assert f"started on 127.0.0.1:{app.port}" in app.log.read_text()
