"""Improving a prompt: search on some conversations, and confirm the winner on the rest."""

from collections.abc import Sequence

from compactlab.engine.compactor import Compactor
from compactlab.engine.conversation import Conversation
from compactlab.engine.languages import main_language, prompts_of
from compactlab.engine.policy import Policy
from compactlab.errors import CompactlabError, InputError
from compactlab.lab.improving.proposing import faults
from compactlab.lab.improving.result import Figures, ImprovementResult, Tried
from compactlab.lab.improving.search import Search
from compactlab.lab.paid.caller import Caller
from compactlab.lab.paid.estimate import Rehearsal
from compactlab.lab.paid.model import Model
from compactlab.lab.presence import text_of
from compactlab.lab.summaries.reference import Reference
from compactlab.lab.summaries.run import with_named_summarizer
from compactlab.lab.summaries.trial import gain, kept
from compactlab.lab.summaries.trying import Examiner
from compactlab.lab.turn_by_turn import without_models
from compactlab.lab.workers import Progress
from compactlab.models.calls import Endpoint

TRIES, MOST_TRIES = 4, 50
# Two to search on, and two for an interval.
_LEAST = 4
_MOST_SEARCHED = 12


def improve_prompt(
    conversations: Sequence[Conversation],
    policy: Policy,
    *,
    proposer: str | Endpoint | Model | None = None,
    judge: str | Endpoint | Model | None = None,
    tries: int = TRIES,
    caller: Caller | None = None,
    progress: Progress | None = None,
) -> ImprovementResult:
    """Has a model propose prompts from the faults of the policy's summaries, and tests the best on other conversations.

    Args:
        policy: Gives the summarizer, which must be a model, and the prompt to start from.
        proposer: The model that writes the proposals. By default it is the summarizer.
        judge: A model that checks each sentence. Without one, only made-up values count as false.
        tries: The most proposals to ask for.
        caller: Makes the calls. With stored replies, running a stopped search again resumes it. A `Rehearsal` gives
            the estimate, for the case that every proposal is tried in full.
    """
    caller, named = caller or Caller(), with_named_summarizer(policy)
    if not (named.summarizes and isinstance(named.summarizer, Endpoint)):
        raise InputError("A prompt needs a model. Choose a mode that summarizes, and a model as the summarizer.")
    if not 1 <= tries <= MOST_TRIES:
        raise InputError(f"The number of proposals must be from 1 to {MOST_TRIES}.")
    writer, checker = Model.of(proposer or named.summarizer), Model.of(judge) if judge else None
    helpers = [writer, *filter(None, [checker])]
    caller.learn(model for model, given in zip(helpers, (proposer, judge), strict=False) if isinstance(given, Model))
    caller.expect([named.summarizer, *(model.endpoint for model in helpers)])
    examiners = _worth_summarizing(conversations, named, caller, checker.endpoint if checker else None)
    places = list(range(len(examiners)))
    split = min(len(places) // 2, _MOST_SEARCHED)
    searched, held_back = places[:split], places[split:]
    result = ImprovementResult(named, prompt_of(named, conversations))
    most = len(searched) * (tries + 1) + 2 * len(held_back)

    def tell() -> None:
        if progress:
            stage = f"Trying proposal {result.proposals} of {tries}" if result.proposals else "Scoring your prompt"
            done = sum(map(len, list(search.trials.values())))
            progress(done / most, "Checking the winner on the other conversations" if result.winner else stage)

    search = Search(result, examiners, writer.endpoint, caller, tell)
    try:
        best = (_rehearse if isinstance(caller, Rehearsal) else Search.best)(search, searched, tries)
        if best != result.start:
            result.winner = best
            result.gain = gain(search.scores(best, held_back), search.scores(result.start, held_back))
    except CompactlabError as error:
        result.stopped = str(error)
    result.policy, result.tried = policy, _tried(search, searched, held_back if result.gain else [])
    result.add_bill(caller.bill)
    return result


def prompt_of(policy: Policy, conversations: Sequence[Conversation] = ()) -> str:
    """The policy's own prompt, or else its preset in the language of most of the conversations."""
    openings = (text_of(m) for each in conversations for m in each.messages[:13] if m["role"] == "user")
    return policy.summary_prompt or prompts_of(main_language(openings)).presets[policy.summary_preset]


def _worth_summarizing(
    conversations: Sequence[Conversation], policy: Policy, caller: Caller, judge: Endpoint | None
) -> list[Examiner]:
    """By digest, so that the split depends neither on the order of a file nor on its repeats."""
    ordered = (c for _, c in sorted({c.digest: c for c in conversations}.items()))
    shared = Compactor()
    examiners = [Examiner(Reference(c, policy.required_fields), caller, shared, judge) for c in ordered]
    useful = [each for each in examiners if kept([each.trial(0, "", without_models(policy))]).total]
    if len(useful) < _LEAST and not caller.stop.is_set():
        raise InputError(
            f"Improving a prompt takes at least {_LEAST} conversations with facts in their older messages, "
            f"and there {'is' if len(useful) == 1 else 'are'} {len(useful)}. Add more, or lower “Keep recent”."
        )
    return useful or examiners


def _rehearse(search: Search, searched: list[int], tries: int) -> str:
    prompt = start = search.result.start
    trials = [trial for trial in search.scores(start, searched)[:3] if trial.scored]
    found = [fault for trial in trials for fault in faults(trial, search.examiners[trial.conversation].reference)]
    for attempt in range(tries):
        search.ask(start, found)
        search.scores(prompt := f"{start} {attempt}", searched)
    return prompt


def _tried(search: Search, searched: list[int], held_back: list[int]) -> list[Tried]:
    result = search.result
    names = {prompt: f"Proposal {n}" if n else "Your prompt" for n, prompt in enumerate(search.trials)}

    def on(prompt: str, places: list[int]) -> Figures:
        known = search.trials[prompt]
        return Figures.of([known[place] for place in places if place in known and known[place].scored])

    tried = [Tried(name, prompt, on(prompt, searched)) for prompt, name in names.items()]
    finalists = [result.start, result.winner] if held_back and result.winner else []
    tried += (Tried(names[prompt], prompt, on(prompt, held_back), True) for prompt in finalists)
    return [each for each in tried if each.figures.conversations or each.held_back]
