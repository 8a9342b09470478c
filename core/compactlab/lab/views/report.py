"""A result as one HTML file that needs no network, and is allowed none."""

from __future__ import annotations

from collections.abc import Iterator
from functools import singledispatch

import plotly.graph_objects as go

from compactlab.engine.policy import Policy
from compactlab.lab.grid.result import CAUSES, FULL, VERDICTS, WINDOW, GridResult
from compactlab.lab.improving.result import ImprovementResult
from compactlab.lab.probes import SOURCES
from compactlab.lab.replaying.result import ReplayResult
from compactlab.lab.results import Result
from compactlab.lab.search.result import SearchResult
from compactlab.lab.summaries.result import SummariesResult
from compactlab.lab.views import figures, summaries
from compactlab.lab.views.tables import table_html
from compactlab.palette import CHART_CONFIG
from compactlab.text import escape, shorten

_MOST_MISSES, _MOST_TRACES, _MOST_SUMMARIES = 200, 10, 60
_NO_NETWORK = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"
_STYLE = """
:root { color: #1d2130; background: #fff; }
body { max-width: 68rem; margin: 2.5rem auto; padding: 0 1.5rem; font: 15px/1.55 system-ui, sans-serif; }
h1 { font-size: 1.7rem; overflow-wrap: anywhere; } h2 { margin-top: 2.2rem; font-size: 1.2rem; }
h3 { font-size: 1rem; } .lead { font-size: 1.1rem; } summary { cursor: pointer; }
table { width: 100%; margin: 0.8rem 0; border-collapse: collapse; font-size: 0.9rem; }
th, td { padding: 0.35rem 0.6rem; text-align: left; vertical-align: top; border-bottom: 1px solid #8b93a744; }
td { overflow-wrap: break-word; max-width: 22rem; }
pre { padding: 0.8rem; white-space: pre-wrap; background: #8b93a71a; }
.cl-badge { padding: 0 0.5rem; border-radius: 1rem; background: color-mix(in srgb, var(--c) 20%, transparent); }
body > footer { margin-top: 3rem; opacity: 0.65; }
"""


def notebook_cell(result: Result) -> str:
    return f"<p>{escape(result.headline())}</p>{table_html(result.overview())}"


def page(result: Result, title: str = "") -> str:
    from plotly.offline import get_plotlyjs

    heading, details = escape(title or "compactlab report"), _details(result)
    notes = "".join(f"<p>{escape(note)}</p>" for note in result.notes())
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{heading}</title>'
        f'<meta http-equiv="Content-Security-Policy" content="{_NO_NETWORK}">'
        f'<meta name="viewport" content="width=device-width"><style>{_STYLE}{summaries.STYLE}</style>'
        f"<script>{get_plotlyjs()}</script>"
        f'</head><body><h1>{heading}</h1><p class="lead">{escape(result.headline())}</p>{notes}{"".join(details)}'
        "<footer>Made with compactlab. ≈ marks an estimated token count.</footer></body></html>"
    )


@singledispatch
def _details(result: Result) -> Iterator[str]:
    """A kind of result registers a function of its own to show more than its overview."""
    yield table_html(result.overview())


@_details.register
def _grid(result: GridResult) -> Iterator[str]:
    yield table_html(result.overview())
    for source in result.sources:
        yield f"<h2>{SOURCES[source]}</h2>{_chart(figures.heat_map(result, source))}{table_html(result.causes(source))}"
        yield table_html(result.differences(source))
    misses = [answer for answer in result.answers if answer.verdict in CAUSES and answer.policy not in (FULL, WINDOW)]
    rows = [
        {
            "Conversation": result.titles[question.conversation],
            "Question": shorten(question.probe.question, 200),
            "Accepted": " | ".join(question.probe.answers),
            "Policy": answer.policy,
            "Model": answer.model,
            "Answer": shorten(answer.text, 300),
            "Cause": VERDICTS[answer.verdict],
        }
        for answer in misses[:_MOST_MISSES]
        for question in [result.questions[answer.question]]
    ]
    if rows:
        yield f"<h2>Misses</h2><details><summary>{len(rows):,} of {len(misses):,}</summary>{table_html(rows)}</details>"
    if written := sorted(result.summaries, key=lambda each: (not each.summary.false, each.conversation)):
        shown = written[:_MOST_SUMMARIES]
        yield f"<h2>Summaries</h2><p>These are {len(shown):,} of {len(written):,}. Any false ones come first.</p>"
        yield summaries.cards(
            summaries.summary_card(each.policy, each.summary, foot=result.titles[each.conversation]) for each in shown
        )
    yield "<h2>Policies</h2>"
    yield from (_policy(name, policy) for name, policy in result.policies.items() if name not in result.readers)


@_details.register
def _summaries(result: SummariesResult) -> Iterator[str]:
    yield table_html(result.overview()) + table_html(result.details())
    if decay := figures.decay_chart(result):
        yield f"<h2>Over repeated compactions</h2>{_chart(decay)}"
    for number, title in enumerate(result.titles[:_MOST_SUMMARIES]):
        trials = (trial for trial in result.trials if trial.conversation == number)
        yield f"<h2>{escape(title)}</h2>{summaries.cards(map(summaries.trial_card, trials))}"
    if len(result.titles) > _MOST_SUMMARIES:
        yield f"<p>These are the first {_MOST_SUMMARIES} of {len(result.titles):,} conversations.</p>"
    yield "<h2>Policies</h2>" + "".join(_policy(name, policy) for name, policy in result.policies.items() if policy)


@_details.register
def _improvement(result: ImprovementResult) -> Iterator[str]:
    yield table_html(result.overview())
    for each in (each for each in result.tried if each.prompt != result.start and not each.held_back):
        best = ", the best" * (each.prompt == result.winner)
        yield f"<h2>{each.name}{best}</h2>{summaries.diff_html(result.start, each.prompt)}"
    yield _policy("The policy that it started from", result.policy)


@_details.register
def _replay(result: ReplayResult) -> Iterator[str]:
    yield table_html(result.overview())
    for trace in result.traces[:_MOST_TRACES]:
        yield f"<h2>{escape(trace.title)} · {escape(trace.model)}</h2>"
        charts = figures.tokens_chart(trace), figures.cost_chart(trace), figures.losses_chart(trace)
        yield from (_chart(chart) for chart in charts if chart)
    if len(result.traces) > _MOST_TRACES:
        yield f"<p>These are the first {_MOST_TRACES} of {len(result.traces):,}. The CSV export holds them all.</p>"
    yield _policy("The policy", result.policy)


@_details.register
def _search(result: SearchResult) -> Iterator[str]:
    yield _chart(figures.pareto_chart(result))
    yield f"<h2>The finalists</h2>{table_html(result.overview())}"
    yield f"<h2>The Pareto front</h2>{table_html(result.table(result.front))}"
    if result.recommended:
        yield _policy("The recommended policy", result.recommended)


def _policy(name: str, policy: Policy) -> str:
    return f"<details><summary>{escape(name)}</summary><pre>{escape(policy.dumps())}</pre></details>"


def _chart(figure: go.Figure) -> str:
    figure.update_layout(template="none", font={"color": "#1d2130", "family": "system-ui, sans-serif", "size": 13})
    figure.update_layout(hoverlabel={"bgcolor": "#fff", "font_color": "#1d2130"})
    return str(figure.to_html(full_html=False, include_plotlyjs=False, config=CHART_CONFIG))
