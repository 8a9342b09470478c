"""What a real model makes of compaction, on conversations that carry their own probes.

Usage: python benchmarks/answers.py answer|guard MODEL API_BASE BUDGET FILE...

answer: how many probes the model answers from the built-in summary, and from a window of the same budget.
guard:  how many probes' answers its own summaries hold, with the fact guard off and on.
"""

import sys
from collections import Counter

from compactlab import Compactor, Policy, load
from compactlab.engine.audit import visible_text
from compactlab.engine.matching import Haystack
from compactlab.models.calls import Endpoint, Request
from compactlab.models.client import LiteLLMClient

CLIENT = LiteLLMClient(timeout=900, attempts=1)


def holds(text, probe):
    return any(answer in Haystack(text) for answer in probe.answers)


def answer(conversation, endpoint, budget):
    for mode in ("summary", "window"):
        compactor, state = Compactor(Policy(mode=mode, history_tokens=budget)), None
        for probe in conversation.probes:
            context = compactor.build([*conversation.messages, {"role": "user", "content": probe.question}], state)
            state = context.state
            reply = CLIENT.complete(Request(endpoint, context.messages, 80))
            present = holds(visible_text(context.messages), probe)
            yield (
                mode,
                Counter(probes=1, present=present, right=holds(reply.text, probe), tokens=context.tokens.history),
            )


def guard(conversation, endpoint, budget):
    for on in (False, True):
        policy = Policy(history_tokens=budget, summarizer=endpoint, fact_guard=on)
        context = Compactor(policy, CLIENT).compact(conversation.messages)
        print(f"{conversation.title}: {context.outcome.reason}\n{context.summary}\n", file=sys.stderr)
        if context.outcome.status == "failed":
            yield f"guard {on}", Counter(failed=1)
            continue
        present = sum(holds(visible_text(context.messages), probe) for probe in conversation.probes)
        counts = Counter(summaries=1, probes=len(conversation.probes), present=present, tokens=context.tokens.history)
        yield f"guard {on}", counts + Counter(invented=len(context.outcome.invented))


def main(what, model, api_base, budget, *files):
    endpoint, totals = Endpoint(model=model, api_base=api_base, context_window=8192), {}
    for conversation in (conversation for file in files for conversation in load(file)):
        for name, counts in {"answer": answer, "guard": guard}[what](conversation, endpoint, int(budget)):
            totals.setdefault(name, Counter()).update(counts)
    for name, counts in totals.items():
        print(name, dict(counts))


if __name__ == "__main__":
    main(*sys.argv[1:])
