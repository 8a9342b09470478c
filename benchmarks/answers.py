"""How many questions a real model answers from each kind of context.

Usage: python benchmarks/answers.py FILE MODEL API_BASE BUDGET QUESTIONS ARM...

Each line of FILE is a conversation: {"messages": [...], "probes": [{"question": "...", "answer": "..."}]}.
The same QUESTIONS are drawn for every arm. An arm is a mode, `guarded` for the model's own summary with the fact
guard, or `bm25` for the last messages and then whole messages by rank. Every reply is printed as a line of JSON.
A reply counts as right if it holds at least half of the answer's content words.
"""

import json
import random
import sys
from functools import cache
from pathlib import Path

import litellm

from compactlab import Compactor, Policy
from compactlab.engine.languages.words import Lexicon
from compactlab.engine.recall.lexical import Index
from compactlab.models.calls import Endpoint

KEEP_RECENT = 4
SYSTEM = {"role": "system", "content": "Answer the last question in a few words, from the conversation."}
terms = Lexicon().terms


def by_bm25(messages, question, budget):
    def dated(message):
        said = f"[{message['timestamp'][:10]}] {message['name']}: " if "name" in message else ""
        return {"role": message["role"], "content": said + message["content"]}

    lines, meter = list(map(dated, messages)), Compactor().meter()
    index = Index([list(terms(line["content"])) for line in lines])
    scores = sum(map(index.scores, terms(question["content"])), 0 * index.lengths)
    chosen, left = set(), budget - meter.message(question)
    for at in (*range(len(lines))[:-KEEP_RECENT:-1], *scores.argsort()[::-1]):
        if at not in chosen and (tokens := meter.message(lines[at])) <= left:
            chosen.add(at)
            left -= tokens
    return [*(lines[at] for at in sorted(chosen)), question]


def contexts(arm, endpoint, budget, cases):
    summarizer = endpoint if arm == "guarded" else "builtin"
    mode = {"guarded": "summary", "bm25": "full"}.get(arm, arm)
    compactor = Compactor(Policy(mode=mode, history_tokens=budget, keep_recent=KEEP_RECENT, summarizer=summarizer))

    @cache
    def state(number):
        """The conversation is compacted once, and every question is asked from there."""
        return compactor.compact(cases[number]["messages"]).state

    def context(number, text):
        messages, question = cases[number]["messages"], {"role": "user", "content": text}
        if arm == "bm25":
            return by_bm25(messages, question, budget)
        return compactor.build([*messages, question], state(number)).messages

    return context


def is_right(reply, answer):
    wanted = {word for term in terms(answer) for word in term.split()[:1]}
    found = {word for term in terms(reply) for word in term.split()[:1]}
    return 2 * len(wanted & found) >= len(wanted) > 0


def main(file, model, api_base, budget, questions, *arms):
    cases = list(map(json.loads, Path(file).read_text("utf-8").splitlines()))
    asked = [(number, probe) for number, case in enumerate(cases) for probe in case["probes"]]
    drawn = [asked[at] for at in sorted(random.Random(0).sample(range(len(asked)), min(int(questions), len(asked))))]
    endpoint = Endpoint(model=model, api_base=api_base, context_window=8192, reasoning_effort="none")
    for arm in arms:
        context, right = contexts(arm, endpoint, int(budget), cases), 0
        for number, probe in drawn:
            # A small model's chat template drops `name`, so it is written into the text.
            messages = [
                {"role": m["role"], "content": f"{m['name']}: {m['content']}" if "name" in m else m["content"]}
                for m in (SYSTEM, *context(number, probe["question"]))
            ]
            response = litellm.completion(model, messages, api_base=api_base, api_key="-", max_tokens=24, temperature=0)
            reply, answer = response.choices[0].message.content, str(probe["answer"])
            right += (verdict := is_right(reply, answer))
            record = {"arm": arm, "question": probe["question"], "answer": answer, "reply": reply, "right": verdict}
            print(json.dumps(record | {"tokens": response.usage.prompt_tokens}, ensure_ascii=False), flush=True)
        print(f"{arm}: {right} of {len(drawn)}", file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
