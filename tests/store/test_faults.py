import os
import sqlite3
import subprocess
import sys
import tempfile
import textwrap
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from compactlab.engine.conversation import Conversation
from compactlab.store import Store, StoreError, data_folder

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes and limits")

PRELUDE = """
import os, sys
from compactlab.engine.conversation import Conversation
from compactlab.store import StoreError, open_store
bulk = (Conversation([{"role": "user", "content": f"{n} " + "x" * 20_000}]) for n in range(400))
"""
KEPT = Conversation([{"role": "user", "content": "keep me"}], "Kept")


def child(code):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(code)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def titles(store):
    return [entry.title for entry in store.conversations.entries(store.conversations.find())]


def test_a_process_killed_during_an_import_leaves_what_was_there(store):
    store.conversations.add([KEPT])
    with child("open_store().conversations.add(bulk, lambda done: done == 300 and input('midway\\n'))") as process:
        assert process.stdout.readline() == "midway\n"
        assert titles(store) == ["Kept"]
        process.kill()
    assert titles(Store(data_folder())) == ["Kept"]
    store.conversations.start_chat("Still writable")


def test_eight_processes_that_start_on_an_empty_folder_lose_nothing():
    code = """
        input("ready\\n")
        store = open_store()
        for _ in range(25):
            with store.transaction():
                store.settings.put("count", store.settings.get("count", 0) + 1)
    """
    with ExitStack() as stack:
        writers = [stack.enter_context(child(code)) for _ in range(8)]
        assert [writer.stdout.readline() for writer in writers] == ["ready\n"] * 8
        for writer in writers:
            print(file=writer.stdin, flush=True)
    assert Store(data_folder()).settings.get("count") == 200


def test_eight_threads_append_to_one_chat(store):
    id = store.conversations.start_chat("Busy")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: store.conversations.append(id, {"role": "user", "content": str(n)}), range(80)))
    assert sorted(int(message["content"]) for message in store.conversations.get(id).messages) == list(range(80))


@posix
def test_files_are_private(store):
    store.settings.put("key", 1)
    modes = {path.name: path.stat().st_mode & 0o777 for path in [data_folder(), *data_folder().iterdir()]}
    assert modes == {"home": 0o700, "compactlab.db": 0o600, "compactlab.db-wal": 0o600, "compactlab.db-shm": 0o600}


@posix
@pytest.mark.parametrize("used_before", [False, True])
def test_a_read_only_folder_is_named(monkeypatch, used_before):
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("COMPACTLAB_HOME", folder)
        if used_before:
            Store(Path(folder)).close()
            Path(folder, "compactlab.db").chmod(0o444)
        Path(folder).chmod(0o555)
        output, _ = child("""
            if os.getuid() == 0:
                os.setuid(65534)  # File modes do not bind root.
            try:
                open_store().settings.put("key", 1)
            except StoreError as error:
                print(error)
        """).communicate()
    assert f"Cannot write to the data folder {folder}" in output


@posix
def test_a_full_disk_undoes_the_import(store):
    store.conversations.add([KEPT])
    output, _ = child("""
        import resource
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))
        try:
            open_store().conversations.add(bulk)
        except StoreError as error:
            print(error, open_store().conversations.count())
    """).communicate()
    assert "is full" in output and output.endswith(" 1\n")
    assert titles(store) == ["Kept"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"not a database" * 100,
        lambda data: data[: len(data) // 2],
        lambda data: data[:4096] + b"\xff" * (len(data) - 4096),
        lambda data: data.replace(b'"keep me"', b"\xff" * 9),
    ],
)
def test_a_damaged_database_is_named_and_left_alone(store, damage):
    (id,) = store.conversations.add([KEPT]).ids
    store.close()
    damaged = damage(store.path.read_bytes())
    store.path.write_bytes(damaged)
    with pytest.raises(StoreError, match=r"compactlab\.db is damaged"):
        Store(data_folder()).conversations.get(id)
    assert store.path.read_bytes() == damaged


def test_a_database_from_a_newer_release_is_refused(store):
    with closing(sqlite3.connect(store.path)) as connection, connection:
        connection.execute("INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('compactlab', 'later')")
    with pytest.raises(StoreError, match="newer release"):
        Store(data_folder())
