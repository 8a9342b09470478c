"""The controls beside a preview: which column holds what, each speaker's side, and the order of dates."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from compactlab.formats import Columns
from compactlab.formats.columns import LEFT_OUT, Table
from compactlab.text import escape, plain, printable, shorten
from compactlab.ui.conversations.importing import Preview, Upload, read_again
from compactlab.ui.shared.errors import callback

_SIDES = {"user": "User", "assistant": "Assistant", "system": "System"}

_ROWS = {
    "One message": {"role": "Speaker", "content": "Text"},
    "An exchange": {"user": "Question", "assistant": "Reply"},
}
_WHOLE = {"A conversation": {"content": "Text"}}
_OPTIONAL = {"conversation": "Conversation id", "timestamp": "Time", "model": "Model"}
_NO_COLUMNS: dict[str, Any] = dict.fromkeys(["role", "content", "user", "assistant"], "")
_ORDERS = {"": "By their times", "oldest-first": "Oldest first", "newest-first": "Newest first"}
_DATES = {"day-first": "1 February", "month-first": "January 2"}
_NAME_FIELDS = {"user": "user_names", "assistant": "assistant_names", LEFT_OUT: "ignored_names"}
_SPEAKERS_SHOWN = 12


class Choices:
    """Each control shows how the file was read, and a change reads it again."""

    def __init__(self, upload: Upload, preview: Preview) -> None:
        self._upload, self._preview, self._chosen = upload, preview, preview.chosen

    def draw(self) -> None:
        layout = self._preview.layout
        speakers = {name: side for name, side in layout.speakers.items() if side != "tool"}
        with st.container(horizontal=True):
            self._speakers(dict.fromkeys(self._chosen.ignored_names, LEFT_OUT) | speakers)
        if layout.table:
            self._columns(layout.table)
        if layout.has_unclear_dates:
            guessed = next((guess.guess.dates for guess in self._preview.guesses if guess.needs == "dates"), None)
            order = self._chosen.dates or guessed or ""
            options = _DATES if order else {"": "As detected"} | _DATES
            self._select("01/02 means", options, order, lambda dates: replace(self._chosen, dates=dates))

    def _select(self, label: str, options: dict[Any, str], value: Any, change: Callable[[Any], Columns]) -> None:
        key = f"import-{self._preview.number}-{label}"
        st.selectbox(
            label,
            options,
            list(options).index(value) if value in options else None,
            format_func=options.__getitem__,
            key=key,
            on_change=callback(lambda: read_again(self._upload, change(st.session_state[key]))),
            width=160,
        )

    def _speakers(self, speakers: dict[str, str]) -> None:
        # Those that were guessed come first, since they are the ones to check.
        asked = {name for guess in self._preview.guesses for name in guess.speakers}
        names = sorted(speakers, key=lambda name: name not in asked or len(asked) > _SPEAKERS_SHOWN)
        for number, name in enumerate(names[:_SPEAKERS_SHOWN], 1):
            twin = any(shorten(name, 24) == shorten(other, 24) for other in names[: number - 1])
            self._side(f"“{plain(shorten(name, 24))}”{f' ({number})' * twin} is", [name], speakers[name])
        if others := names[_SPEAKERS_SHOWN:]:
            sides = {speakers[name] for name in others}
            self._side(f"The other {len(others):,} speakers are", others, sides.pop() if len(sides) == 1 else "")

    def _side(self, label: str, names: Sequence[str], side: str) -> None:
        def change(new: str) -> Columns:
            moved = set(names)
            lists = {
                field: (
                    *(name for name in getattr(self._chosen, field) if name not in moved),
                    *(names if to == new else ()),
                )
                for to, field in _NAME_FIELDS.items()
            }
            return self._with(lists)

        is_transcript = any(found.source == "Plain transcript" for found in self._preview.first)
        options = {key: text for key, text in _SIDES.items() if key in (side, *_NAME_FIELDS)}
        self._select(label, options | {LEFT_OUT: "Not a speaker" if is_transcript else "Left out"}, side, change)

    def _columns(self, table: Table) -> None:
        used = table.columns
        head = "".join(f"<th>{escape(shorten(header, 30))}</th>" for header in table.headers)
        rows = ("".join(f"<td>{escape(shorten(cell, 30))}</td>" for cell in row) for row in table.preview[:3])
        st.html(f'<div class="cl-table"><table><tr>{head}</tr><tr>{"</tr><tr>".join(rows)}</tr></table></div>')
        layouts = _ROWS | (_WHOLE if used.content and not used.role else {})
        layout = next(name for name, fields in layouts.items() if all(getattr(used, field) for field in fields))
        headers = {header: printable(header) for header in table.headers}
        with st.container(horizontal=True):
            self._select("Each row is", {name: name for name in layouts}, layout, lambda new: self._relaid(table, new))
            for field, label in (layouts[layout] | _OPTIONAL).items():
                options = {"": "(none)"} | headers if field in _OPTIONAL else headers
                self._select(label, options, getattr(used, field), self._moving(used, field, layouts[layout]))
            self._select(
                "The rows run", _ORDERS, used.order or "", lambda new: replace(self._chosen, order=new or None)
            )
            self._select("The first row is", {True: "A header", False: "Data"}, used.header, self._with_header)

    def _moving(self, used: Columns, field: str, needed: dict[str, str]) -> Callable[[str], Columns]:
        def change(header: str) -> Columns:
            choices: dict[str, Any] = {name: getattr(used, name) for name in needed}
            # A column that is taken from another use swaps places with this one.
            choices |= {name: getattr(used, field) for name in needed if header and choices[name] == header}
            choices |= {name: None for name in _OPTIONAL if header and getattr(self._chosen, name) == header}
            return self._with(choices | {field: header})

        return change

    def _relaid(self, table: Table, layout: str) -> Columns:
        used = table.columns
        current = [header for header in (used.role, used.user, used.content, used.assistant) if header]
        pair = sorted(list(dict.fromkeys([*current, *table.headers]))[:2], key=table.headers.index)
        return self._with(_NO_COLUMNS | dict(zip((_ROWS | _WHOLE)[layout], pair, strict=False)))

    def _with_header(self, header: bool) -> Columns:
        """The columns get other names, so the choices among them start afresh."""
        return self._with(dict.fromkeys([*_NO_COLUMNS, *_OPTIONAL]) | {"header": header})

    def _with(self, changes: dict[str, Any]) -> Columns:
        return replace(self._chosen, **changes)
