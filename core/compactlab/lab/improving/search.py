"""The search for a prompt. gepa chooses which prompt to build on, and this tells it how each one did."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from compactlab.errors import CompactlabError
from compactlab.lab.improving.proposing import (
    PROPOSAL_TOKENS,
    carries_values,
    faults,
    proposal_request,
    proposed_prompt,
)
from compactlab.lab.improving.result import ImprovementResult
from compactlab.lab.paid.caller import Caller
from compactlab.lab.paid.cancelling import check_running
from compactlab.lab.paid.conversation_client import ConversationClient
from compactlab.lab.paid.lanes import Lanes
from compactlab.lab.summaries.trial import Trial
from compactlab.lab.summaries.trying import Examiner
from compactlab.models.calls import Endpoint

_PROMPT = "prompt"
_READ_AT_ONCE = 3


@dataclass
class Search:
    """Conversations go by their place in `examiners`. The last four methods are those that gepa calls."""

    result: ImprovementResult
    examiners: list[Examiner]
    proposer: Endpoint
    caller: Caller
    tick: Callable[[], None]
    trials: dict[str, dict[int, Trial]] = field(default_factory=dict)
    """By prompt, in the order in which they were first tried."""
    _failure: CompactlabError | None = None

    def best(self, searched: list[int], tries: int) -> str:
        """The same replies give the same search. So it resumes from the stored replies, and keeps no file."""
        from gepa.api import optimize
        from gepa.utils.stop_condition import MaxCandidateProposalsStopper

        adapter: Any = self
        found: Any = optimize(
            {_PROMPT: self.result.start},
            searched,
            adapter=adapter,
            reflection_minibatch_size=min(_READ_AT_ONCE, len(searched)),
            stop_callbacks=[MaxCandidateProposalsStopper(tries), lambda gepa_state: self._failure is not None],
            logger=self,
        )
        if self._failure:
            raise self._failure
        return str(found.candidates[found.best_idx][_PROMPT])

    def scores(self, prompt: str, places: Sequence[int]) -> list[Trial]:
        """Raises if a call could not be made, since a missing score would pass for a bad prompt."""
        result, known, lanes = self.result, self.trials.setdefault(prompt, {}), Lanes(self.caller)
        # The start is run as it stands, since a preset follows each conversation's language.
        policy = result.policy if prompt == result.start else result.policy.replace(summary_prompt=prompt)

        def run(place: int) -> None:
            known[place] = self.examiners[place].trial(place, "", policy)

        for place in set(places) - known.keys():
            lanes.submit("summaries", partial(run, place))
        lanes.wait(self.tick)
        check_running(self.caller.stop)
        if failed := [known[place] for place in places if known[place].status == "error"]:
            raise CompactlabError(failed[0].reason)
        return [known[place] for place in places]

    def ask(self, prompt: str, found: Sequence[str]) -> str:
        """A new prompt, or "" if the reply was unfinished."""
        self.result.proposals += 1
        # It is about several conversations, so it names none. The stored reply is then deleted with any of them.
        client = ConversationClient(self.caller, "", "proposals", PROPOSAL_TOKENS // 2)
        reply = client.complete(proposal_request(self.proposer, prompt, found, self.result.proposals))
        return proposed_prompt(reply.text) if reply.finish == "stop" else ""

    def evaluate(self, batch: list[int], candidate: dict[str, str], capture_traces: bool = False) -> Any:
        from gepa.core.adapter import EvaluationBatch

        trials = self.scores(candidate[_PROMPT], batch)
        return EvaluationBatch(batch, [trial.score for trial in trials], trials if capture_traces else None)

    def make_reflective_dataset(
        self, candidate: dict[str, str], eval_batch: Any, components_to_update: list[str]
    ) -> dict[str, list[dict[str, Any]]]:
        trials = eval_batch.trajectories
        return {_PROMPT: [{"faults": faults(t, self.examiners[t.conversation].reference)} for t in trials if t.scored]}

    def propose_new_texts(
        self, candidate: dict[str, str], reflective_dataset: Mapping[str, Any], components_to_update: list[str]
    ) -> dict[str, str]:
        records = reflective_dataset[_PROMPT]
        found = [fault for record in records for fault in record["faults"]]
        try:
            prompt = self.ask(candidate[_PROMPT], found)
        except CompactlabError as error:
            # gepa would swallow it, ask again, and end as if no proposal had been better.
            self._failure = error
            return candidate
        if carries_values(prompt, self.result.start, found, [examiner.reference for examiner in self.examiners]):
            self.result.refused += 1
            return candidate
        return {_PROMPT: prompt} if prompt else candidate

    def log(self, message: str) -> None:
        """gepa's messages would go to the terminal."""
