"""The sample conversations, each stored once. One that the user deletes stays deleted."""

from collections.abc import Collection
from functools import cache
from pathlib import Path

from compactlab.store import open_store
from compactlab.ui.shared.paths import app_folder
from compactlab.ui.shared.working_policy import choices, restore

SEEDED = "samples_seeded"
"""A setting: the names of the samples that were added, or from earlier releases just True."""
_FIRST_SAMPLES = ("planning_en", "support_en", "support_zh", "tools_en")
# The first sample fits the default budget, and production would send it whole.
_FIRST_SETTINGS = {"history_tokens": 1200}


@cache
def sample_files() -> dict[str, Path]:
    """By name. The app opens on the first, and a changed address shows best what is at stake."""
    files = (app_folder() / "sample_sessions").glob("*.json")
    return {file.stem: file for file in sorted(files, key=lambda file: (not file.name.startswith("support"), file))}


def seed_samples() -> None:
    store = open_store()
    seeded = store.settings.get(SEEDED, ())
    if not (new := sample_files().keys() - set(_FIRST_SAMPLES if seeded is True else seeded)):
        return
    with store.transaction():
        newest = store.conversations.find(limit=1)
        if not (seeded or newest or choices()):
            restore(_FIRST_SETTINGS)
        if seeded and newest and not store.settings.get("chosen_conversation"):
            store.settings.put("chosen_conversation", newest[0])  # The app still opens where it did.
        add_samples(new)


def add_samples(names: Collection[str] = ()) -> None:
    """With no names, all of them."""
    from compactlab.formats import load

    store, files = open_store(), [file for name, file in sample_files().items() if name in names or not names]
    with store.transaction():
        store.conversations.add(conversation for file in files for conversation in load(file))
        store.settings.put(SEEDED, list(sample_files()))
