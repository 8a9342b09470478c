"""compactlab compact: the context of each conversation in a file."""

import json
from pathlib import Path

import click

from compactlab.cli.output import FILE, say
from compactlab.engine.audit import audit, find_facts
from compactlab.engine.compactor import Compactor
from compactlab.engine.context import Context
from compactlab.engine.conversation import Conversation
from compactlab.engine.policy import Policy
from compactlab.formats import read


@click.command("compact")
@click.argument("file", type=FILE)
@click.option("--policy", "policy_file", type=click.Path(path_type=Path), help="A policy JSON. Default: the defaults.")
@click.option("--model", help="The model that will read the context, in place of the policy's target models.")
@click.option("--if-needed", is_flag=True, help="Compact only when a trigger fires, as production does on each turn.")
def command(file: Path, policy_file: Path | None, model: str | None, if_needed: bool) -> None:
    """Compact the conversations in FILE. Prints one JSON object to a line, and a report on standard error.

    Exits 1 if a summarizer failed.
    """
    compactor = Compactor(Policy.load(policy_file) if policy_file else Policy())
    imported = read(file)
    for problem in imported.problems:
        say(f"Skipped {problem}", err=True)
    failed = False
    for conversation in imported.conversations:
        make = compactor.build if if_needed else compactor.compact
        context = make(conversation.messages, model=model, tools=conversation.tools)
        outcome = {"status": context.outcome.status, "reason": context.outcome.reason}
        record = {"messages": context.messages, "state": context.state, "outcome": outcome}
        # Bytes, so that the output is UTF-8 whatever the console's code page.
        click.echo(json.dumps(record, ensure_ascii=False).encode(errors="replace"))
        say(_report(conversation, context, compactor, model), err=True)
        failed |= context.outcome.status == "failed"
    raise SystemExit(int(failed))


def _report(conversation: Conversation, context: Context, compactor: Compactor, model: str | None) -> str:
    policy = compactor.policy
    before = compactor.full_tokens(conversation.messages, model=model, tools=conversation.tools)
    statuses = [found.status for found in audit(find_facts(conversation.messages, policy.required_fields), context)]
    tokens, accuracy = context.tokens, "exact" if context.tokens.exact else "estimated"
    lines = [
        f"{context.outcome.status}: {context.outcome.reason}",
        f"  tokens: {before.total:,} -> {tokens.total:,} ({accuracy}, {tokens.tokenizer})",
        f"  facts: {statuses.count('kept')} kept, {statuses.count('lost')} lost, {statuses.count('outdated')} outdated",
    ]
    return "\n".join(lines + [f"  {note}" for note in context.outcome.warnings if note not in context.outcome.reason])
