"""The engine's one entry point."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypedDict, Unpack

from compactlab.engine.assemble import assemble, check_question_fits, measure
from compactlab.engine.context import Context, Tokens
from compactlab.engine.frame import Frame, Layout
from compactlab.engine.modes import PLANNERS, full
from compactlab.engine.policy import Policy
from compactlab.engine.state import State
from compactlab.engine.steps import Steps, arun, run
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
    """Builds contexts under one policy. It holds no conversation, so threads and tenants can share it."""

    def __init__(self, policy: Policy | None = None, client: Client | None = None) -> None:
        self.policy = policy or Policy()
        if client:
            self.client = client

    @cached_property
    def client(self) -> Client:
        """Made at the first call to a model, so that a policy which calls none imports none of it."""
        from compactlab.models.client import LiteLLMClient

        return LiteLLMClient()

    def build(self, messages: Sequence[ChatMessage], state: State | None = None, **options: Unpack[Options]) -> Context:
        """The context for the next call. It compacts only when a trigger says so."""
        return run(self._steps(messages, state, False, **options), lambda: self.client)

    def compact(
        self, messages: Sequence[ChatMessage], state: State | None = None, **options: Unpack[Options]
    ) -> Context:
        """/compact: summarize now. In a mode that writes no summary it is the same as `build`."""
        return run(self._steps(messages, state, True, **options), lambda: self.client)

    async def abuild(
        self, messages: Sequence[ChatMessage], state: State | None = None, **options: Unpack[Options]
    ) -> Context:
        return await arun(self._steps(messages, state, False, **options), lambda: self.client)

    async def acompact(
        self, messages: Sequence[ChatMessage], state: State | None = None, **options: Unpack[Options]
    ) -> Context:
        return await arun(self._steps(messages, state, True, **options), lambda: self.client)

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
        frame = self._frame(messages, None, False, **options)
        return measure(frame, full.plan(frame))

    def _steps(
        self, messages: Sequence[ChatMessage], state: State | None, manual: bool, **options: Unpack[Options]
    ) -> Steps[Context]:
        frame = self._frame(messages, state, manual, **options)
        check_question_fits(frame)
        plan = PLANNERS[self.policy.mode](frame)
        return assemble(frame, plan if isinstance(plan, Layout) else (yield from plan))

    def _frame(
        self,
        messages: Sequence[ChatMessage],
        state: State | None,
        manual: bool,
        model: str | Endpoint | None = None,
        tools: Sequence[dict[str, Any]] | None = None,
        knowledge: str | Sequence[str] | None = None,
        focus: str = "",
    ) -> Frame:
        models = [model] if model else self.policy.target_models
        targets = [target if isinstance(target, Endpoint) else Endpoint(model=target) for target in models]
        passages = [knowledge] if isinstance(knowledge, str) else knowledge or ()
        return Frame(self.policy, messages, state, targets, tools, passages, manual, focus)
