"""The token budget on the page: Plotly draws the bars, and the words around them are HTML, which is quicker."""

from compactlab.palette import fill
from compactlab.text import escape
from compactlab.ui.shared.live import chart
from compactlab.ui.tune.budget import NAMES, ModelBudget, labels
from compactlab.ui.tune.figure import CAPTIONS, bars_figure, change_text, legend, window_parts, window_text
from compactlab.ui.tune.preview import Preview


def budget_chart(preview: Preview) -> None:
    rows = preview.budgets
    note = "The thin bar is the whole history." + " These models are examples." * (not preview.policy.target_models)
    keys = "".join(f'<span style="--c:{fill(thing)}">{NAMES[thing]}</span>' for thing in legend(rows))
    around = (
        f'<div class="cl-section"><b>Token budget</b><span class="cl-muted">{note}</span>'
        f'<div class="cl-legend">{keys}</div></div>'
        + _column("cl-models", [escape(label) for label in labels(rows)], "")
        + _column("cl-changes", list(map(_change, rows)), CAPTIONS[0])
        + _column("cl-windows", list(map(_window, rows)), CAPTIONS[1])
    )
    chart(bars_figure(rows), around=around, key="cl-budget", alt="Tokens before and after compaction, for each model")


def _column(css_class: str, cells: list[str], caption: str) -> str:
    return f'<div class="{css_class}">{"".join(f"<div>{cell}</div>" for cell in cells)}<small>{caption}</small></div>'


def _change(row: ModelBudget) -> str:
    if not row.over:
        return change_text(row)
    hint = f"{row.over:,} over the history budget by this model's count."
    return f'<span class="cl-over" style="--c:{fill("outdated")}" title="{hint}">{change_text(row)}</span>'


def _window(row: ModelBudget) -> str:
    parts = "".join(
        f'<span style="width:{share:.2%};--c:{color}" title="{hover}"></span>'
        for _, share, color, hover in window_parts(row)
    )
    return f'{window_text(row)}<div class="cl-share">{parts}</div>'
