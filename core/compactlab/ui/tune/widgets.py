"""Widgets that stand for one policy key each. The stored policy is the truth, and a widget writes only when moved."""

from collections.abc import Callable, Iterable
from itertools import chain, count
from typing import Any, get_args

import streamlit as st

from compactlab.engine.policy import Policy
from compactlab.ui.shared.errors import callback
from compactlab.ui.shared.wording import for_the_screen
from compactlab.ui.shared.working_policy import change_policy
from compactlab.ui.tune.redraw import slide

TYPED = "tune-typed"
# The largest whole number that a browser holds exactly.
_LARGEST = 2**53 - 1

_COUNTS = (*range(21), *range(22, 41, 2), 50, 60, 80, 100)
_TOKENS = tuple(
    chain(
        range(50, 500, 50),
        range(500, 2000, 100),
        range(2000, 5000, 250),
        range(5000, 10_000, 1000),
        (10_000, 12_000, 16_000, 24_000, 32_000, 48_000, 64_000, 128_000),
    )
)
_STOPS: dict[str, tuple[float | None, ...]] = {
    "history_tokens": _TOKENS[1:],
    "last_n": _COUNTS[1:],
    "min_rounds": _COUNTS[:21],
    "evict_share": tuple(step / 20 for step in range(19)),
    "keep_recent": _COUNTS,
    "min_messages": _COUNTS[:31],
    "summary_tokens": (*_TOKENS[:-6], None),
    "recall_tokens": (0, *_TOKENS[:-6], None),
    "knowledge_tokens": (0, *_TOKENS, None),
    "trigger_tokens": (None, *_TOKENS[1:]),
    "trigger_rounds": (None, *_COUNTS[2:]),
    "trigger_corrections": (None, *_COUNTS[1:11]),
    "context_window": (*(2**power for power in range(10, 21)), None),
    "usable_share": tuple(step / 20 for step in range(10, 21)),
    "reply_tokens": (0, *_TOKENS[:-3]),
}
_UNSET = {"context_window": "The model's", "knowledge_tokens": "No cap", "tokenizer": "The model's"}
# Where a key's own description speaks of the JSON file or of code.
_HELP = {
    "history_tokens": "The most tokens that the history may take. The system prompt, tools and knowledge come on top.",
    "eviction": "Oldest drops the oldest turns first. Priority first drops small talk that holds no facts.",
    "summary_tokens": "The most tokens that the summary may take. On Auto it takes what the budget leaves.",
    "recall_tokens": "The most tokens for old turns that are quoted for a question. On Auto they take what is left.",
    "knowledge_tokens": "The most tokens for the passages. With no cap, only the model's window limits them.",
    "old_results": "Quote keeps the most telling lines of an old result. Clear leaves only a short stub.",
    "target_models": "The models that will read the context. It is made to fit all of them.",
    "tokenizer": "Counts tokens in place of the target model's own tokenizer.",
}


def bound(
    key: str, value: Any, save: Callable[[Any], object], default: str = "value", whole_page: bool = True
) -> dict[str, Any]:
    """The arguments that make a widget show a stored value and save the user's changes.

    The value is also given as the widget's `default` argument. Streamlit sends a value from the session's state only
    once, so after an interrupted run the browser can start from the default, and report that as the user's change.
    Without `whole_page`, a widget in a fragment redraws only that fragment.
    """

    def changed() -> None:
        save(st.session_state[key])

    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {default: value, "key": key, "on_change": callback(changed) if whole_page else changed}


def bound_choice(key: str, options: Iterable[Any], value: Any, save: Callable[[Any], object]) -> dict[str, Any]:
    """`bound` for a select box. It cannot be cleared, so "nothing" has to be one of the options."""
    options = list(options)
    return bound(key, value, save, "index") | {"options": options, "index": options.index(value)}


def described(key: str) -> dict[str, Any]:
    field = Policy.model_fields[key]
    return {"label": field.title, "help": _HELP.get(key) or for_the_screen(field.description or "")}


def settings(policy: Policy, *keys: str, past: int = 0) -> None:
    """A widget for each of the keys that has an effect in the policy's mode. A slider reaches beyond `past`."""
    for key in keys:
        if Policy.applies(key, policy.mode):
            _setting(key, getattr(policy, key), past)


def usual_budget_below(tokens: int) -> int | None:
    return max((stop for stop in _TOKENS[1:] if stop <= tokens), default=None)


def _setting(key: str, value: Any, past: int) -> None:
    unset = _UNSET.get(key, "Off" if key.startswith("trigger") else "Auto")
    shown, name = unset if value is None else value, f"policy-{key}"

    def change(new: Any) -> dict[str, Any]:
        return {key: None if new == unset else new}

    def save(new: Any) -> None:
        change_policy(**change(new))

    if isinstance(value, bool):
        st.toggle(**described(key), **bound(name, value, save))
    elif key not in _STOPS:
        options = [choice or unset for choice in _choices(Policy.model_fields[key].annotation)]
        st.selectbox(format_func=_choice_text(key), **described(key), **bound_choice(name, options, shown, save))
    elif st.session_state.get(TYPED) and None in _STOPS[key]:
        # A number's box that has a default cannot be cleared.
        text = bound(f"typed-{key}", "" if value is None else str(value), lambda text: save(_number(text)))
        st.text_input(placeholder=unset, **described(key), **text)
    elif st.session_state.get(TYPED) and value <= _LARGEST:
        number = bound(f"typed-{key}", value, save)
        st.number_input(step=0.01 if key.endswith("_share") else 1, **described(key), **number)
    else:
        st.select_slider(
            options=[unset if stop is None else stop for stop in _stops(key, value, past)],
            format_func=_stop_text,
            **described(key),
            **bound(name, shown, lambda new: slide(**change(new))),
        )


def _number(text: str) -> int | str | None:
    """Other text is passed on, so that the policy says what is wrong with it."""
    try:
        return int(text.replace(",", ""))
    except ValueError:
        return text.strip() or None


def _stops(key: str, value: float | None, past: int) -> list[float | None]:
    """The usual stops, and the policy's own value wherever it lies."""
    usual = _STOPS[key]
    stops = {stop for stop in usual if stop is not None}
    further = (step * 10**power for power in count(1) for step in (1, 2, 5))
    while max(stops) <= past:
        stops.add(next(further))
    numbers: list[float | None] = [*sorted(stops if value is None else {*stops, value})]
    return [None, *numbers] if usual[0] is None else [*numbers, None] if usual[-1] is None else numbers


def _stop_text(stop: float | str) -> str:
    return stop if isinstance(stop, str) else f"{stop * 100:.15g}%" if isinstance(stop, float) else f"{stop:,}"


def _choices(annotation: Any) -> list[str | None]:
    """The values of a Literal, or of an optional one."""
    members = get_args(annotation)
    return [*get_args(members[0]), None] if type(None) in members else list(members)


def _choice_text(key: str) -> Callable[[str], str]:
    return str if key == "tokenizer" else lambda choice: choice.replace("_", " ").capitalize()
