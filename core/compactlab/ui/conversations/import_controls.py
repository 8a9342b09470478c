"""Upload and paste, and what came of them."""

import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.typing import UploadedFile

from compactlab.store.packing import to_bytes
from compactlab.ui.conversations.import_preview import import_preview
from compactlab.ui.conversations.import_report import import_report
from compactlab.ui.conversations.importing import JOB, add_uploads, uploads
from compactlab.ui.shared import jobs
from compactlab.ui.shared.errors import plain_errors

_PASTED = "the pasted text"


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


def import_status() -> bool:
    """Shows the progress, the report and the next preview. Returns whether a file is waiting to be saved."""
    job = jobs.watch(*JOB)
    if job is None or job.running:
        return False
    if job.status == "cancelled":
        st.caption("You cancelled that step, so it saved nothing.")
    if finished := [upload for upload in uploads() if not upload.preview]:
        import_report(finished)
    if waiting := [upload for upload in uploads() if upload.preview]:
        import_preview(waiting)
    return bool(waiting)


@plain_errors()
def _upload(key: str) -> None:
    st.session_state["uploads"] += 1
    # A rerun that was already on its way reports the same files again, as deleted.
    if files := [file for file in st.session_state[key] or () if isinstance(file, UploadedFile)]:
        # Streamlit would hold every upload until the tab is closed, and has no documented way to drop one.
        context = get_script_run_ctx()
        if context and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
            for file in files:
                context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)
        add_uploads([(file.name, file.getvalue()) for file in files])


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
        if st.form_submit_button("Preview", type="primary") and text.strip():
            st.session_state["pasted"] = text
            add_uploads([(_PASTED, to_bytes(text))])
            st.rerun()
