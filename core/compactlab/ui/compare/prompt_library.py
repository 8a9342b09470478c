"""The Prompts tab: named prompts, their versions, and what changed between two."""

import streamlit as st

from compactlab.lab.improving.run import prompt_of
from compactlab.lab.views.summaries import diff_html
from compactlab.store import open_store
from compactlab.text import plain, printable, shorten
from compactlab.ui.compare.prompt_choices import prompts_offered, tunes_prompt, use_on_tune
from compactlab.ui.shared.chosen_conversation import chosen, conversation_of
from compactlab.ui.shared.errors import callback
from compactlab.ui.shared.page_parts import section
from compactlab.ui.shared.working_policy import working_policy

_OPEN = "prompts-open"


def prompts_tab() -> None:
    state, offered, entry = st.session_state, prompts_offered(), chosen()
    # A preset is shown in the language of the conversation that is open on Tune.
    conversations, tuned = [conversation_of(entry)] if entry else [], working_policy()
    texts = {name: printable(prompt_of(tuned.replace(**choice), conversations)) for name, choice in offered.items()}
    if state.get(_OPEN) not in offered:
        state[_OPEN] = tunes_prompt(offered)
    left, right = st.columns(2, gap="large")
    with left:
        section("Write a prompt", "Start from a preset or a saved version.")
        name = st.selectbox("Prompt", offered, key=_OPEN, persist_state="session")
        text = st.text_area("Text", texts[name], height=300, key=f"prompts-text-{name}", persist_state="session")
        edited = text.strip() != texts[name].strip()
        _actions(name, {"summary_prompt": text.strip() or None} if edited else offered[name])
    with right:
        section("What changed", "Removed words are struck through, and new ones are underlined.")
        saved = {prompt.label: prompt for prompt in open_store().prompts.all()}
        earlier = f"{saved[name].name} v{saved[name].version - 1}" if name in saved and not edited else name
        usual = list(texts).index(earlier if earlier in texts else tunes_prompt(offered))
        other = st.selectbox("Compared with", texts, usual, key=f"prompts-other-{name}-{edited}")
        if texts[other].strip() == text.strip():
            st.caption("The two are the same. Edit the text, or choose another prompt to compare with.")
        else:
            st.html(diff_html(texts[other], text))


def _actions(label: str, choice: dict[str, str | None]) -> None:
    prompts, state = open_store().prompts, st.session_state
    name = next((prompt.name for prompt in prompts.all() if printable(prompt.label) == label), "")

    def save() -> None:
        # Read here, since a click straight after typing comes before the page has been drawn with the new text.
        state[_OPEN] = printable(prompts.save(state[f"prompts-name-{label}"], state[f"prompts-text-{label}"]).label)
        del state[f"prompts-text-{label}"]

    with st.container(horizontal=True, vertical_alignment="bottom"):
        help = "Saving under a name that exists adds a version. The earlier versions stay."
        st.text_input("Name", printable(name), key=f"prompts-name-{label}", placeholder="Support", help=help)
        st.button("Save", type="primary", icon=":material/save:", on_click=callback(save))
        use_on_tune(choice, "prompts-use")
    if name:
        with st.popover("Delete", icon=":material/delete:", type="tertiary"):
            sure = plain(f"Delete every version of “{shorten(name)}”")
            st.button(sure, on_click=callback(lambda: prompts.delete(name)))
