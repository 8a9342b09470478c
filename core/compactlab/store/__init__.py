"""Everything that the app keeps, in one SQLite file. Each kind of thing has its own module."""

import os
from contextlib import AbstractContextManager
from functools import lru_cache
from pathlib import Path

from platformdirs import user_data_path

from compactlab.store.chats import Chats
from compactlab.store.connection import Connections, StoreError
from compactlab.store.conversations import Conversations
from compactlab.store.models import Models
from compactlab.store.policies import Policies
from compactlab.store.prompts import Prompts
from compactlab.store.replies import Replies
from compactlab.store.results import Results
from compactlab.store.runs import Runs
from compactlab.store.settings import Settings

__all__ = ["Store", "StoreError", "data_folder", "open_store"]


class Store:
    """Threads and processes may share it. Any method can raise StoreError, and has then changed nothing."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "compactlab.db"
        self._connections = connections = Connections(self.path)
        self.settings = Settings(connections)
        self.policies = Policies(connections)
        self.prompts = Prompts(connections)
        self.models = Models(connections)
        self.conversations = Conversations(connections)
        self.chats = Chats(connections)
        self.replies = Replies(connections)
        self.results = Results(connections)
        self.runs = Runs(connections)

    def transaction(self, *, flush: bool = True) -> AbstractContextManager[object]:
        """All of this thread's writes inside the block happen, or none does.

        Without `flush` it does not wait for the disk. A killed process then loses nothing, but a power cut may undo it.
        """
        return self._connections.write(flush=flush)

    def close(self) -> None:
        self._connections.close()


def data_folder() -> Path:
    chosen = os.environ.get("COMPACTLAB_HOME")
    return Path(chosen).expanduser().absolute() if chosen else user_data_path("compactlab", appauthor=False)


def open_store() -> Store:
    """The process's store in the user's data folder."""
    return _shared(data_folder())


_shared = lru_cache(maxsize=4)(Store)
