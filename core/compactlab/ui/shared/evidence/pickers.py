"""Choosing the conversations and models of a run, and finding them again from its spec."""

from collections.abc import Iterable, Sequence

import streamlit as st

from compactlab.engine.conversation import Conversation
from compactlab.engine.policy import Policy
from compactlab.errors import InputError
from compactlab.lab.naming import distinct
from compactlab.lab.paid.model import Model
from compactlab.lab.probes import sample
from compactlab.store import open_store
from compactlab.text import plain, printable, shorten
from compactlab.ui.shared.chosen_conversation import chosen
from compactlab.ui.shared.evidence.displays import kept
from compactlab.ui.shared.model_registry import model_labels, my_models, resolve

_LISTED = 300
_USUAL = 100


def conversations_picker(key: str) -> list[int]:
    """With none chosen, it is the user's own conversations, or the samples until there are some."""
    conversations = open_store().conversations
    entries = conversations.entries(conversations.find())
    own = [entry for entry in entries if not entry.synthetic and not entry.recorded]
    # A chat that continues a sample would count it twice, and could pass for a conversation that a search never saw.
    pool = own or [entry for entry in entries if not (entry.synthetic and entry.recorded)] or entries
    picked = {*st.session_state.get(key, ()), getattr(chosen(), "id", 0)}
    listed = [entry for at, entry in enumerate(entries) if at < _LISTED or entry.id in picked or entry.synthetic]
    names = dict(zip((e.id for e in listed), distinct([shorten(e.title, 40) for e in listed]), strict=True))
    everything = f"All {'imported ' if own else ''}conversations ({len(pool):,})"
    ids = st.multiselect(
        "Conversations", names, format_func=names.__getitem__, placeholder=everything, wrap=True, **kept(key)
    )
    if ids or len(pool) <= _USUAL:
        return ids or [entry.id for entry in pool]
    help = "Conversations with probes of yours are taken first. The rest are a random sample, the same every time."
    most = st.number_input("At most", 1, None, _USUAL, 50, help=help, width=130, **kept(f"{key}-most"))
    probed = conversations.with_probes()
    first = sample([entry.id for entry in pool if entry.id in probed], most)
    return first + sample([entry.id for entry in pool if entry.id not in probed], most - len(first))


def models_picker(label: str, key: str, everyone: bool = False, none: str = "None") -> list[str]:
    labels = model_labels()
    default = list(labels) if everyone and key not in st.session_state else None
    names = st.multiselect(
        label, labels, default, labels.__getitem__, placeholder=none, disabled=not labels, wrap=True, **kept(key)
    )
    note_assumed_prices(names)
    return names


def note_assumed_prices(names: Iterable[str]) -> None:
    if labels := [shorten(model.label, 40) for model in map(resolve, names) if model.price_assumed]:
        which = labels[0] if len(labels) == 1 else f"{len(labels)} of these"
        st.caption(
            plain(f"Costs assume the vendor's price for {which}. Enter your server's own price on the Models page.")
        )


def lab_models(names: Iterable[str] | None = None, called: bool = True) -> list[Model]:
    """With no names, all of the user's. A model that is only counted and priced need not be set up."""
    models = list(my_models().values()) if names is None else list(map(resolve, names))
    if called and (gone := [model.name for model in models if model.saved is None]):
        raise InputError(f"{gone[0]} is not set up. Add it on the Models page.")
    return [Model(printable(model.label), model.endpoint, model.prices) for model in models]


def with_a_writer(policy: Policy) -> Policy:
    """For a run in which no model answers. There, `current` is the first target model, at its own URL."""
    if policy.summarizer != "current":
        return policy
    known = [name for name in policy.target_models if name in my_models()]
    return policy.replace(summarizer=resolve(known[0]).endpoint if known else "builtin")


def loaded(ids: Sequence[int]) -> list[Conversation]:
    conversations = open_store().conversations
    return [conversations.get(entry.id) for entry in conversations.entries(ids)]
