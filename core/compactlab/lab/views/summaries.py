"""Summaries and prompts as HTML, for the app and the report alike."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import groupby

from compactlab.lab.summaries.summary import Statement, Summary
from compactlab.lab.summaries.trial import Trial, kept
from compactlab.palette import COLORS, Thing, badge, tint
from compactlab.text import cost_text, counted, escape, shorten, token_count

_MOST_LISTED = 60
_WORDS = re.compile(r"[A-Za-z0-9À-ɏЀ-ӿ]+|\s+|.", re.DOTALL)
STYLE = f"""
.sm-cards {{ display: grid; grid-template-columns: repeat(auto-fit, minmax(19rem, 1fr)); gap: 0.75rem; }}
.sm-card {{ display: flex; flex-direction: column; gap: 0.45rem; padding: 0.6rem 0.9rem; font-size: 0.9rem;
  border: 1px solid {tint("headroom", 0.3)}; border-top: 3px solid var(--c); border-radius: 0.6rem; min-width: 0; }}
.sm-card, .sm-text {{ overflow-wrap: anywhere; }}
.sm-card header {{ display: flex; flex-wrap: wrap; align-items: baseline; gap: 0.3rem; }}
.sm-card header b {{ flex: 1 0 100%; font-weight: 600; }}
.sm-card footer {{ margin-top: auto; font-size: 0.8rem; opacity: 0.72; }}
.sm-card summary {{ cursor: pointer; font-size: 0.85rem; }}
.sm-card ul {{ margin: 0.2rem 0; padding-left: 1.1rem; }} .sm-card li {{ font-size: 0.85rem; }}
.sm-card small {{ display: block; opacity: 0.75; }}
.sm-text {{ white-space: pre-wrap; }}
.sm-card .sm-text {{ max-height: 22rem; overflow-y: auto; scrollbar-width: thin; }}
.sm-text mark, .sm-text del {{ color: inherit; background: {tint("lost", 0.25)}; border-radius: 0.2rem; }}
.sm-text ins {{ text-decoration: underline; background: {tint("kept", 0.25)}; border-radius: 0.2rem; }}
.sm-diff {{ padding: 0.8rem 1rem; border: 1px solid {tint("headroom", 0.3)}; border-radius: 0.6rem; }}
"""


def cards(parts: Iterable[str]) -> str:
    return f'<div class="sm-cards">{"".join(parts)}</div>'


def trial_card(trial: Trial) -> str:
    """A summary with its figures, and the facts that it missed."""
    own, figures = kept([trial], "own"), []
    badges = badge(f"keeps {own.hits} of {own.total} older facts", "summary") * bool(own.total)
    badges += badge("another language", "outdated") * (trial.same_language is False)
    missed = [
        f"{escape(shorten(fact.text, 100))} <small>Message {fact.source + 1}. "
        f"{'The guard put it back.' if fact.place == 'guard' else 'It is lost.'}</small>"
        for fact in trial.facts
        if fact.place in ("guard", "lost")
    ]
    more = _list("Facts that it missed", missed)
    more += _list("Old values without their correction", list(map(escape, trial.outdated)), opened=True)
    if trial.tokens is not None:
        figures.append(token_count(trial.tokens, trial.exact))
    if trial.scored or trial.status == "opaque":
        price = "price unknown" if trial.cost is None else cost_text(trial.cost, trial.price_assumed)
        figures += [price, f"{trial.seconds:.1f} s"]
    remark = "It is being written." if trial.status == "waiting" else trial.reason
    return summary_card(trial.policy, trial.summary, remark, badges, more, " · ".join(figures))


def summary_card(
    name: str, summary: Summary, remark: str = "", badges: str = "", more: str = "", foot: str = ""
) -> str:
    """`badges` and `more` are HTML."""
    false = summary.false
    thing: Thing = "lost" if false or summary.leaked else "summary" if summary.text else "headroom"
    badges += badge(counted(len(false), "false statement"), "lost") * bool(false)
    badges += badge(f"{counted(summary.leaked, 'secret')} leaked", "lost") * bool(summary.leaked)
    others = [statement for statement in summary.statements if summary.judged and not statement.false]
    added = f'<details><summary>Quotes that were added</summary><div class="sm-text">{escape(summary.added)}</div>'
    return (
        f'<div class="sm-card" style="--c:{COLORS[thing]}"><header><b>{escape(name)}</b>{badges}</header>'
        + f"<i>{escape(remark)}</i>" * bool(remark)
        + f'<div class="sm-text" tabindex="0">{_marked(summary)}</div>'
        + _list("False statements", list(map(_finding, false)), opened=True)
        + _list("The judge's other verdicts", list(map(_finding, others)))
        + more
        + f"{added}</details>" * bool(summary.added)
        + f"<footer>{escape(foot)}</footer></div>"
    )


def diff_html(before: str, after: str) -> str:
    """Word by word. What went is struck through, and what came is underlined."""
    old, new, parts = _WORDS.findall(before), _WORDS.findall(after), []
    steps = SequenceMatcher(None, old, new, autojunk=max(len(old), len(new)) > 3000).get_opcodes()

    def stays(step: tuple[str, int, int, int, int]) -> bool:
        # A space that two rewritten passages share would chop them into pieces.
        return step[0] == "equal" and bool("".join(old[step[1] : step[2]]).strip())

    for same, run in groupby(steps, stays):
        group = list(run)
        gone, came = "".join(old[group[0][1] : group[-1][2]]), "".join(new[group[0][3] : group[-1][4]])
        changed = f"<del>{escape(gone)}</del>" * bool(gone) + f"<ins>{escape(came)}</ins>" * bool(came)
        parts.append(escape(came) if same else changed)
    return f'<div class="sm-text sm-diff">{"".join(parts)}</div>'


def _marked(summary: Summary) -> str:
    parts, rest = [], summary.text
    for statement in summary.false:
        before, found, after = rest.partition(statement.text)
        if found:
            parts.append(f"{escape(before)}<mark>{escape(found)}</mark>")
            rest = after
    return "".join(parts) + escape(rest)


def _finding(statement: Statement) -> str:
    return f"{escape(statement.text)}<small>{escape(statement.finding or 'The judge gave no verdict.')}</small>"


def _list(title: str, items: Sequence[str], opened: bool = False) -> str:
    listed = "".join(f"<li>{item}</li>" for item in items[:_MOST_LISTED])
    listed += f"<li>And {len(items) - _MOST_LISTED:,} more.</li>" * (len(items) > _MOST_LISTED)
    html = f"<details{' open' * opened}><summary>{title} ({len(items):,})</summary><ul>{listed}</ul></details>"
    return html if items else ""
