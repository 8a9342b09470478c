"""The ways of building a context. A mode is a function from a frame to a layout; one that may call a model yields."""

from collections.abc import Callable

from compactlab.engine.frame import Frame, Layout
from compactlab.engine.modes import full, hybrid, last_n, single_turn, summary, window
from compactlab.engine.policy import Mode
from compactlab.engine.steps import Steps

PLANNERS: dict[Mode, Callable[[Frame], Layout | Steps[Layout]]] = {
    "single_turn": single_turn.plan,
    "last_n": last_n.plan,
    "window": window.plan,
    "summary": summary.plan,
    "hybrid": hybrid.plan,
    "full": full.plan,
}
