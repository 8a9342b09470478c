"""The Probes tab: the user's own in a table, a model's on request, and those that are found by themselves."""

from functools import lru_cache

import streamlit as st

from compactlab.engine.conversation import Probe, ProbeOrigin
from compactlab.lab.paid.estimate import Rehearsal
from compactlab.lab.probes import SOURCES, ProbeSet, collect
from compactlab.lab.probes.written import model_probes, writing_requests
from compactlab.store import Store, open_store
from compactlab.store.conversations import Entry
from compactlab.text import plain, printable, shorten
from compactlab.ui.compare.probe_table import COLUMNS, from_rows, to_row
from compactlab.ui.shared import jobs
from compactlab.ui.shared.chosen_conversation import conversation_of, conversation_picker
from compactlab.ui.shared.errors import callback, plain_errors
from compactlab.ui.shared.evidence.displays import SOURCE_HINTS, table
from compactlab.ui.shared.evidence.paid_jobs import caller_for, using
from compactlab.ui.shared.evidence.pickers import lab_models
from compactlab.ui.shared.model_registry import model_labels
from compactlab.ui.shared.page_parts import section

_KIND = "probes"
_AUTOMATIC: tuple[ProbeOrigin, ...] = ("rule", "correction", "hindsight", "guard")
_WRITTEN_TOKENS = 600
_ROWS_IN_VIEW = 8


def probes_tab() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container():
            entry = conversation_picker()
        assert entry is not None
        _writer(entry)
    with st.container():
        job = jobs.watch(_KIND, str(entry.id))
        if job and job.live and not job.running:
            st.caption(plain(job.live.bill_text()))
    section("Your probes", "A probe is a question with a known answer. Grid and Optimize score policies on them.")
    _editor(entry)
    st.caption("Add a probe in the last row. It is saved once it has a question and an answer. Put | between answers.")
    found = _found(open_store(), entry)
    for probe, why in found.set_aside:
        st.caption(":orange[:material/warning:] " + plain(f"“{shorten(probe.question)}” {why}"))
    for source, column in zip(_AUTOMATIC, [*st.columns(2, gap="large"), *st.columns(2, gap="large")], strict=True):
        rows = [_found_row(probe) for probe in found.usable if probe.origin == source]
        with column:
            section(f"{SOURCES[source]} · {len(rows)}", SOURCE_HINTS[source])
            table(rows)
            if not rows:
                st.caption("This conversation has none.")


def _editor(entry: Entry) -> None:
    import pandas as pd

    conversation, key = conversation_of(entry), f"probes-{entry.id}"
    rows = list(map(to_row, conversation.probes))
    # The table's edits apply to the rows that it opened with, so those stay until it is drawn anew.
    opened, saved, revision = st.session_state.get(f"{key}-opened", (None, None, None))
    if saved != conversation.probes or f"{key}-{revision}" not in st.session_state:
        opened, revision = rows, entry.revision
    types = dict.fromkeys(COLUMNS, "string") | {"Message": "Int64"}
    column = st.column_config
    edited = st.data_editor(
        pd.DataFrame(opened, columns=COLUMNS).astype(types),
        num_rows="dynamic",
        hide_index=True,
        key=f"{key}-{revision}",
        placeholder="",
        height="content" if len(opened) <= _ROWS_IN_VIEW else 350,
        column_config={
            "Question": column.TextColumn(width="large"),
            "Accepted": column.TextColumn(width=230),
            "Outdated": column.TextColumn(
                help="These answers were right earlier in the conversation, but no longer are.", width=250
            ),
            "Message": column.NumberColumn(
                help="This is the number of the message that holds the answer. If you leave it empty, it is looked up.",
                min_value=1,
                step=1,
                width=90,
            ),
            "Source": column.TextColumn(disabled=True, default="Your probes", width=110),
        },
    )
    current = conversation.probes
    records = [
        {str(name): None if pd.isna(cell) else cell for name, cell in row.items()} for row in edited.to_dict("records")
    ]
    with plain_errors():
        if (probes := tuple(from_rows(records, conversation))) != current:
            open_store().conversations.replace_probes(entry.id, probes)
            current = probes
    st.session_state[f"{key}-opened"] = opened, current, revision
    if current != conversation.probes:
        st.rerun()


def _writer(entry: Entry) -> None:
    labels = model_labels()
    help = None if labels else "Set up a model on the Models page first."
    with st.popover("Have a model write some", icon=":material/auto_awesome:", disabled=not labels, help=help):
        if not labels:
            return
        (model,) = lab_models([st.selectbox("Model", labels, format_func=labels.__getitem__, width=320)])
        conversation, rehearsal = conversation_of(entry), Rehearsal(open_store().replies, [model])
        for request in writing_requests(conversation, model.endpoint):
            rehearsal.about(conversation, _KIND, _WRITTEN_TOKENS).complete(request)

        def work(job: jobs.Job) -> None:
            caller, store = caller_for(job), open_store()
            job.live = caller.bill
            with using([entry.id]):
                written = model_probes(conversation, model.endpoint, caller.about(conversation, _KIND))
            with store.transaction():
                earlier = store.conversations.get(entry.id).probes
                asked = {probe.question for probe in earlier}
                store.conversations.replace_probes(
                    entry.id, [*earlier, *(p for p in written if p.question not in asked)]
                )

        def start() -> None:
            jobs.start(_KIND, str(entry.id), work, text=f"{model.label} is writing probes…")

        st.caption(plain(f"{rehearsal.estimate} They are marked model-labelled and scored separately."))
        st.button("Write probes", type="primary", on_click=callback(start))


@lru_cache(maxsize=8)
def _found(store: Store, entry: Entry) -> ProbeSet:
    return collect(conversation_of(entry))


def _found_row(probe: Probe) -> dict[str, str]:
    row = {"Value": printable(probe.answers[0]), "Said in": f"#{(probe.source or 0) + 1}"}
    if probe.origin == "correction":
        return row | {"Replaces": " | ".join(probe.outdated)}
    return row | ({"Reused in": f"#{probe.upto + 1}"} if probe.upto else {})
