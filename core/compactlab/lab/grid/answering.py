"""Filling in one answer: by asking a model or, with none, by looking in the context."""

from compactlab.engine.context import Context
from compactlab.engine.conversation import Conversation, Probe
from compactlab.lab.grid.grading import cause, judge_request, match, read_judgement
from compactlab.lab.grid.result import Answer, Verdict
from compactlab.lab.paid.caller import Caller
from compactlab.lab.paid.model import Model
from compactlab.lab.presence import passage_with
from compactlab.lab.reader import best_passage
from compactlab.models.calls import ModelError, Request

# What an estimate takes an answer or a grade to be.
_USUAL_TOKENS = 60
_PASSAGE = 400


def look_up(answer: Answer, probe: Probe, context: Context, held: bool) -> None:
    """`held` says whether the context holds an accepted answer."""
    passage = passage_with(context.messages, probe, outdated=not held)
    answer.text = _around(passage, probe)
    answer.verdict = "right" if held else "outdated" if passage else "dropped" if probe.answers else "ungraded"


def search(answer: Answer, probe: Probe, context: Context) -> None:
    answer.text, answer.verdict = _around(best_passage(context.messages, probe.question), probe), "ungraded"


def ask(
    answer: Answer,
    probe: Probe,
    conversation: Conversation,
    context: Context,
    request: Request,
    caller: Caller,
    judge: Model | None,
) -> None:
    """The verdict is set last, since a page may be showing the answer meanwhile."""
    client = caller.about(conversation, "answers", _USUAL_TOKENS)
    verdict: Verdict = "ungraded"
    try:
        reply = client.complete(request)
        answer.text, answer.seconds, answer.cut_off = reply.text, reply.seconds, reply.finish == "length"
        answer.cost, answer.price_assumed = client.cost, client.price_assumed
        if reply.usage:
            answer.tokens, answer.exact = reply.usage.input_tokens, True
        if probe.answers or not reply.text.strip():
            grade, certain = match(probe, reply)
            if judge and not certain:
                judging = caller.about(conversation, "the judge", _USUAL_TOKENS)
                grade = read_judgement(judging.complete(judge_request(judge.endpoint, probe, reply.text)))
                answer.judged = True
            verdict = cause(grade, probe, conversation, context)
    except ModelError as error:
        answer.text, verdict = str(error) + (f"\nThe reply: {answer.text}" if answer.text.strip() else ""), "error"
    answer.verdict = verdict


def _around(passage: str, probe: Probe) -> str:
    if len(passage) <= _PASSAGE:
        return passage
    start = max(max(map(passage.rfind, probe.answers + probe.outdated), default=0) - _PASSAGE // 2, 0)
    return ("…" if start else "") + passage[start : start + _PASSAGE] + ("…" if start + _PASSAGE < len(passage) else "")
