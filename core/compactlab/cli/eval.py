"""compactlab eval: policies × answering models over the conversations in a file."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import click

from compactlab.cli import scoring_commands as shared
from compactlab.cli.arm_options import arm_options, outside_arms
from compactlab.cli.model_options import Asking, asking_options
from compactlab.cli.output import FILE, check_outputs, say
from compactlab.cli.scoring_commands import print_table
from compactlab.engine.conversation import ProbeOrigin
from compactlab.engine.policy import Policy
from compactlab.lab.arms import named
from compactlab.lab.grid.result import GridResult
from compactlab.lab.grid.run import run_grid
from compactlab.lab.naming import distinct
from compactlab.lab.paid.bill import Bill
from compactlab.lab.probes import SOURCES
from compactlab.lab.turn_by_turn import METHODS, Method


@click.command("eval")
@click.argument("file", type=FILE)
@click.option(
    "--policy",
    "policy_files",
    type=FILE,
    multiple=True,
    help="Score this policy file. Repeat it to compare several. Without it, the default policy is scored.",
)
@click.option(
    "--method",
    type=click.Choice(list(METHODS)),
    default="turns",
    show_default=True,
    help="How each context is built. `turns` goes turn by turn, as production does. `compact` runs /compact just "
    "before the question. `first` builds once, with no earlier state.",
)
@arm_options
@shared.source_option
@asking_options
@shared.dry_run_option
@shared.export_options
@shared.json_option
def command(
    file: Path,
    policy_files: tuple[Path, ...],
    method: Method,
    functions: tuple[str, ...],
    vendors: tuple[str, ...],
    sources: tuple[ProbeOrigin, ...],
    asking: Asking,
    dry_run: bool,
    csv_file: Path | None,
    html_file: Path | None,
    name: str | None,
    as_json: bool,
) -> None:
    """Score policies on the conversations in FILE, beside a plain window and the full history.

    A probe is a question with a known answer. Without --model, a probe passes if the context holds its answer.

    The exit code is 1 if some probes could not be scored.
    """
    check_outputs([file, *policy_files], [csv_file, html_file])
    policies = dict(zip(distinct([path.stem for path in policy_files]), map(Policy.load, policy_files), strict=True))
    arms = named(policies or [Policy()]) | outside_arms(functions, vendors, asking)
    grid = asking.grid(shared.conversations_in(file), arms, method=method, sources=sources or SOURCES)
    caller = asking.caller(grid, dry_run)
    if dry_run:
        return
    with shared.progress_bar() as progress:
        result = run_grid(grid, caller, progress)
    if as_json:
        shared.print_json(as_record(result))
    else:
        print_grid(result)
    shared.export(result, "grid", name, csv_file, html_file)
    raise SystemExit(int(bool(result.errors)))


def print_grid(result: GridResult) -> None:
    say(result.headline())
    for rows in (result.overview(), result.causes(), result.differences()):
        print_table(rows)
    print_summaries(result)
    for note in result.notes():
        say(note)


def print_summaries(result: GridResult) -> None:
    """For each policy that writes more than quotes, its last summary of one conversation. Then all that is false."""
    first = {
        each.policy: each for each in sorted(result.summaries, key=lambda w: -w.conversation) if each.summary.statements
    }
    for policy, written in first.items():
        say(f"── {policy} · {result.titles[written.conversation]} ──\n{written.summary.text}\n")
    shared.print_false((each.policy, result.titles[each.conversation], each.summary) for each in result.summaries)


def summary_records(result: GridResult) -> list[dict[str, Any]]:
    return [
        {"policy": each.policy, "conversation": result.titles[each.conversation], "text": each.summary.text}
        | {"false_statements": list(map(asdict, each.summary.false)), "secrets_leaked": each.summary.leaked}
        for each in result.summaries
    ]


def as_record(result: GridResult) -> dict[str, Any]:
    scores = [
        {"policy": policy, "model": model, "source": source, "rate": share.rate, **asdict(share)}
        | {"verdicts": result.verdicts(policy, model, source)}
        for policy in result.policies
        for model in result.models
        for source in result.sources
        for share in [result.share(policy, model, source)]
    ]
    differences = [
        {"policy": policy, "against": other, "model": model, "source": source}
        | {"difference": found.mean, "interval": found.interval, "verdict": found.call}
        for policy, other, model, source, found in result.comparisons()
    ]
    run = {"method": result.method} | {each.name: getattr(result, each.name) for each in fields(Bill)}
    run |= {"summaries": summary_records(result), "readers": result.readers}
    return run | {"stopped": result.stopped, "scores": scores, "differences": differences, "answers": result.rows()}
