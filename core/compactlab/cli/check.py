"""compactlab check: a gate for CI."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from compactlab.cli import scoring_commands as shared
from compactlab.cli.eval import print_summaries, summary_records
from compactlab.cli.model_options import Asking, asking_options
from compactlab.cli.output import FILE, check_outputs, say, write
from compactlab.cli.scoring_commands import SHARE
from compactlab.engine.conversation import ProbeOrigin
from compactlab.engine.policy import Policy
from compactlab.errors import CompactlabError, InputError
from compactlab.formats import read
from compactlab.lab.gate import Baseline, GateResult, check
from compactlab.text import shorten

_MOST_NAMED = 100


@click.command("check")
@click.argument("policy_file", metavar="POLICY", type=FILE)
@click.argument("file", metavar="CONVERSATIONS", type=FILE)
@click.option(
    "--min-kept",
    type=SHARE,
    help="Fail if less than this share of the probes from any source is kept. It is 0.9 if you give no other limit.",
)
@click.option("--max-tokens", type=click.IntRange(1), help="Fail if any request has more tokens than this.")
@click.option(
    "--max-false",
    type=click.IntRange(0),
    help="Fail if the summaries have more false statements than this. Add --judge to find more than made-up values.",
)
@click.option(
    "--baseline",
    "baseline_file",
    type=FILE,
    help="Fail if a fact that this saved run kept is now lost, or if tokens have risen by more than 5%.",
)
@click.option("--save-baseline", type=FILE, help="If the run passes, save it to this file as a baseline.")
@shared.source_option
@asking_options
@shared.json_option
def command(
    policy_file: Path,
    file: Path,
    min_kept: float | None,
    max_tokens: int | None,
    max_false: int | None,
    baseline_file: Path | None,
    save_baseline: Path | None,
    sources: tuple[ProbeOrigin, ...],
    asking: Asking,
    as_json: bool,
) -> None:
    """Run POLICY turn by turn over CONVERSATIONS, and name the facts that regressed.

    The exit code is 0 for a pass, 1 for a regression, and 2 if it could not judge.
    """
    with _no_crash_as_regression():
        check_outputs([policy_file, file], [save_baseline])
        policy, imported = Policy.load(policy_file), read(file)
        if imported.problems:
            raise InputError(f"Cannot judge: part of the file could not be read. {imported.problems[0]}")
        baseline = Baseline.load(baseline_file) if baseline_file else None
        grid = asking.grid(imported.conversations, {policy_file.stem: policy}, controls=False)
        caller = asking.caller(grid)
        # Recording a baseline judges nothing by itself.
        least = 0.0 if min_kept is None and save_baseline else min_kept
        with shared.progress_bar() as bar:
            result = check(
                grid,
                min_kept=least,
                max_tokens=max_tokens,
                max_false=max_false,
                baseline=baseline,
                sources=sources,
                caller=caller,
                progress=bar,
            )
        if save_baseline and result.passed:
            write(save_baseline, [result.baseline.model_dump_json(indent=1).encode(), b"\n"], private=False)
        _print(result, as_json)
    raise SystemExit(int(not result.passed))


def _print(result: GateResult, as_json: bool) -> None:
    rows = result.rows()
    if as_json:
        verdict = {"passed": result.passed, "failures": result.failures, "notes": result.notes(), "regressed": rows}
        verdict["summaries"] = summary_records(result.grid)
        kept = [
            {"model": model, "source": source, "rate": result.grid.share(policy, model, source).rate}
            for policy in result.grid.policies
            for model in result.grid.models
            for source in result.grid.sources
        ]
        shared.print_json(
            verdict | {"kept": kept, "peak_tokens": result.peak_tokens, "mean_tokens": result.mean_tokens}
        )
        return
    shared.print_table(result.overview())
    print_summaries(result.grid)
    for row in rows[:_MOST_NAMED]:
        place = row["conversation"] + (f", message {row['message']}" if row["message"] else "")
        say(f"  {shorten(row['fact'], 100)}: {row['cause'].lower()} ({place}; {row['source']})")
    more = [f"  and {len(rows) - _MOST_NAMED:,} more, which --json lists"] * (len(rows) > _MOST_NAMED)
    tokens = f"Tokens in a request: {result.mean_tokens:,.0f} on average, {result.peak_tokens:,} at most."
    tokens += " This covers every turn. The table's mean is of the requests in which a probe was checked."
    say(
        "\n".join(
            [
                *more,
                *result.notes(),
                *result.grid.notes(),
                *filter(None, [result.grid.bill_text()]),
                tokens,
                result.headline(),
            ]
        )
    )


@contextmanager
def _no_crash_as_regression() -> Iterator[None]:
    """Python exits with 1 on an uncaught error, and here 1 means a regression."""
    try:
        yield
    except CompactlabError:
        raise
    except (Exception, KeyboardInterrupt) as error:
        traceback.print_tb(error.__traceback__)
        raise CompactlabError(f"Cannot judge: {type(error).__name__} stopped the check.") from None
