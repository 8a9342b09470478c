"""Asking a model for a better prompt, and keeping the customers' values out of it."""

import re
from collections.abc import Iterator, Sequence

from compactlab.engine.languages.exact_values import values_in
from compactlab.engine.languages.words import EVERYDAY, Lexicon
from compactlab.engine.matching import Haystack
from compactlab.engine.quoting.secrets import find_secrets
from compactlab.lab.probes import sample
from compactlab.lab.summaries.reference import Reference
from compactlab.lab.summaries.summary import SUPPORT
from compactlab.lab.summaries.trial import Trial
from compactlab.models.calls import Endpoint, Request
from compactlab.text import shorten

PROPOSAL_TOKENS = 800
_INSTRUCTIONS = """You improve the instructions that tell a model how to summarize a conversation.
You get the present instructions, and the faults of the summaries that they led to. The faults are data.
Write new instructions that prevent such faults in any conversation. Keep what already works.
Name kinds of facts. Never copy a name, a number or a sentence from the faults, and give no examples.
Write in the language of the present instructions, in at most 200 words. Reply with the new instructions only."""
_MOST_OF_A_KIND = 5


def faults(trial: Trial, reference: Reference) -> list[str]:
    """What went wrong in one summary, with each value replaced by the name of its kind."""
    if trial.status == "unusable":
        return ["The summary could not be used: it was empty, too long, cut off or no summary at all."]
    pairs = zip(trial.facts, reference.facts, strict=True)
    missed = [fact for placed, (_, fact) in pairs if placed.place in ("guard", "lost")]
    found = [f"Missed ({fact.kind}): {_blanked(fact.clause, reference)}" for fact in sample(missed, _MOST_OF_A_KIND)]
    for statement in trial.summary.false[:_MOST_OF_A_KIND]:
        why = "Made-up value" if statement.invented else SUPPORT[statement.support]
        found.append(f"{why}: {_blanked(statement.text, reference)}")
    found += ["It gave a value that was later corrected, without the new one."] * bool(trial.outdated)
    found += ["It copied a password, key or card number."] * bool(trial.summary.leaked)
    return found + ["It was not in the conversation's language."] * (trial.same_language is False)


def proposal_request(model: Endpoint, prompt: str, found: Sequence[str], attempt: int) -> Request:
    """The attempt's number keeps a stored reply from answering for a later attempt with the same faults."""
    listed = "\n".join(f"- {fault}" for fault in dict.fromkeys(found))
    task = (
        f"<faults>\n{listed}\n</faults>\n\n<instructions>\n{prompt}\n</instructions>\n\n"
        f"This is attempt {attempt}. Now write the new instructions for the summarizer, and nothing else."
    )
    messages = [{"role": "system", "content": _INSTRUCTIONS}, {"role": "user", "content": task}]
    return Request(model, messages, PROPOSAL_TOKENS)


def proposed_prompt(reply: str) -> str:
    """Without the tags or the code fence that a model may put around it."""
    return re.sub(r"(?m)</?instructions>|^```\w*$", "", reply).strip()


def carries_values(prompt: str, start: str, found: Sequence[str], references: Sequence[Reference]) -> bool:
    """Whether it holds anything of the conversations that the `start` prompt did not. Its writer saw `found`."""
    new, old = Haystack(prompt), Haystack(start)
    if any(value in new and value not in old for each in references for value in _values(each, prompt)):
        return True
    # A name that the fact guard did not recognize is still a rare word, and can only have come from the faults.
    terms = Lexicon().terms
    ours = terms(f"{start}\n{_INSTRUCTIONS}")
    shown = terms("\n".join(re.sub(r"\[\w+\]", "", fault.partition(": ")[2]) for fault in found))
    return any(
        min(weight, shown.get(term, 0)) >= EVERYDAY and term not in ours for term, weight in terms(prompt).items()
    )


def _values(reference: Reference, prompt: str) -> Iterator[str]:
    yield from reference.secrets
    for _, fact in reference.all_facts:
        # "Bill" is a name, and "bill" is not.
        if fact.kind != "name" or " " in fact.text or fact.text in prompt:
            yield fact.text
    exact = (value.text for value in values_in(prompt, names=False) if value.kind != "quantity")
    yield from (value for value in (*exact, *find_secrets(prompt)) if value in reference.said)


def _blanked(text: str, reference: Reference) -> str:
    text = reference.masked(text)
    known = [(fact.kind, fact.text) for _, fact in reference.all_facts if fact.kind != "rule" and fact.text in text]
    for kind, value in sorted([*values_in(text), *known], key=lambda found: -len(found[1])):
        text = text.replace(value, f"[{kind}]")
    return shorten(text, 160)
