"""Stored runs: starting, watching, resuming, naming and exporting them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, TypeVar

import streamlit as st

from compactlab.engine.conversation import Conversation
from compactlab.errors import InputError
from compactlab.lab.naming import distinct
from compactlab.lab.paid.bill import Bill
from compactlab.lab.paid.caller import Caller
from compactlab.lab.results import Result
from compactlab.store import Store, open_store
from compactlab.store.runs import Run
from compactlab.text import dollars, file_name, plain, printable, shorten
from compactlab.ui.shared import jobs
from compactlab.ui.shared.errors import callback
from compactlab.ui.shared.evidence import run_bills
from compactlab.ui.shared.evidence.estimate_and_cap import Spec
from compactlab.ui.shared.evidence.paid_jobs import caller_for, using
from compactlab.ui.shared.page_parts import steps

R = TypeVar("R", bound=Result)


@dataclass(frozen=True)
class Attempt(Generic[R]):
    """What the work of a run is given, when it starts and each time that it is resumed."""

    spec: Spec
    conversations: list[Conversation]
    job: jobs.Job
    caller: Caller
    """Its spending is added to the run's stored bill as it happens."""
    earlier: R | None
    """The unfinished result of the attempt before."""


@dataclass(frozen=True)
class Runner(Generic[R]):
    """One kind of run. Its spec is JSON that lists the ids of its `conversations`.

    `so_far` draws `job.live` while it runs. If its results hold users' text, give it an eraser in store/erasing.py.
    """

    kind: str
    result_type: type[R]
    work: Callable[[Attempt[R]], R]
    so_far: Callable[[Any], None] | None = None
    noun: str = ""
    """What the screen calls one run, if not by its kind."""

    @property
    def busy(self) -> bool:
        return bool(jobs.running(self.kind))

    def tab(self, form: Callable[[], None], view: Callable[[Run, R], None], explained: dict[str, str]) -> None:
        """The open run or, until there is one and when the user wants another, the form."""
        runs = {run.id: run for run in open_store().runs.all(self.kind)}
        if not runs or st.session_state.get(f"{self.kind}-new"):
            if runs:
                st.button(
                    "Back to the results",
                    icon=":material/arrow_back:",
                    type="tertiary",
                    on_click=self.show_form,
                    args=(False,),
                )
            form()
            steps(explained)
        elif opened := self._opened(runs):
            view(*opened)

    def show_form(self, shown: bool = True) -> None:
        st.session_state[f"{self.kind}-new"] = shown

    def start_button(self, label: str, icon: str, name: str, spec: Spec, limits: Spec | None) -> None:
        """`limits` is None while the run may not start."""

        def start() -> None:
            whole = spec | (limits or {})
            st.session_state[f"{self.kind}-open"] = id = open_store().runs.start(self.kind, name, whole)
            self._launch(id, whole)
            self.show_form(False)

        st.button(label, type="primary", icon=icon, disabled=limits is None or self.busy, on_click=callback(start))

    def _opened(self, runs: dict[int, Run]) -> tuple[Run, R] | None:
        """Draws the bar of runs, and gives the open one if it has a result and is not running."""
        store = open_store()
        run = runs.get(st.session_state.get(f"{self.kind}-open", 0)) or next(iter(runs.values()))
        bar = st.container(horizontal=True, vertical_alignment="center")
        with st.container():
            job = jobs.watch(self.kind, str(run.id), so_far=self.so_far)
        running = bool(job and job.running)
        # The job may have ended since the list was read.
        run = store.runs.get(run.id) or run
        result = None if running else self._stored(run.id)
        with bar:
            st.button(
                f"New {self.noun or self.kind}", icon=":material/add:", on_click=self.show_form, disabled=self.busy
            )
            self._picker(runs, run)
            if not running:
                self._actions(run, result)
        if not running and result is None and not (job and job.error):
            st.info(
                "This run did not finish. If you resume it, the replies that it got are not paid for again.",
                icon=":material/pause_circle:",
            )
        if not running and result is None and (bill := run_bills.get(run.id)):
            st.caption(plain(bill.bill_text()))
        return (run, result) if result else None

    def _launch(self, id: int, spec: Spec) -> None:
        store = open_store()

        def work(job: jobs.Job) -> None:
            earlier = self._stored(id)
            if isinstance(earlier, Bill):
                run_bills.begin(id, earlier)
            caller = caller_for(job, spec, on_bill=lambda addition: run_bills.add(id, addition))
            with using(spec["conversations"]) as conversations:
                try:
                    if not conversations:
                        raise InputError("The conversations of this run have been deleted.")
                    result = self.work(Attempt(spec, conversations, job, caller, earlier))
                except BaseException:
                    store.runs.update(id, "cancelled" if job.stop.is_set() else "failed")
                    raise
                store.runs.update(id, "cancelled" if job.stop.is_set() else "done", _billed(id, result).to_json())

        jobs.start(self.kind, str(id), work, text="Starting…")

    def _stored(self, id: int) -> R | None:
        result: R | None = _result(open_store(), id, open_store().runs.checksum(id), self)
        return result and _billed(id, result)

    def _picker(self, runs: dict[int, Run], run: Run) -> None:
        key = f"{self.kind}-picker"
        st.session_state[key] = run.id
        # Numbered from the oldest, so that a title stays as it is when a run is added.
        titles = dict(zip(reversed(runs), distinct([_title(run) for run in reversed(runs.values())]), strict=True))
        st.selectbox(
            "Run",
            runs,
            format_func=titles.__getitem__,
            key=key,
            on_change=lambda: st.session_state.update({f"{self.kind}-open": st.session_state[key]}),
            label_visibility="collapsed",
        )

    def _actions(self, run: Run, result: R | None) -> None:
        runs = open_store().runs
        if run.spec and (result is None or result.unfinished):
            cap = run.spec.get("cap")
            help = "It keeps the answers that it has." + (
                plain(f" New calls may cost up to {dollars(cap)}.") if cap else ""
            )
            resume = callback(lambda: self._launch(run.id, run.spec))
            st.button("Resume", icon=":material/play_arrow:", help=help, on_click=resume, disabled=self.busy)
        if result:
            download: dict[str, Any] = {"icon": ":material/download:", "on_click": "ignore"}
            html, csv = file_name(run.name, ".html"), file_name(run.name, ".csv")
            st.download_button("Report", lambda: result.to_html(run.name), html, "text/html", **download)
            st.download_button("CSV", result.to_csv, csv, "text/csv", **download)
        with st.popover("Manage", icon=":material/edit:", key=f"{self.kind}-manage-{run.id}"):
            key = f"{self.kind}-name-{run.id}"
            rename = callback(lambda: runs.rename(run.id, st.session_state[key]))
            st.text_input("Name", printable(run.name), key=key, on_change=rename, width=320)
            st.button("Delete this run", icon=":material/delete:", on_click=callback(lambda: _delete(run.id)))


@lru_cache(maxsize=4)
def _result(store: Store, id: int, checksum: int, runner: Runner[Any]) -> Any:
    saved = store.runs.result(id)
    return saved and runner.result_type.from_json(saved)


def _billed(id: int, result: R) -> R:
    """The stored bill also has the attempts that left no result, and the replies that came after a cancel."""
    if isinstance(result, Bill) and (bill := run_bills.get(id)):
        result.set_bill(bill)
    return result


def _delete(id: int) -> None:
    with open_store().transaction():
        open_store().runs.delete(id)
        run_bills.delete(id)


def _title(run: Run) -> str:
    return f"{shorten(run.name, 80)} · {run.created.astimezone():%b %d, %H:%M}"
