"""The token budget as a Plotly figure.

A context is a sliver of a large window, so there are two scales: tokens on the left, each model's window on the right.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from plotly.graph_objects import Figure

from compactlab.engine.compactor import Compactor
from compactlab.engine.context import Context
from compactlab.engine.conversation import Conversation
from compactlab.engine.policy import Policy
from compactlab.palette import COLORS, Thing, base_layout, fill, tint
from compactlab.text import chart_text
from compactlab.ui.tune.budget import NAMES, ModelBudget, charted_models, labels, model_budget, stack

CAPTIONS = ("Before → after (≈ estimate)", "Share of the model's window")
# Past this many times the largest budget, a bar of the whole history is broken off so that the parts stay legible.
_LONGEST_BEFORE = 3
_ROW_HEIGHT, _AXIS_HEIGHT = 32, 20  # As in style.css, which lines up the page's words with the bars.
_AXIS = {"type": "linear", "fixedrange": True, "automargin": False, "showgrid": False}
# A row's position, a start, a length, a colour and the hover text.
_Bar = tuple[float, float, float, str, str]


def budget_figure(policy: Policy, conversation: Conversation, context: Context, models: Sequence[str] = ()) -> Any:
    """Before and after for each model: by default the policy's target models, or examples if it has none."""
    messages, tools, compactor = conversation.messages, conversation.tools, Compactor(policy)
    rows = [
        model_budget(compactor, model, compactor.full_tokens(messages, model=model, tools=tools), context, tools)
        for model in models or charted_models(policy)
    ]
    names = labels(rows)
    after = [_bars(bars, name=NAMES[thing], width=0.44, showlegend=True) for thing, bars in _after(rows).items()]
    windows = [(at + 0.22, *part) for at, row in enumerate(rows) for part in window_parts(row)]
    traces = [
        _bars(list(_before(rows)), name="Before", width=0.18),
        *after,
        _bars(windows, name="Window", width=0.24, xaxis="x2"),
        _texts(rows),
    ]
    return Figure(traces, _layout(rows)).update_layout(
        height=38 * len(rows) + 58,
        margin={"l": 14 + 6 * max(map(len, names)), "r": 4, "t": 32, "b": 26},
        legend={"itemclick": False, "itemdoubleclick": False, "y": 1},
        xaxis={"domain": [0, 0.62]},
        xaxis2=_AXIS
        | {"domain": [0.64, 1], "range": [-1, 1], "anchor": "y", "zeroline": False}
        | {"tickvals": [-0.55, 0.5], "ticktext": CAPTIONS, "tickangle": 0},
        yaxis={"visible": True, "tickvals": list(range(len(rows))), "ticktext": list(map(chart_text, names))},
    )


def bars_figure(rows: Sequence[ModelBudget]) -> dict[str, Any]:
    """The left part alone, as one trace, since each trace and axis adds to the time of a slider's move."""
    before, after = list(_before(rows)), [bar for bars in _after(rows).values() for bar in bars]
    return {"data": [_bars(before + after, width=[0.18] * len(before) + [0.48] * len(after))], "layout": _layout(rows)}


def legend(rows: Sequence[ModelBudget]) -> list[Thing]:
    return list(_after(rows))


def change_text(row: ModelBudget) -> str:
    before = f"{'' if row.before.exact else '≈ '}{row.before.total:,}"
    return f"{before} → <b>{row.after.total:,}</b>" if row.after else before


def window_text(row: ModelBudget) -> str:
    if row.window is None:
        return "Window unknown"
    used = (row.after or row.before).total
    if used > row.window:
        return f'<span style="color:{COLORS["lost"]}">{used - row.window:,} over {row.window:,}</span>'
    share = used / row.window
    return f"{'under 0.1%' if share < 0.001 else f'{share:.1%}'} of {row.window:,}"


def window_parts(row: ModelBudget) -> Iterator[tuple[float, float, str, str]]:
    """Each part's start and length, as shares of the model's window, with its colour and its hover text."""
    if window := row.window:
        sent = row.after or row.before
        free = window - row.margin - row.reply - sent.total
        for thing, start, tokens in stack(sent, headroom=free, reply=row.reply):
            yield start / window, tokens / window, fill(thing), f"{NAMES[thing]}: {tokens:,}"
        yield 1 - row.margin / window, row.margin / window, tint("headroom", 0.5), f"Safety margin: {row.margin:,}"


def _layout(rows: Sequence[ModelBudget]) -> dict[str, Any]:
    return base_layout(
        height=_ROW_HEIGHT * len(rows) + _AXIS_HEIGHT,
        margin={"l": 4, "r": 12, "t": 0, "b": _AXIS_HEIGHT, "autoexpand": False},
        barmode="overlay",
        hovermode="closest",
        xaxis=_AXIS | {"range": [0, _reach(rows)], "showgrid": True, "tickformat": "~s", "tickangle": 0},
        yaxis=_AXIS | {"range": [len(rows) - 0.5, -0.5], "visible": False},
    )


def _reach(rows: Sequence[ModelBudget]) -> int:
    after = max(row.after.total + row.unused + row.reply if row.after else 0 for row in rows)
    before = max(row.before.total for row in rows)
    return max(after, min(before, after * _LONGEST_BEFORE or before), 1)


def _bars(parts: Sequence[_Bar], **more: Any) -> dict[str, Any]:
    y, base, x, color, hover = map(list, zip(*parts, strict=True)) if parts else ([],) * 5
    bar = {"type": "bar", "orientation": "h", "y": y, "base": base, "x": x, "hoverinfo": "text", "hovertext": hover}
    return bar | {"marker": {"color": color, "line": {"width": 0}}, "showlegend": False} | more


def _before(rows: Sequence[ModelBudget]) -> Iterator[_Bar]:
    reach = _reach(rows)
    for at, row in enumerate(rows):
        stop = reach * 0.955 if row.before.total > reach else reach
        for thing, start, tokens in stack(row.before):
            if start < stop:
                bar = tint(thing, 0.55), f"Before · {NAMES[thing]}: {tokens:,}"
                yield at - 0.26, start, min(tokens, stop - start), *bar
        if stop < reach:  # Dashes show that it goes on.
            yield from ((at - 0.26, reach * share, reach * 0.009, *bar) for share in (0.961, 0.976, 0.991))


def _after(rows: Sequence[ModelBudget]) -> dict[Thing, list[_Bar]]:
    parts: dict[Thing, list[_Bar]] = {thing: [] for thing in NAMES}
    for at, row in enumerate(rows):
        for thing, start, tokens in stack(row.after, headroom=row.unused, reply=row.reply) if row.after else ():
            name = "Headroom in the history budget" if thing == "headroom" else NAMES[thing]
            parts[thing].append((at + 0.12, start, tokens, fill(thing), f"After · {name}: {tokens:,}"))
    return {thing: bars for thing, bars in parts.items() if bars}


def _texts(rows: Sequence[ModelBudget]) -> dict[str, Any]:
    texts = [(-1, at + 0.06, change_text(row)) for at, row in enumerate(rows)]
    texts += [(0, at - 0.16, window_text(row)) for at, row in enumerate(rows)]
    x, y, text = map(list, zip(*texts, strict=True))
    style = {"textposition": "middle right", "textfont": {"size": 13}, "cliponaxis": False, "hoverinfo": "skip"}
    return {"type": "scatter", "mode": "text", "xaxis": "x2", "x": x, "y": y, "text": text, "showlegend": False} | style
