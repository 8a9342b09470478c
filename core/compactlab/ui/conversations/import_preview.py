"""A file's first conversations as they will be stored, shown before anything is saved."""

from collections.abc import Sequence

import streamlit as st

from compactlab.engine.tokens import Meter
from compactlab.formats import AmbiguousColumnsError
from compactlab.text import counted, escape, plain, printable, shorten
from compactlab.ui.conversations.import_choices import Choices
from compactlab.ui.conversations.import_report import problem_list
from compactlab.ui.conversations.importing import Preview, Upload, close_preview, save
from compactlab.ui.shared.errors import callback, show_error
from compactlab.ui.shared.transcript import transcript
from compactlab.ui.shared.working_policy import working_policy


def import_preview(waiting: Sequence[Upload]) -> None:
    """`waiting` are the uploads that have a preview. One is shown at a time."""
    with st.container(border=True):
        upload = _pick(waiting)
        if not (preview := upload.preview):
            return
        _heading(upload, preview, waiting)
        if preview.guesses:
            checks = " ".join(dict.fromkeys(map(_what_to_check, preview.guesses)))
            st.warning(f"**Please check the guesses below.** {checks}", icon=":material/help:")
        if preview.error:
            show_error(preview.error)
        problem_list(list(map(str, preview.batch.problems)), f"preview-{preview.number}")
        left, right = st.columns([5, 6], gap="medium")
        with left:
            Choices(upload, preview).draw()
        with right:
            _conversations(preview)


def _pick(waiting: Sequence[Upload]) -> Upload:
    if len(waiting) == 1:
        return waiting[0]
    names = [f"{n}. {printable(shorten(upload.name))}" for n, upload in enumerate(waiting, 1)]
    label = f"{len(waiting)} files are waiting to be saved"
    return waiting[names.index(st.selectbox(label, names, width=430))]


def _heading(upload: Upload, preview: Preview, waiting: Sequence[Upload]) -> None:
    formats = ", ".join(dict.fromkeys(found.source for found in preview.first))
    found = f"It holds {counted(len(preview.batch), 'conversation')} ({plain(formats)}). " * bool(formats)
    effect = "Nothing is saved yet."
    if upload.saved:
        effect = "Saving replaces those that have changed, and deletes their questions, summaries and answers."
    clear = [each for each in waiting if _is_clear(each)]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**Check {plain(shorten(upload.name))}.** {found}{effect}", width="stretch")
        st.button("Cancel" if upload.saved else "Skip this file", on_click=callback(close_preview), args=(upload,))
        if len(waiting) > 1 and clear and clear != [upload]:
            st.button(
                f"Save {counted(len(clear), 'file')} with nothing to check", on_click=callback(save), args=(clear,)
            )
        st.button("Save", type="primary", disabled=not preview.first, on_click=callback(save), args=([upload],))


def _is_clear(upload: Upload) -> bool:
    preview = upload.preview
    return bool(preview and not (preview.guesses or preview.error or preview.batch.problems or upload.saved))


def _what_to_check(guess: AmbiguousColumnsError) -> str:
    if guess.needs == "speakers":
        names = ", ".join(f"“{plain(shorten(name, 24))}”" for name in guess.speakers[:5])
        return f"The file does not say whose side {names}{' and others' * (len(guess.speakers) > 5)} should be on."
    if guess.needs == "dates":
        return "A date such as 01/02 could have the day or the month first."
    return "The headers do not show which column holds the speaker, the text or the conversation id."


def _conversations(preview: Preview) -> None:
    if not preview.first:
        return
    key, index = f"preview-{preview.number}", 0
    if len(preview.first) > 1:
        label = "Conversation" if len(preview.batch) <= len(preview.first) else "The first conversations"
        numbers = range(len(preview.first))
        index = st.segmented_control(
            label, numbers, default=0, required=True, format_func=lambda n: str(n + 1), key=key
        )
    conversation, policy = preview.first[index], working_policy()
    st.html(f'<div class="cl-title">{escape(shorten(conversation.title, 200))}</div>')
    st.caption(" ".join([f"{counted(len(conversation.messages), 'message')}.", *map(plain, conversation.notes[:3])]))
    meter = Meter.for_models(policy, policy.target_models[:1])
    transcript(conversation.messages, key=f"{key}-{index}", meter=meter, height=420)
