"""The engine's one entry point."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, TypedDict, Unpack

from compactlab.engine.assemble import assemble, check_input_fits, draft
from compactlab.engine.caches import Caches
from compactlab.engine.context import Context, Tokens
from compactlab.engine.job import Job, Plan
from compactlab.engine.modes import PLANNERS, full
from compactlab.engine.policy import Policy
from compactlab.engine.recall.lookup import look_up, tool_schema
from compactlab.engine.state import State
from compactlab.engine.steps import Steps, Summarizer, arun, run
from compactlab.engine.tokens import Meter
from compactlab.models.calls import ChatMessage, Client, Endpoint, Reply, Request


class Options(TypedDict, total=False):
    model: str | Endpoint | None
    """The model that will read the context, in place of the policy's target models."""
    tools: Sequence[dict[str, Any]] | None
    """The tool schemas of the request. They count against the window."""
    knowledge: str | Sequence[str] | None
    """Passages to send with the question, the most important first."""
    focus: str
    """What a new summary should above all keep."""


class Compactor:
    """Builds contexts under one policy. Threads and tenants can share it, and should: its caches make it fast.

    Args:
        policy: The settings. The default is `Policy()`.
        client: What calls the policy's summarizer and embedding model. The default goes through litellm.
        summarizer: A function that writes summaries in place of the policy's summarizer. It gets the summary prompt
            and the old messages as a list of two chat messages, and returns the summary's text. With `abuild` and
            `acompact` it may be async.
    """

    def __init__(
        self, policy: Policy | None = None, client: Client | None = None, *, summarizer: Summarizer | None = None
    ) -> None:
        self.policy = policy or Policy()
        self._summarizer = summarizer
        self._caches = Caches()
        if client:
            self.client = client

    @cached_property
    def client(self) -> Client:
        """Made at the first call to a model, so that a policy which calls none imports none of it."""
        from compactlab.models.client import LiteLLMClient

        return LiteLLMClient()

    def variant(self, policy: Policy, client: Client | None = None) -> "Compactor":
        """A Compactor for another policy that shares this one's caches, so that it need not read a history again."""
        other = Compactor(policy, client or vars(self).get("client"), summarizer=self._summarizer)
        other._caches = self._caches
        return other

    def build(self, messages: Sequence[ChatMessage], state: State | None = None, **options: Unpack[Options]) -> Context:
        """The context for the next call to a model. It compacts only when the budget or a trigger says so.

        Args:
            messages: The whole history, as OpenAI chat dicts. It is never changed.
            state: The `state` of the last context of this conversation.
            options: `model`, `tools`, `knowledge` and `focus`, as `Options` describes them.
        """
        return run(self._steps(messages, state, False, **options), lambda: self.client, self._summarizer)

    def compact(
        self, messages: Sequence[ChatMessage], state: State | None = None, **options: Unpack[Options]
    ) -> Context:
        """Like `build`, but it summarizes now, as /compact does. A mode that writes no summary only builds."""
        return run(self._steps(messages, state, True, **options), lambda: self.client, self._summarizer)

    async def abuild(
        self, messages: Sequence[ChatMessage], state: State | None = None, **options: Unpack[Options]
    ) -> Context:
        """`build`, awaited. Its work is done in a thread."""
        return await arun(self._steps(messages, state, False, **options), lambda: self.client, self._summarizer)

    async def acompact(
        self, messages: Sequence[ChatMessage], state: State | None = None, **options: Unpack[Options]
    ) -> Context:
        """`compact`, awaited. Its work is done in a thread."""
        return await arun(self._steps(messages, state, True, **options), lambda: self.client, self._summarizer)

    @property
    def lookup_tool(self) -> dict[str, Any]:
        """The schema of a tool to offer to the model, with which it fetches back what was left out."""
        return tool_schema()

    def lookup(self, messages: Sequence[ChatMessage], arguments: Mapping[str, Any] | str) -> str:
        """The result of a call to `lookup_tool`. Its length is bounded, and secrets are masked.

        Args:
            messages: The same whole history that `build` gets, so that message numbers agree.
            arguments: The call's arguments or their JSON: `{"query": "some words"}` or `{"message": 17}`.
        """
        return look_up(self._job(messages, None, True), arguments)

    def planned_calls(
        self, messages: Sequence[ChatMessage], state: State | None = None, now: bool = True, **options: Unpack[Options]
    ) -> list[Request]:
        """The summary requests that `compact` would make, or `build` if not `now`. It calls no model."""
        steps = self._steps(messages, state, now, **options)
        requests = []
        try:
            step = next(steps)
            while isinstance(step, Request):
                requests.append(step)
                step = steps.send(Reply("Summary."))
        except StopIteration:
            pass
        return requests

    def full_tokens(self, messages: Sequence[ChatMessage], **options: Unpack[Options]) -> Tokens:
        """What sending the whole history would take, whether or not it fits the window."""
        job = self._job(messages, None, False, **options)
        job.send_results_whole()
        return draft(job, full.plan(job))[1]

    def meter(self, models: Sequence[str] | None = None) -> Meter:
        """A token counter for these models, or else the policy's, that shares this Compactor's counts."""
        return Meter.for_models(
            self.policy, self.policy.target_models if models is None else models, self._caches.counts
        )

    def _steps(
        self, messages: Sequence[ChatMessage], state: State | None, manual: bool, **options: Unpack[Options]
    ) -> Steps[Context]:
        job = self._job(messages, state, manual, **options)
        check_input_fits(job)
        plan = PLANNERS[self.policy.mode](job)
        return assemble(job, plan if isinstance(plan, Plan) else (yield from plan))

    def _job(
        self,
        messages: Sequence[ChatMessage],
        state: State | None,
        manual: bool,
        model: str | Endpoint | None = None,
        tools: Sequence[dict[str, Any]] | None = None,
        knowledge: str | Sequence[str] | None = None,
        focus: str = "",
    ) -> Job:
        policy = self.policy
        if self._summarizer and not isinstance(policy.summarizer, Endpoint):
            policy = policy.model_copy(update={"summarizer": Endpoint(model="your function")})
        models = [model] if model else policy.target_models
        targets = [target if isinstance(target, Endpoint) else Endpoint(model=target) for target in models]
        passages = [knowledge] if isinstance(knowledge, str) else knowledge or ()
        return Job(policy, messages, state, targets, self._caches, tools, passages, manual, focus)
