"""How a mode calls a model without doing any I/O: it yields the call and is sent the answer.

So the sync form, the async form and the dry run share all their logic. A failed call is raised at the yield.
"""

import inspect
from collections.abc import Awaitable, Callable, Generator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from compactlab.models.calls import ChatMessage, Client, Endpoint, ModelError, Reply, Request

T = TypeVar("T")


@dataclass(frozen=True)
class Embed:
    endpoint: Endpoint
    texts: list[str]


Steps = Generator[Request | Embed, Any, T]
Summarizer = Callable[[list[ChatMessage]], str | Awaitable[str]]


@dataclass(frozen=True)
class _Done(Generic[T]):
    result: T


def _advance(steps: Steps[T], answer: Any) -> Request | Embed | _Done[T]:
    try:
        return steps.throw(answer) if isinstance(answer, ModelError) else steps.send(answer)
    except StopIteration as stop:
        return _Done(stop.value)


def _failure(error: Exception) -> ModelError:
    # A caller's own client may raise anything, and a failure must still change nothing.
    return error if isinstance(error, ModelError) else ModelError(f"It raised {type(error).__name__}.")


def _as_reply(text: Any) -> Reply:
    if inspect.iscoroutine(text):
        text.close()
        raise ModelError("The summarizer function is async, so it needs abuild or acompact.", "bad_reply")
    if not isinstance(text, str | None):
        raise ModelError(f"The summarizer function returned {type(text).__name__}, not text.", "bad_reply")
    return Reply(text or "")


def run(steps: Steps[T], client: Callable[[], Client], summarizer: Summarizer | None = None) -> T:
    answer: Any = None
    while not isinstance(step := _advance(steps, answer), _Done):
        try:
            if isinstance(step, Embed):
                answer = client().embed(step.endpoint, step.texts)
            else:
                answer = _as_reply(summarizer(step.messages)) if summarizer else client().complete(step)
        except Exception as error:
            answer = _failure(error)
    return step.result


async def arun(steps: Steps[T], client: Callable[[], Client], summarizer: Summarizer | None = None) -> T:
    import asyncio

    answer: Any = None
    # Reading a long history takes long enough to stall a server's event loop, so it runs in a thread.
    while not isinstance(step := await asyncio.to_thread(_advance, steps, answer), _Done):
        try:
            if isinstance(step, Embed):
                answer = await asyncio.to_thread(client().embed, step.endpoint, step.texts)
            elif summarizer:
                text = await asyncio.to_thread(summarizer, step.messages)
                answer = _as_reply(await text if inspect.isawaitable(text) else text)
            else:
                answer = await client().acomplete(step)
        except Exception as error:
            answer = _failure(error)
    return step.result
