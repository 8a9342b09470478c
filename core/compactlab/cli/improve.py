"""compactlab improve: a better summary prompt, from the faults of the present one."""

from functools import partial
from pathlib import Path

import click

from compactlab.cli import scoring_commands as shared
from compactlab.cli.model_options import Asking, paying_options
from compactlab.cli.output import FILE, check_outputs, say, write
from compactlab.cli.prompt_options import PROMPT_HELP, with_prompt
from compactlab.engine.policy import Policy
from compactlab.lab.improving.run import MOST_TRIES, TRIES, improve_prompt
from compactlab.lab.summaries.run import with_named_summarizer
from compactlab.lab.turn_by_turn import models_called


@click.command("improve")
@click.argument("file", type=FILE)
@click.option("--policy", "policy_file", type=FILE, help="Take the summarizer and the prompt from this policy file.")
@click.option("--prompt", help=f"Start from this prompt. {PROMPT_HELP}")
@click.option("--summarizer", metavar="MODEL", help="This model writes the summaries, in place of the policy's.")
@click.option("--proposer", metavar="MODEL", help="This model proposes the prompts. By default the summarizer does.")
@click.option("--judge", metavar="MODEL", help="This model checks each sentence of each summary.")
@click.option(
    "--tries", type=click.IntRange(1, MOST_TRIES), default=TRIES, show_default=True, help="The most proposals to try."
)
@click.option(
    "--out",
    type=FILE,
    help="If the new prompt is better, write the policy with it here. "
    "Without --policy, a policy already in this file is the starting point.",
)
@paying_options
@shared.dry_run_option
@shared.export_options
@shared.json_option
def command(
    file: Path,
    policy_file: Path | None,
    prompt: str | None,
    summarizer: str | None,
    proposer: str | None,
    tries: int,
    out: Path | None,
    asking: Asking,
    dry_run: bool,
    csv_file: Path | None,
    html_file: Path | None,
    name: str | None,
    as_json: bool,
) -> None:
    """Have a model propose better summary prompts, and test them on the conversations in FILE.

    The proposals are tried on some conversations, and the winner is checked on the rest. If you stop it, run the same
    command again: the replies that it got are not paid for twice.

    "No better" is a result, and its exit code is 0. The exit code is 1 if it could not finish.
    """
    check_outputs([file, Path(prompt) if prompt else None], [csv_file, html_file, out])
    check_outputs([policy_file], [csv_file, html_file])
    policy = shared.starting_policy(policy_file, out) or Policy()
    policy = with_prompt(policy, prompt) if prompt else policy
    policy = policy.replace(summarizer=asking.model(summarizer).endpoint) if summarizer else policy
    writer, judge = (asking.model(given) if given else None for given in (proposer, asking.judge))
    improve = partial(improve_prompt, shared.conversations_in(file), policy, proposer=writer, judge=judge, tries=tries)
    endpoints = [*models_called(with_named_summarizer(policy)), *(m.endpoint for m in (writer, judge) if m)]
    say("The estimate assumes that every proposal is tried in full.", err=not dry_run)
    caller = asking.caller_for(endpoints, lambda rehearsal: improve(caller=rehearsal), dry_run)
    if dry_run:
        return
    with shared.progress_bar() as progress:
        result = improve(caller=caller, progress=progress)
    if as_json:
        shared.print_json(result.to_json() | {"better": result.better, "headline": result.headline()})
    else:
        shared.print_table(result.overview())
        say("\n".join(filter(None, [result.diff(), *result.notes(), result.headline()])))
    shared.export(result, "improvement", name, csv_file, html_file)
    if out and result.improved:
        write(out, [result.improved.dumps().encode()], private=False)
    raise SystemExit(int(result.unfinished))
