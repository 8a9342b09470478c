"""Upload and paste, and what came of them."""

from dataclasses import replace

import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx

from compactlab.store.values import to_bytes
from compactlab.text import counted, plain, printable
from compactlab.ui import jobs
from compactlab.ui.chosen import choose
from compactlab.ui.conversations.column_picker import column_picker
from compactlab.ui.conversations.conversation_view import confirm_delete
from compactlab.ui.conversations.importing import JOB, Report, Upload, start_import
from compactlab.ui.errors import plain_errors, show_error

_PASTED = "the pasted text"
_PROBLEMS_SHOWN = 200


def import_controls() -> None:
    # A new key empties the uploader, which lets the same file be dropped again.
    key = f"upload-{st.session_state.setdefault('uploads', 0)}"
    with st.container(key="cl-import", horizontal=True, vertical_alignment="center"):
        st.file_uploader(
            "Upload logs or exports",
            accept_multiple_files=True,
            key=key,
            on_change=_upload,
            args=(key,),
            label_visibility="collapsed",
        )
        if st.button("Paste", icon=":material/content_paste:"):
            _paste()


def import_status() -> None:
    job = jobs.watch(*JOB)
    if job is None or job.running:
        return
    report: Report = job.live
    if job.status == "cancelled":
        st.caption("The import was cancelled. Nothing was added.")
    elif job.status == "done":
        _open_first(report)
        _show(report)
    if report.questions:
        upload, question = report.questions[0]
        with st.container(border=True):
            st.markdown(f"**{plain(upload.name)} needs your help**")
            if columns := column_picker(question, key=f"{id(question)}", on_skip=report.skip_question):
                start_import([replace(upload, columns=columns)])
                st.rerun()


@plain_errors()
def _upload(key: str) -> None:
    st.session_state["uploads"] += 1
    if files := st.session_state[key]:
        # Streamlit would hold every upload until the tab is closed.
        context = get_script_run_ctx()
        if context and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
            for file in files:
                context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)
        start_import([Upload(file.name, file.getvalue()) for file in files])


@st.dialog("Paste a conversation", width="medium")
@plain_errors()
def _paste() -> None:
    with st.form("paste", border=False):
        text = st.text_area(
            "A transcript, JSON or rows from a spreadsheet",
            st.session_state.get("pasted", ""),
            height=300,
            placeholder="User: Where is my order?\nAssistant: It ships tomorrow.\n\n用户：可以改地址吗？\n客服：可以。",
        )
        if st.form_submit_button("Import", type="primary") and text.strip():
            st.session_state["pasted"] = text
            start_import([Upload(_PASTED, to_bytes(text))])
            st.rerun()


def _open_first(report: Report) -> None:
    ids = report.added.ids or report.added.duplicates
    if ids and not report.opened:
        report.opened = True
        choose(ids[0])
        # Text that could not be read stays in the paste box, to be corrected.
        st.session_state.update({"search": "", "pasted": ""})


def _show(report: Report) -> None:
    added, duplicates = report.added.ids, report.added.duplicates
    if not (added or duplicates or report.refused):
        return
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            news = f":green[:material/check_circle:] **Imported {counted(len(added), 'conversation')}**"
            news = f"{news} ({plain(', '.join(sorted(report.formats)))})." if added else "**Nothing was imported.**"
            st.markdown(news + (f" {len(duplicates):,} already here." if duplicates else ""), width="stretch")
            if added and st.button("Undo", type="tertiary", icon=":material/undo:"):
                confirm_delete(added, f"the {counted(len(added), 'conversation')} of this import", _dismiss)
            st.button("Dismiss", type="tertiary", icon=":material/close:", on_click=_dismiss)
        for cause in report.refused:
            show_error(cause)
        if problems := report.problems:
            with st.expander(f"{counted(len(problems), 'record')} could not be read", len(problems) <= 5):
                st.text(printable("\n".join(problems[:_PROBLEMS_SHOWN])))
                if len(problems) > _PROBLEMS_SHOWN:
                    st.download_button("The whole list", lambda: printable("\n".join(problems)), "problems.txt")


def _dismiss() -> None:
    if job := jobs.find(*JOB):
        job.live = Report(job.live.questions)
