"""The working policy as a file, and how it differs from the defaults."""

import json
from typing import Any

import streamlit as st

from compactlab.engine.policy import Policy
from compactlab.lab.naming import describe
from compactlab.text import escape, plain, printable, shorten
from compactlab.ui.shared.model_registry import resolve
from compactlab.ui.shared.page_parts import link, section
from compactlab.ui.shared.working_policy import working_policy


def _changed(policy: Policy) -> dict[str, tuple[Any, Any]]:
    """By key, the default and the policy's value, as JSON values."""
    defaults = Policy().model_dump(mode="json")
    return {
        key: (defaults[key], value) for key, value in policy.model_dump(mode="json").items() if value != defaults[key]
    }


def policy_file(policy: Policy) -> None:
    text = policy.dumps()
    with st.container(horizontal=True, vertical_alignment="center"):
        section("Your policy", describe(policy))
        st.download_button(
            "Download policy.json",
            # It is read at the click, since another tab may have changed it after this page was drawn.
            lambda: working_policy().dumps(),
            "policy.json",
            "application/json",
            type="primary",
            icon=":material/download:",
        )
    changes, whole = st.tabs(["Difference from the defaults", "policy.json"])
    with changes:
        _differences(policy)
    with whole:
        st.caption(
            "The file has every setting, so it gives the same result even if a default changes later. "
            "It holds no API key."
        )
        st.code(printable(text), language="json", wrap_lines=True, height=380)
    _warn_of_current(policy)


def _differences(policy: Policy) -> None:
    rows = []
    for key, (default, value) in _changed(policy).items():
        idle = (
            ""
            if Policy.applies(key, policy.mode)
            else '<br><span class="cl-muted">It has no effect in this mode.</span>'
        )
        rows.append(
            f'<tr><td>{Policy.model_fields[key].title}<br><span class="cl-muted">{key}</span></td>'
            f'<td class="cl-muted">{_value(default)}</td><td><b>{_value(value)}</b>{idle}</td></tr>'
        )
    if rows:
        head = "<tr><th>Setting</th><th>Default</th><th>Yours</th></tr>"
        st.html(f'<div class="cl-rows cl-differences"><table>{head}{"".join(rows)}</table></div>')
    else:
        st.caption("Every setting is at its default. You can ship this policy as it is.")
        with st.container(horizontal=True):
            link("Tune", "Tune it")
            link("Optimize", "Search for a better one")


def _value(value: Any) -> str:
    if value in (None, [], {}):
        return "unset"
    if isinstance(value, dict):
        return "<br>".join(f"{escape(shorten(k, 80))}: {_value(v)}" for k, v in value.items() if v is not None)
    if isinstance(value, list):
        return "<br>".join(map(_value, value))
    if type(value) is int:
        return f"{value:,}"
    return escape(shorten(value, 240)) if isinstance(value, str) else json.dumps(value)


def _warn_of_current(policy: Policy) -> None:
    """The file names target models without their URLs, which only this app knows."""
    served = [name for name in policy.target_models if resolve(name).endpoint.api_base]
    if served and policy.summarizer == "current" and policy.summarizes:
        st.warning(
            f"The summarizer is the current model, and the file does not hold the URL of {plain(served[0])}. "
            "Pass `model=Endpoint(...)` in your code, or choose that model as the summarizer on Tune.",
            icon=":material/link_off:",
        )
