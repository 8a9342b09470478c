"""Setting up a grid, and running it from its spec."""

import streamlit as st

from compactlab.engine.conversation import Conversation
from compactlab.engine.policy import Policy
from compactlab.lab.grid.result import GridResult
from compactlab.lab.grid.run import estimate_grid, run_grid
from compactlab.lab.grid.spec import MOST_ASKED, Grid
from compactlab.lab.naming import distinct, title_of
from compactlab.lab.paid.caller import CONCURRENCY
from compactlab.lab.paid.estimate import Estimate
from compactlab.lab.probes import MOST_FOUND, SOURCES
from compactlab.lab.turn_by_turn import METHODS, calls_a_model
from compactlab.lab.workers import Progress
from compactlab.store import open_store
from compactlab.text import counted
from compactlab.ui.compare.answers_so_far import answers_so_far
from compactlab.ui.compare.prompt_choices import vendors_picker
from compactlab.ui.compare.summaries_form import arms_of
from compactlab.ui.shared.evidence import pickers
from compactlab.ui.shared.evidence.displays import kept
from compactlab.ui.shared.evidence.estimate_and_cap import Spec, limits_for
from compactlab.ui.shared.evidence.grid_offer import FOUND, found_policy
from compactlab.ui.shared.evidence.pickers import lab_models
from compactlab.ui.shared.evidence.stored_runs import Attempt, Runner
from compactlab.ui.shared.model_registry import model_labels, resolve, with_limits
from compactlab.ui.shared.page_parts import link
from compactlab.ui.shared.working_policy import working_policy

TUNE = "Tune's policy"
_REPLY_TOKENS = 1000


def _grid(spec: Spec, conversations: list[Conversation]) -> Grid:
    return Grid(
        conversations,
        arms_of(spec),
        lab_models(spec["models"]),
        spec["sources"],
        spec["most"],
        spec["method"],
        lab_models([spec["judge"]])[0] if spec["judge"] else None,
        spec["reply_tokens"],
    )


def _work(attempt: Attempt[GridResult]) -> GridResult:
    job, grid = attempt.job, _grid(attempt.spec, attempt.conversations)
    return run_grid(grid, attempt.caller, job.show, earlier=attempt.earlier, on_start=job.set_live)


def _rehearse(spec: Spec, progress: Progress) -> Estimate:
    grid = _grid(spec, pickers.loaded(spec["conversations"]))
    return estimate_grid(grid, open_store().replies, lab_models(), progress)


GRIDS = Runner("grid", GridResult, _work, answers_so_far)


def grid_form() -> None:
    offered = _policies()
    with st.container(border=True):
        first, second = st.columns(2, gap="medium")
        with first, st.container(horizontal=True):
            ids = pickers.conversations_picker("grid-conversations")
        default = None if "grid-policies" in st.session_state else [TUNE]
        help = "A plain window and the full history are always added. Save more policies on the Export page."
        names = second.multiselect("Policies", offered, default, help=help, wrap=True, **kept("grid-policies"))
        none = "None: only check that each context holds the answer"
        models = pickers.models_picker("Answering models", "grid-models", none=none) if model_labels() else []
        policies = {name: with_limits(offered[name], models) for name in names}
        policies = {name: policy if models else pickers.with_a_writer(policy) for name, policy in policies.items()}
        spec, concurrency = _options(bool(models), writing := any(map(calls_a_model, policies.values())))
        spec |= {"conversations": ids, "models": models}
        spec["policies"] = {name: policy.model_dump() for name, policy in policies.items()}
        with st.container(horizontal=True, vertical_alignment="center"):
            start = st.container(width="content")
            limits = _limits(spec, bool(models or writing or spec["vendors"]))
        about = title_of(policies[names[0]]) if len(names) == 1 else f"{len(names)} policies"
        readers = counted(len(models), "model") if models else "no model"
        name = f"{about} · {readers} · {counted(len(ids), 'conversation')}"
    with start:
        GRIDS.start_button("Run the grid", ":material/play_arrow:", name, spec | {"concurrency": concurrency}, limits)


def _limits(spec: Spec, paid: bool) -> Spec | None:
    if GRIDS.busy:
        return None
    if not spec["policies"] or not spec["sources"]:
        st.caption("Choose at least one policy and one source of probes.")
        return None
    if not paid:
        st.caption("This is free. No model is called: it checks that each context still holds the answer.")
        if not model_labels():
            link("Models", "Add a model for real answers")
        return {}
    if not spec["models"]:
        st.markdown("To write the summaries:", width="content")
    return limits_for("grid", spec, _rehearse)


def _options(asking: bool, writing: bool) -> tuple[Spec, int]:
    with st.expander("Options", icon=":material/tune:"):
        left, right = st.columns(2, gap="medium")
    with left:
        every = None if "grid-sources" in st.session_state else list(SOURCES)
        sources = st.pills(
            "Probes",
            SOURCES,
            selection_mode="multi",
            default=every,
            format_func=SOURCES.__getitem__,
            help="A probe is a question with a known answer. The Probes tab shows each source.",
            **kept("grid-sources"),
        )
        usual = MOST_ASKED if asking else MOST_FOUND
        most = st.number_input(
            "Most probes from each automatic source in one conversation", 1, 1000, usual, **kept(f"grid-most-{usual}")
        )
        vendors = vendors_picker("grid-vendors")
    with right:
        method = st.selectbox(
            "Compaction", list(METHODS)[:2], format_func=lambda m: METHODS[m].capitalize(), **kept("grid-method")
        )
        judge, concurrency, reply = _asking_options() if asking or writing else (None, CONCURRENCY, _REPLY_TOKENS)
    spec = {"sources": sources, "most": most, "method": method, "judge": judge, "reply_tokens": reply}
    return spec | {"vendors": vendors}, concurrency


def _asking_options() -> tuple[str | None, int, int]:
    labels = model_labels()
    help = "It grades the answers that match no accepted one, and checks each sentence of a model's summaries."
    with st.container(horizontal=True):
        return (
            st.selectbox(
                "Judge", labels, None, labels.__getitem__, placeholder="None", help=help, **kept("grid-judge")
            ),
            st.number_input(
                "Calls at once",
                1,
                64,
                CONCURRENCY,
                help="This many calls are sent to each provider at once. Its models share them.",
                **kept("grid-concurrency"),
            ),
            st.number_input("Tokens in an answer", 16, 32_000, _REPLY_TOKENS, 500, **kept("grid-reply")),
        )


def _policies() -> dict[str, Policy]:
    """Tune's policy, the same with each other summarizer, the one from Optimize, and the saved ones."""
    store, tuned = open_store(), working_policy()
    offered = [(TUNE, tuned)]
    if tuned.summarizes:
        if tuned.summarizer != "builtin":
            offered.append(("Tune's, built-in summary", tuned.replace(summarizer="builtin")))
        for name, label in model_labels().items():
            offered.append((f"Tune's, summary by {label}", tuned.replace(summarizer=resolve(name).endpoint)))
    if found := found_policy():
        offered.append((FOUND, found))
    offered += ((name, policy) for name in store.policies.names() if (policy := store.policies.get(name)))
    return dict(zip(distinct([name for name, _ in offered]), (policy for _, policy in offered), strict=True))
