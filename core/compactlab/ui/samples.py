"""The sample conversations, stored at the first visit. One that the user deletes stays deleted."""

from compactlab.store import open_store
from compactlab.ui.paths import app_folder

_SEEDED = "samples_seeded"


def seed_samples() -> None:
    if not open_store().settings.get(_SEEDED):
        add_samples()


def add_samples() -> None:
    from compactlab.formats import load

    store, files = open_store(), (app_folder() / "sample_sessions").glob("*.json")
    # The app opens on the first, and a changed address shows best what is at stake.
    ordered = sorted(files, key=lambda file: (not file.name.startswith("support"), file.name))
    with store.transaction():
        store.conversations.add(conversation for file in ordered for conversation in load(file))
        store.settings.put(_SEEDED, True)
