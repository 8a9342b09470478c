import streamlit as st

from compactlab.ui.models.add_form import add_model
from compactlab.ui.models.cards import your_models
from compactlab.ui.shared.clients import warm_up
from compactlab.ui.shared.shell import page

with page("Models", "Add the models that you want to test. Nothing leaves this computer until you call one."):
    left, right = st.columns([7, 5], gap="large")
    with left:
        your_models()
    with right:
        add_model()

    warm_up()
