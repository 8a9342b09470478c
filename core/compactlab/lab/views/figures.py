"""The lab's Plotly figures, for the app, the report and notebooks alike."""

from __future__ import annotations

from typing import Any

import plotly.graph_objects as go

from compactlab.engine.conversation import ProbeOrigin
from compactlab.lab.grid.result import VERDICTS, GridResult, Verdict
from compactlab.lab.naming import describe, mode_name
from compactlab.lab.replaying.result import Trace
from compactlab.lab.search.result import Point, SearchResult
from compactlab.lab.stats import Share, percent
from compactlab.lab.summaries.result import SummariesResult
from compactlab.palette import COLORS, SERIES, Thing, base_layout, tint
from compactlab.text import AT_VENDORS_PRICE, chart_text, shorten

VERDICT_THINGS: dict[Verdict, Thing] = {
    "right": "kept",
    "dropped": "lost",
    "outdated": "outdated",
    "misread": "question",
    "hard": "system",
    "wrong": "tools",
    "false": "recalled",
    "unreadable": "headroom",
    "error": "headroom",
    "ungraded": "headroom",
    "waiting": "headroom",
}
# Modes often score alike, so each has a shape that leaves the others in view.
_MODE_MARKERS = {
    "full": {"color": COLORS["question"], "symbol": "diamond", "size": 12},
    "summary": {"color": COLORS["summary"], "symbol": "circle-open", "size": 11, "line": {"width": 1.5}},
    "hybrid": {"color": COLORS["recalled"], "size": 6},
    "window": {"color": COLORS["recent"], "symbol": "square", "size": 7},
}
_OTHER_MARKER = {"color": COLORS["tools"], "symbol": "triangle-up", "size": 8}
MOST_FACTS = 30
_ROOMY_COLUMNS = 8
_ASSUMED = f", {AT_VENDORS_PRICE}"
_FULL_LINE = {"color": COLORS["headroom"], "dash": "dot", "width": 2}


def heat_map(result: GridResult, source: ProbeOrigin, chosen: tuple[str, str] | None = None) -> go.Figure:
    """A point's `customdata` is the place of its policy and of its model."""
    policies, models = list(result.policies), result.models
    shares = [[result.share(policy, model, source) for model in models] for policy in policies]
    cells = [(row, column) for row in range(len(policies)) for column in range(len(models))]
    scale = [[0, tint("lost", 0.4)], [0.6, tint("outdated", 0.28)], [1, tint("kept", 0.36)]]
    rates = [[share.rate for share in row] for row in shares]
    tiles = go.Heatmap(z=rates, zmin=0, zmax=1, colorscale=scale, showscale=False, xgap=4, ygap=4, hoverinfo="skip")
    crowded = len(models) > _ROOMY_COLUMNS

    def label(share: Share) -> str:
        if crowded:
            return percent(share.rate) if share.total else "–"
        return str(share) if share.total else "not scored"

    # A heat map's tiles cannot be selected, so its labels take the clicks.
    labels = go.Scatter(
        x=[column for _, column in cells],
        y=[row for row, _ in cells],
        customdata=cells,
        text=[label(shares[row][column]) for row, column in cells],
        mode="markers+text",
        marker={"size": 46, "symbol": "square", "opacity": 0},
        selected={"marker": {"opacity": 0}},
        unselected={"marker": {"opacity": 0}},
        textfont={"size": 14, "weight": 700},
        hoverinfo="none",
    )
    columns: dict[str, Any] = _names(models) | {"side": "top", "range": [-0.5, len(models) - 0.5]}
    if len(models) > 3:
        columns["ticktext"] = [text.replace("/", "/<br>", 1) for text in columns["ticktext"]]
    layout = base_layout(
        height=(110 if crowded else 50) + 52 * len(policies),
        showlegend=False,
        hoverdistance=-1,
        xaxis=columns,
        yaxis=_names(policies) | {"range": [len(policies) - 0.5, -0.5]},
    )
    figure = go.Figure([tiles, labels], layout)
    if chosen:
        y, x = policies.index(chosen[0]), models.index(chosen[1])
        figure.add_shape(type="rect", x0=x - 0.495, x1=x + 0.495, y0=y - 0.47, y1=y + 0.47, line_color=SERIES[0])
    return figure


def causes_chart(result: GridResult, source: ProbeOrigin, model: str) -> go.Figure:
    """Only the misses, which beside the right answers would be slivers."""
    counts = [result.verdicts(policy, model, source) for policy in result.policies]
    bars = [
        go.Bar(
            x=[count[verdict] for count in counts],
            y=list(range(len(counts))),
            name=label,
            orientation="h",
            marker_color=tint(VERDICT_THINGS[verdict], 0.3 if verdict == "error" else 1),
            text=[count[verdict] or "" for count in counts],
            textposition="inside",
            textangle=0,
            insidetextanchor="middle",
            insidetextfont={} if verdict == "error" else {"color": "#fff"},
            hovertemplate="%{x} probes",
        )
        for verdict, label in VERDICTS.items()
        if verdict != "right" and any(count[verdict] for count in counts)
    ]
    rows = _names(list(result.policies)) | {"range": [len(counts) - 0.5, -0.5]}
    layout = base_layout(height=50 + 52 * len(counts), barmode="stack", bargap=0.35, showlegend=True, yaxis=rows)
    note = {"text": "no misses", "x": 0, "xref": "paper", "xanchor": "left", "showarrow": False, "opacity": 0.7}
    layout["annotations"] = [note | {"y": row} for row, count in enumerate(counts) if count["right"] == count.total()]
    # A few misses among many probes should not fill the chart.
    reach = max(max(count.total() - count["right"], count.total() / 4) for count in counts)
    return go.Figure(bars, layout).update_xaxes(visible=False, range=[0, reach or 1])


def tokens_chart(trace: Trace) -> go.Figure:
    turns = trace.turns
    cuts = [(number, turn.tokens) for number, turn in enumerate(turns, 1) if turn.compacted]
    area = {"fill": "tozeroy", "fillcolor": tint("reply", 0.35), "line": {"width": 0}}
    marks = {"color": COLORS["summary"], "size": 9 if len(cuts) < 30 else 5, "symbol": "diamond"}
    lines = [
        _line("Reusable prefix", [turn.reusable for turn in turns], **area),
        _line("Full history", [turn.full_tokens for turn in turns], line=_FULL_LINE),
        _line("This policy", [turn.tokens for turn in turns], line={"color": SERIES[0]}),
        go.Scatter(x=[c[0] for c in cuts], y=[c[1] for c in cuts], name="Compaction", mode="markers", marker=marks),
    ]
    return _over_turns(lines, {"title": "Tokens in the request" + ("" if trace.exact else " (estimated)")})


def cost_chart(trace: Trace) -> go.Figure | None:
    """None where a price is unknown."""
    ours, full = trace.cumulative(), trace.cumulative(full=True)
    if ours is None or full is None:
        return None
    lines = [_line("Full history", full, line=_FULL_LINE), _line("This policy", ours, line={"color": SERIES[0]})]
    title = "Cost so far" + _ASSUMED * trace.price_assumed
    figure = _over_turns(lines, {"title": title, "tickprefix": "$", "tickformat": ".3~r", "hoverformat": ".3r"})
    if turn := trace.pays_from:
        side = "top left" if turn > len(ours) / 2 else "top right"
        figure.add_vline(
            turn,
            line_color=COLORS["kept"],
            line_width=1,
            annotation={"text": f" pays from turn {turn} "},
            annotation_position=side,
        )
    return figure


def losses_chart(trace: Trace) -> go.Figure | None:
    """The facts that were ever missing, the user's own first. None where there are none."""
    lost = sorted((fact for fact in trace.facts if fact.gaps), key=lambda fact: fact.source == "guard")[:MOST_FACTS]
    if not lost:
        return None
    lost.sort(key=lambda fact: fact.gaps[0])

    def bars(name: str, thing: Thing, spans: list[tuple[int, int, int]]) -> go.Bar:
        return go.Bar(
            y=[row for row, _, _ in spans],
            base=[first - 0.5 for _, first, _ in spans],
            x=[last - first + 1 for _, first, last in spans],
            hovertext=[f"turns {first} to {last}" for _, first, last in spans],
            hoverinfo="text+name",
            name=name,
            orientation="h",
            marker_color=COLORS[thing],
        )

    held = bars("In the context", "kept", [(row, fact.said, len(trace.turns)) for row, fact in enumerate(lost)])
    missing = bars("Lost", "lost", [(row, *gap) for row, fact in enumerate(lost) for gap in fact.gaps])
    rows = _names([fact.value for fact in lost]) | {"range": [len(lost) - 0.5, -0.5]}
    turns = {"title": "Turn", "range": [0.5, len(trace.turns) + 0.5]}
    layout = base_layout(height=100 + 21 * len(lost), barmode="overlay", bargap=0.45, xaxis=turns, yaxis=rows)
    return go.Figure([held, missing], layout)


def decay_chart(result: SummariesResult) -> go.Figure | None:
    """None where no conversation was compacted more than once."""
    decays = {policy: shares for policy in result.policies if len(shares := result.decay(policy)) > 1}
    lines = [
        _line(chart_text(shorten(policy, 50)), [share.rate or 0 for share in shares]).update(mode="lines+markers")
        for policy, shares in decays.items()
    ]
    y = {"title": "Early facts in the summary", "tickformat": ".0%", "range": [-0.03, 1.06]}
    layout = base_layout(height=300, hovermode="x unified", xaxis={"title": "Compaction", "dtick": 1}, yaxis=y)
    return go.Figure(lines, layout) if lines else None


def pareto_chart(result: SearchResult, chosen: Point | None = None) -> go.Figure:
    """A point's `customdata` holds its place in `result.points`."""
    places = {id(point): place for place, point in enumerate(result.points)}
    # Figures from other conversations, or those that end at a failure, do not belong on the same axes.
    shown = [point for point in result.comparable if not point.failures]

    def dots(name: str, points: list[Point], **style: Any) -> go.Scatter:
        return go.Scatter(
            x=[point.price(result.objective) for point in points],
            y=[point.kept for point in points],
            customdata=[[places[id(point)]] for point in points],
            hovertext=[f"{chart_text(describe(p.policy))}<br>keeps {percent(p.kept)}" for p in points],
            name=name,
            unselected={"marker": {"opacity": style.get("marker", {}).get("opacity", 1)}},
            **{"mode": "markers", "hoverinfo": "text"} | style,
        )

    front = {"color": COLORS["headroom"], "width": 1.5, "shape": "hv"}
    traces = [dots("Pareto front", result.front, mode="lines", line=front, hoverinfo="skip", showlegend=False)]
    for mode in dict.fromkeys(point.policy.mode for point in shown):
        marker = _MODE_MARKERS.get(mode, _OTHER_MARKER) | {"opacity": 0.8}
        traces.append(dots(mode_name(mode), [point for point in shown if point.policy.mode == mode], marker=marker))
    if result.recommended:
        star = {"color": COLORS["outdated"], "size": 20, "symbol": "star", "line": {"width": 1, "color": "#fff"}}
        traces.append(dots("Recommended", [p for p in shown if p.policy == result.recommended], marker=star))
    if chosen:
        ring = {"color": SERIES[0], "size": 24, "symbol": "circle-open", "line": {"width": 2}}
        traces.append(
            dots(
                "Chosen",
                [p for p in shown if p.policy == chosen.policy],
                marker=ring,
                showlegend=False,
                hoverinfo="skip",
            )
        )
    by_cost = result.objective == "cost"
    x = {
        "title": f"Dollars for 1,000 conversations on {chart_text(result.model)}{_ASSUMED * result.price_assumed}"
        if by_cost
        else "Mean tokens in a request"
    }
    y = {"title": "Probes kept, from the weakest source", "tickformat": ".0%", "range": [-0.03, 1.06]}
    figure = go.Figure(
        traces, base_layout(height=400, xaxis=x | {"rangemode": "tozero", "separatethousands": True}, yaxis=y)
    )
    goal = {"line": {"color": COLORS["kept"], "dash": "dash", "width": 1}, "annotation_position": "bottom left"}
    return figure.add_hline(result.goal, annotation_text=f"goal {result.goal * 100:g}%", **goal)


def _names(names: list[str]) -> dict[str, Any]:
    """An axis by place, since two long names may shorten to the same text."""
    texts = [chart_text(shorten(name, 38)) for name in names]
    return {"tickvals": list(range(len(names))), "ticktext": texts, "showgrid": False, "ticks": "", "fixedrange": True}


def _line(name: str, values: list[int] | list[float], **style: Any) -> go.Scatter:
    return go.Scatter(x=list(range(1, len(values) + 1)), y=values, name=name, mode="lines", **style)


def _over_turns(lines: list[go.Scatter], axis: dict[str, Any]) -> go.Figure:
    axes = {"xaxis": {"title": "Turn"}, "yaxis": axis | {"rangemode": "tozero", "separatethousands": True}}
    return go.Figure(lines, base_layout(height=300, hovermode="x unified", **axes))
