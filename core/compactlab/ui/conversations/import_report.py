"""What came of each file, with ways to change or undo it."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from compactlab.text import counted, plain, printable, shorten
from compactlab.ui.conversations.dialogs import confirm_delete
from compactlab.ui.conversations.importing import Saved, Upload, forget, read_again
from compactlab.ui.shared.chosen_conversation import choose
from compactlab.ui.shared.errors import callback, show_error

_PROBLEMS_SHOWN = 200
_FILES_SHOWN = 4


def import_report(finished: Sequence[Upload]) -> None:
    """`finished` are the uploads that were saved or refused."""
    saved = [(upload, upload.saved) for upload in finished if upload.saved]
    ids = [id for _, result in saved for id in result.added.ids]
    _open_first([result for _, result in saved])
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            news = f"**Imported {counted(len(ids), 'conversation')}.**" if ids else "**Nothing was imported.**"
            whole = not any(upload.refusal for upload in finished) and not any(result.problems for _, result in saved)
            mark = ":green[:material/check_circle:]" if whole else ":orange[:material/warning:]"
            st.markdown(f"{mark} {news}" if ids else news, width="stretch")
            if len(saved) > 1:
                _undo("Undo all", ids, [upload for upload, _ in saved], "all")
            st.button("Dismiss", type="tertiary", icon=":material/close:", on_click=forget, args=(finished,))
        for upload in finished:
            if upload.refusal:
                show_error(upload.refusal)
        pages = -(-len(saved) // _FILES_SHOWN)
        page = st.pagination(pages, key=f"report-page-{pages}") if pages > 1 else 1
        for upload, result in saved[::-1][(page - 1) * _FILES_SHOWN : page * _FILES_SHOWN]:
            _file_line(upload, result)
        problem_list([problem for _, result in saved for problem in result.problems], "report")


def problem_list(problems: Sequence[str], key: str) -> None:
    if not problems:
        return
    label = f"Some of the text cannot be imported: {counted(len(problems), 'problem')}"
    with st.expander(label, len(problems) <= 5, icon=":material/warning:"):
        st.text(printable("\n".join(problems[:_PROBLEMS_SHOWN])))
        if len(problems) > _PROBLEMS_SHOWN:
            st.download_button(
                "The whole list", lambda: printable("\n".join(problems)), "problems.txt", key=f"{key}-all"
            )


def _file_line(upload: Upload, saved: Saved) -> None:
    ids, duplicates = saved.added.ids, saved.added.duplicates
    formats = plain(", ".join(saved.formats))
    text = f"{plain(shorten(upload.name))} gave {counted(len(ids), 'new conversation')} ({formats})."
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(text + f" {len(duplicates):,} already here." * bool(duplicates), width="stretch")
        st.button(
            "Change",
            key=f"change-{id(upload)}",
            type="tertiary",
            icon=":material/edit:",
            help="Choose other columns or sides, and read the file again.",
            on_click=callback(read_again),
            args=(upload, saved.chosen),
        )
        _undo("Undo", ids, [upload], str(id(upload)))


def _undo(label: str, ids: list[int], files: list[Upload], key: str) -> None:
    if ids and st.button(label, key=f"undo-{key}", type="tertiary", icon=":material/undo:"):
        confirm_delete(ids, f"the {counted(len(ids), 'conversation')} of this import", partial(forget, files))


def _open_first(results: Sequence[Saved]) -> None:
    fresh = [result for result in results if not result.opened]
    for result in fresh:
        result.opened = True
    if ids := [id for result in fresh for id in (result.added.ids or result.added.duplicates)[:1]]:
        choose(ids[0])
        # Text that could not be read stays in the paste box, to be corrected.
        st.session_state.update({"search": "", "pasted": ""})
