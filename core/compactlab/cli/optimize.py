"""compactlab optimize: the cheapest policy that keeps enough of the conversations in a file."""

from pathlib import Path

import click

from compactlab.cli import scoring_commands as shared
from compactlab.cli.eval import as_record, print_grid
from compactlab.cli.model_options import Asking, asking_options
from compactlab.cli.output import FILE, check_outputs, say, write
from compactlab.cli.scoring_commands import SHARE
from compactlab.engine.conversation import ProbeOrigin
from compactlab.lab.grid.run import run_grid
from compactlab.lab.probes import sample
from compactlab.lab.search.run import MOST_CONFIRMED_BY_MODELS, optimize
from compactlab.lab.turn_by_turn import models_called


@click.command("optimize")
@click.argument("file", type=FILE)
@click.option(
    "--goal", type=SHARE, default=0.95, show_default=True, help="The share of probes to keep, such as 0.95 or 95%."
)
@click.option(
    "--policy",
    "base_file",
    type=FILE,
    help="Start from this policy file. The settings that are not searched stay as it has them.",
)
@click.option(
    "--cost-on",
    metavar="MODEL",
    help="Look for the lowest cost on this model instead of the fewest tokens. The model is not called.",
)
@click.option(
    "--out",
    type=FILE,
    help="Write the recommended policy here. Without --policy, a policy already in this file is the starting point.",
)
@shared.source_option
@asking_options
@shared.export_options
@shared.json_option
def command(
    file: Path,
    goal: float,
    base_file: Path | None,
    cost_on: str | None,
    out: Path | None,
    sources: tuple[ProbeOrigin, ...],
    asking: Asking,
    csv_file: Path | None,
    html_file: Path | None,
    name: str | None,
    as_json: bool,
) -> None:
    """Find the cheapest policy that keeps enough of the facts in FILE.

    Your own probes always count, whatever --source says.

    Sending everything is one of the candidates. The search calls no model. If you add --model, that model then
    answers from the recommended policy, on conversations that the search did not see.

    The exit code is 1 if no policy meets the goal.
    """
    check_outputs([file], [csv_file, html_file, out])
    base = shared.starting_policy(base_file, out)
    conversations = shared.conversations_in(file)
    with shared.progress_bar() as progress:
        result = optimize(
            conversations,
            goal,
            base=base,
            priced=asking.priced(models_called(base)) if base else (),
            sources=sources,
            model=asking.model(cost_on) if cost_on else None,
            objective="cost" if cost_on else "tokens",
            progress=progress,
        )
    policy, asked = result.recommended, None
    if not as_json:
        say("\n".join([result.headline(), *result.notes()]))
        shared.print_table(result.overview())
        say("These are the policies that no cheaper one beats (the Pareto front):")
        shared.print_table(result.table(result.front))
    shared.export(result, "search", name, csv_file, html_file)
    if policy and out:
        write(out, [policy.dumps().encode()], private=False)
    if policy and asking.models:
        held_back = set(result.unseen)
        unseen = [conversation for conversation in conversations if conversation.digest in held_back] or conversations
        grid = asking.grid(sample(unseen, MOST_CONFIRMED_BY_MODELS), [policy], sources=result.sources)
        caller = asking.caller(grid)
        with shared.progress_bar() as progress:
            asked = run_grid(grid, caller, progress)
    if as_json:
        found = {"status": result.status, "headline": result.headline(), "notes": result.notes()}
        detail = {"points": result.rows(), "models": asked and as_record(asked)}
        shared.print_json(found | {"policy": policy and policy.model_dump(mode="json")} | detail)
    elif asked:
        print_grid(asked)
    raise SystemExit(int(policy is None))
