"""The token budget as a Plotly figure.

A context is a sliver of a large window, so there are two scales: tokens on the left, each model's window on the right.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import plotly.graph_objects as go

from compactlab.engine.compactor import Compactor
from compactlab.engine.context import Context, Tokens
from compactlab.engine.conversation import Conversation
from compactlab.engine.policy import Policy
from compactlab.palette import COLORS, Thing, base_layout, fill, tint
from compactlab.text import chart_text, shorten
from compactlab.ui.tune.budget import ModelBudget, charted_models, model_budget

NAMES: dict[Thing, str] = {
    "system": "System",
    "tools": "Tools",
    "knowledge": "Knowledge",
    "summary": "Summary",
    "recalled": "Recalled",
    "recent": "Word for word",
    "question": "Question",
    "headroom": "Headroom",
    "reply": "Reply reserve",
}
# Past this many times the largest budget, a bar of the whole history is broken off so that the parts stay legible.
_LONGEST_BEFORE = 3
_ROW_HEIGHT = 38
# A row's position, a start, a length, a colour and the hover text.
_Bar = tuple[float, float, float, str, str]
_CAPTIONS = {
    "tickvals": [-0.55, 0.5],
    "ticktext": ["Before → after (≈ estimate)", "Whole window, with margin"],
    "tickangle": 0,
}


def budget_figure(policy: Policy, conversation: Conversation, context: Context, models: Sequence[str] = ()) -> Any:
    """Before and after for each model: by default the policy's target models, or examples if it has none."""
    messages, tools, compactor = conversation.messages, conversation.tools, Compactor(policy)
    return draw(
        [
            model_budget(policy, model, compactor.full_tokens(messages, model=model, tools=tools), context, tools)
            for model in models or charted_models(policy)
        ]
    )


def draw(rows: Sequence[ModelBudget], *, bare: bool = False) -> Any:
    """`bare` leaves the legend and the theme to the page, which makes the figure much quicker to draw again."""
    after = max(row.after.total + row.unused + row.reply if row.after else 0 for row in rows)
    before = max(row.before.total for row in rows)
    reach = max(after, min(before, after * _LONGEST_BEFORE or before), 1)
    labels = [_label(row, rows) for row in rows]
    axis = {"fixedrange": True, "automargin": False, "showgrid": False}
    layout = base_layout(
        height=_ROW_HEIGHT * len(rows) + (30 if bare else 58),
        margin={"l": 14 + 6 * max(map(len, labels)), "r": 4, "t": 4 if bare else 32, "b": 26},
        barmode="overlay",
        hovermode="closest",
        legend={"itemclick": False, "itemdoubleclick": False, "y": 1},
        xaxis=axis | {"domain": [0, 0.62], "range": [0, reach], "showgrid": True, "tickformat": "~s"},
        xaxis2=axis | {"domain": [0.64, 1], "range": [-1, 1], "anchor": "y", "zeroline": False, **_CAPTIONS},
        yaxis=axis
        | {
            "range": [len(rows) - 0.5, -0.5],
            "tickvals": list(range(len(rows))),
            "ticktext": list(map(chart_text, labels)),
        },
    )
    parts = _after(rows)
    bars = [_bars(bars, name=NAMES[thing], width=0.44, showlegend=True) for thing, bars in parts.items()]
    if bare:
        layout |= {"template": {"layout": {}}, "showlegend": False}
        bars = [_bars([bar for bars in parts.values() for bar in bars], name="After", width=0.44)]
    traces = [_before(rows, reach), *bars, _windows(rows), *_figures(rows, reach)]
    # Validating takes longer than all the rest of a rerun. A test validates instead.
    return go.Figure({"data": traces, "layout": layout}, _validate=False)


def legend(rows: Sequence[ModelBudget]) -> list[Thing]:
    return list(_after(rows))


def _bars(parts: Sequence[_Bar], **more: Any) -> dict[str, Any]:
    y, base, x, color, hover = map(list, zip(*parts, strict=True)) if parts else ([],) * 5
    bar = {"type": "bar", "orientation": "h", "y": y, "base": base, "x": x, "hoverinfo": "text", "hovertext": hover}
    return bar | {"marker": {"color": color, "line": {"width": 0}}, "showlegend": False} | more


def stack(sent: Tokens, **more: int) -> Iterator[tuple[Thing, int, int]]:
    """Each part that is there, with its start and its length."""
    sizes, start = vars(sent) | more, 0
    for thing in NAMES:
        if (tokens := sizes.get(thing, 0)) > 0:
            yield thing, start, tokens
            start += tokens


def _before(rows: Sequence[ModelBudget], reach: int) -> dict[str, Any]:
    parts = [
        (at - 0.24, start, min(tokens, reach - start), tint(thing, 0.55), f"Before · {NAMES[thing]}: {tokens:,}")
        for at, row in enumerate(rows)
        for thing, start, tokens in stack(row.before)
        if start < reach
    ]
    return _bars(parts, name="Before", width=0.18)


def _after(rows: Sequence[ModelBudget]) -> dict[Thing, list[_Bar]]:
    parts: dict[Thing, list[_Bar]] = {thing: [] for thing in NAMES}
    for at, row in enumerate(rows):
        for thing, start, tokens in stack(row.after, headroom=row.unused, reply=row.reply) if row.after else ():
            name = "Headroom in the history budget" if thing == "headroom" else NAMES[thing]
            parts[thing].append((at + 0.12, start, tokens, fill(thing), f"After · {name}: {tokens:,}"))
    return {thing: bars for thing, bars in parts.items() if bars}


def _windows(rows: Sequence[ModelBudget]) -> dict[str, Any]:
    parts = []
    for at, row in enumerate(rows):
        if window := row.window:
            for thing, start, tokens in stack(row.after or row.before, headroom=_free(row), reply=row.reply):
                parts.append((at + 0.22, start / window, tokens / window, fill(thing), f"{NAMES[thing]}: {tokens:,}"))
            share = row.margin / window
            parts.append((at + 0.22, 1 - share, share, tint("headroom", 0.5), f"Safety margin: {row.margin:,}"))
    return _bars(parts, name="Window", width=0.24, xaxis="x2")


def _free(row: ModelBudget) -> int:
    return (row.window or 0) - row.margin - row.reply - (row.after or row.before).total


def _figures(rows: Sequence[ModelBudget], reach: int) -> Iterator[dict[str, Any]]:
    labels = []
    for at, row in enumerate(rows):
        before = f"{'' if row.before.exact else '≈ '}{row.before.total:,}"
        labels.append((-1, at + 0.06, f"{before} → <b>{row.after.total:,}</b>" if row.after else before))
        labels.append((0, at - 0.16, _window_text(row)))
    yield _texts(labels, "x2")
    if broken := [(reach, at - 0.26, "⋯") for at, row in enumerate(rows) if row.before.total > reach]:
        yield _texts(broken, "x")


def _texts(labels: Sequence[tuple[float, float, str]], axis: str) -> dict[str, Any]:
    x, y, text = map(list, zip(*labels, strict=True))
    style = {"textposition": "middle right", "textfont": {"size": 13}, "cliponaxis": False, "hoverinfo": "skip"}
    return {"type": "scatter", "mode": "text", "xaxis": axis, "x": x, "y": y, "text": text, "showlegend": False} | style


def _window_text(row: ModelBudget) -> str:
    if row.window is None:
        return "Window unknown"
    used = (row.after or row.before).total
    if used > row.window:
        return f'<span style="color:{COLORS["lost"]}">{used - row.window:,} over {row.window:,}</span>'
    share = used / row.window
    return f"{'under 0.1%' if share < 0.001 else f'{share:.1%}'} of {row.window:,}"


def _label(row: ModelBudget, rows: Sequence[ModelBudget]) -> str:
    """Without the provider, unless that is all that tells two rows apart."""
    bare = row.model.rpartition("/")[2]
    alone = sum(other.model.rpartition("/")[2] == bare for other in rows) == 1
    return shorten(bare if alone and bare else row.model, 30)
