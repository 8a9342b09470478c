"""compactlab summaries: prompts × summarizers over the conversations in a file."""

from functools import partial
from pathlib import Path

import click

from compactlab.cli import scoring_commands as shared
from compactlab.cli.arm_options import arm_options, outside_arms
from compactlab.cli.model_options import Asking, paying_options
from compactlab.cli.output import FILE, check_outputs, say
from compactlab.cli.prompt_options import PROMPT_HELP, with_prompt
from compactlab.engine.policy import Policy
from compactlab.errors import InputError
from compactlab.lab.arms import Arm, endpoints_of
from compactlab.lab.naming import distinct
from compactlab.lab.paid.model import Model
from compactlab.lab.summaries.result import BUILT_IN, SummariesResult
from compactlab.lab.summaries.run import MOST_REPEATS, REPEATS, compare_summaries, with_named_summarizer
from compactlab.lab.summaries.trying import writes_freely

_SHOWN = 1


@click.command("summaries")
@click.argument("file", type=FILE)
@click.option("--policy", "policy_files", type=FILE, multiple=True, help="Start from this policy file. Repeatable.")
@click.option("--prompt", "prompts", multiple=True, help=f"{PROMPT_HELP} Repeat it to compare several.")
@click.option(
    "--summarizer",
    "summarizers",
    metavar="MODEL",
    multiple=True,
    help="This model writes with each prompt. Give a litellm name, NAME@URL, or a model set up in the app. Repeatable.",
)
@arm_options
@click.option("--judge", metavar="MODEL", help="This model checks each sentence of each summary.")
@click.option(
    "--repeats",
    type=click.IntRange(0, MOST_REPEATS),
    default=REPEATS,
    show_default=True,
    help="Measure the decay over this many compactions. 0 leaves it out, and saves those calls.",
)
@click.option(
    "--show", type=click.IntRange(0), default=_SHOWN, help="Print the summaries of this many conversations. Default: 1."
)
@paying_options
@shared.dry_run_option
@shared.export_options
@shared.json_option
def command(
    file: Path,
    policy_files: tuple[Path, ...],
    prompts: tuple[str, ...],
    summarizers: tuple[str, ...],
    functions: tuple[str, ...],
    vendors: tuple[str, ...],
    repeats: int,
    show: int,
    asking: Asking,
    dry_run: bool,
    csv_file: Path | None,
    html_file: Path | None,
    name: str | None,
    as_json: bool,
) -> None:
    """Compare summaries of the conversations in FILE, beside the built-in summary.

    It shows what each keeps by itself, what it makes up, and what it costs.

    The exit code is 1 if some summaries could not be scored.
    """
    check_outputs([file, *policy_files, *map(Path, prompts)], [csv_file, html_file])
    arms = _policies(policy_files, prompts, summarizers, asking) | outside_arms(functions, vendors, asking)
    judge = asking.model(asking.judge) if asking.judge else None
    compare = partial(compare_summaries, shared.conversations_in(file), arms, judge=judge, repeats=repeats)
    endpoints = [each for arm in arms.values() for each in endpoints_of(arm)] + ([judge.endpoint] if judge else [])
    caller = asking.caller_for(endpoints, lambda rehearsal: compare(caller=rehearsal), dry_run)
    if dry_run:
        return
    with shared.progress_bar() as progress:
        result = compare(caller=caller, progress=progress)
    if as_json:
        shared.print_json(result.to_json() | {"scores": result.rows(), "notes": result.notes()})
    else:
        _print(result, show)
    shared.export(result, "summaries", name, csv_file, html_file)
    raise SystemExit(int(bool(result.errors)))


def _policies(
    files: tuple[Path, ...], prompts: tuple[str, ...], summarizers: tuple[str, ...], asking: Asking
) -> dict[str, Arm]:
    """Each file with each prompt and each summarizer."""
    arms = []
    models: list[Model | None] = [asking.model(name) for name in summarizers]
    for stem, base in [(path.stem, Policy.load(path)) for path in files] or [("", Policy())]:
        for model in models or [None]:
            policy = with_named_summarizer(base.replace(summarizer=model.endpoint) if model else base)
            if (prompts or model) and not writes_freely(policy):
                raise InputError("A prompt needs a model. Give --summarizer, with a policy whose mode summarizes.")
            for prompt in prompts or [""]:
                parts = [stem, prompt, model.label if model and (len(summarizers) > 1 or not prompt) else ""]
                arms.append((", ".join(filter(None, parts)), with_prompt(policy, prompt) if prompt else policy))
    return dict(zip(distinct([name or BUILT_IN for name, _ in arms]), (arm for _, arm in arms), strict=True))


def _print(result: SummariesResult, show: int) -> None:
    for trial in (trial for trial in result.trials if trial.conversation < show and trial.summary.text):
        say(f"── {trial.policy} · {result.titles[trial.conversation]} ──\n{trial.summary.text}\n")
    say(result.headline())
    shared.print_table(result.overview())
    shared.print_table(result.details())
    shared.print_false((t.policy, result.titles[t.conversation], t.summary) for t in result.trials)
    for note in result.notes():
        say(note)
