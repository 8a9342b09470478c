"""compactlab check: a gate for CI."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from compactlab.cli import evidence
from compactlab.cli.evidence import SHARE, Asking
from compactlab.cli.output import FILE, check_outputs, say, write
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
    "--min-kept", type=SHARE, help="The least share of each source's probes. Default: 0.9, if nothing else is checked."
)
@click.option("--max-tokens", type=click.IntRange(1), help="The most tokens in any one request.")
@click.option("--baseline", "baseline_file", type=FILE, help="Fail on a fact that it kept, or on 5% more tokens.")
@click.option("--save-baseline", type=FILE, help="Write this run as a baseline, if it passes.")
@evidence.source_option
@evidence.asking_options
@evidence.json_option
def command(
    policy_file: Path,
    file: Path,
    min_kept: float | None,
    max_tokens: int | None,
    baseline_file: Path | None,
    save_baseline: Path | None,
    sources: tuple[ProbeOrigin, ...],
    asking: Asking,
    as_json: bool,
) -> None:
    """Run POLICY turn by turn over CONVERSATIONS, and name the facts that regressed.

    Exits 0 on a pass, 1 on a regression, and 2 when it could not judge.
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
        with evidence.progress_bar() as bar:
            result = check(
                grid,
                min_kept=least,
                max_tokens=max_tokens,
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
        verdict = {"passed": result.passed, "failures": result.failures, "notes": result.notes, "regressed": rows}
        kept = [
            {"model": model, "source": source, "rate": result.grid.share(policy, model, source).rate}
            for policy in result.grid.policies
            for model in result.grid.models
            for source in result.grid.sources
        ]
        evidence.print_json(
            verdict | {"kept": kept, "peak_tokens": result.peak_tokens, "mean_tokens": result.mean_tokens}
        )
        return
    evidence.print_table(result.overview())
    for row in rows[:_MOST_NAMED]:
        place = row["conversation"] + (f", message {row['message']}" if row["message"] else "")
        say(f"  {shorten(row['fact'], 100)}: {row['cause'].lower()} ({place}; {row['source']})")
    more = [f"  and {len(rows) - _MOST_NAMED:,} more, which --json lists"] * (len(rows) > _MOST_NAMED)
    tokens = f"Tokens in a request: {result.mean_tokens:,.0f} on average, {result.peak_tokens:,} at most."
    say("\n".join([*more, *result.notes, *result.grid.notes(), tokens, result.headline()]))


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
