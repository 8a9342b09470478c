import streamlit as st

from compactlab.ui.model_cards import found_keys, model_card, reply_cache
from compactlab.ui.model_forms import add_model
from compactlab.ui.registry import my_models
from compactlab.ui.shell import set_up

set_up("Models", "Nothing leaves this computer until you call one.")

models = list(my_models().values())
left, right = st.columns([7, 5], gap="large")

with left:
    st.subheader("Your models", anchor=False)
    if not models:
        st.info(
            "None yet. The built-in summarizer works without one. "
            "Add a model to write summaries with it, to chat, and to compare answers.",
            icon=":material/memory:",
        )
    for model in models:
        model_card(model)
    found_keys(models)
    reply_cache()

with right:
    st.subheader("Add a model", anchor=False)
    add_model()
    st.caption("Keys are also found in the environment, and in a `.env` file in the folder that you started from.")
