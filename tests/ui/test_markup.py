"""Markup in every stored text, on the pages and tabs that the browser tests do not plant it on."""

import json

import pytest

from compactlab import Conversation, Policy, Probe
from compactlab.lab import Model, optimize, replay
from compactlab.models.calls import Endpoint
from compactlab.models.catalog import Prices
from support.logs import order_chat, rounds
from support.tuning import no_samples

MARKUP = "![x](/planted)<img src=/planted>"
# These show their text as it is.
PLAIN_ELEMENTS = {"code", "text", "json", "dataframe", "arrow_data_frame"}
PLAIN_FIELDS = {"id", "default", "value", "raw_value", "raw_values", "placeholder"}


def drawn(at):
    """Each element's kind, with its fields that Streamlit renders."""
    for element in (*at.main, *at.sidebar):
        if element.type not in PLAIN_ELEMENTS and getattr(element, "proto", None) is not None:
            plain = PLAIN_FIELDS | ({"options"} if element.type in ("selectbox", "multiselect") else set())
            fields = [value for field, value in element.proto.ListFields() if field.name not in plain]
            yield element.type, str(json.loads(element.proto.spec) if element.type == "plotly_chart" else fields)


@pytest.mark.parametrize(
    ("page", "tab"), [("Models", ""), ("Optimize", "Search"), ("Optimize", "Replay"), ("Compare", "Probes")]
)
def test_it_stays_text(store, open_page, page, tab):
    messages = [*rounds((f"The code is {MARKUP}", "OK.")), *order_chat(0, 4).messages]
    chat = Conversation(messages, MARKUP, MARKUP, probes=(Probe("The code?", (MARKUP,), source=0),))
    model, short = Model(MARKUP, Endpoint(model=MARKUP), Prices(1, 1)), Policy(mode="last_n", last_n=3)
    no_samples()
    store.settings.put(f"{page.lower()}_tab", tab)
    store.conversations.add([chat])
    store.models.add(model.endpoint, MARKUP, model.prices)
    searched = optimize([chat], policies=[short], model=model, objective="cost")
    for kind, result in {"replay": replay([chat], short, [model]), "search": searched}.items():
        store.runs.update(store.runs.start(kind, MARKUP, {}), "done", result.to_json())
    at = open_page(page)
    elements = list(drawn(at))
    assert "planted" in str(elements) + str([box.options for box in at.selectbox])
    live = [
        (kind, text)
        for kind, text in elements
        if ("<img src=/" if kind in ("html", "plotly_chart") else "![x](") in text
    ]
    assert live == []
