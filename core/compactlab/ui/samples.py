"""The sample conversations, stored at the first visit. One that the user deletes stays deleted."""

from compactlab.store import open_store
from compactlab.ui.paths import app_folder

_SEEDED = "samples_seeded"


def seed_samples() -> None:
    if not open_store().settings.get(_SEEDED):
        add_samples()


def add_samples() -> None:
    from compactlab.formats import load

    store, files = open_store(), sorted((app_folder() / "sample_sessions").glob("*.json"))
    with store.transaction():
        store.conversations.add(conversation for file in files for conversation in load(file))
        store.settings.put(_SEEDED, bool(files))
