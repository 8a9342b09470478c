"""How a mode calls a model without doing any I/O: it yields the call and is sent the answer.

So the sync form, the async form and the dry run share all their logic. A failed call is raised at the yield.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from compactlab.models.calls import Client, Endpoint, ModelError, Request

T = TypeVar("T")


@dataclass(frozen=True)
class Embed:
    endpoint: Endpoint
    texts: list[str]


Steps = Generator[Request | Embed, Any, T]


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
    return error if isinstance(error, ModelError) else ModelError(f"The client raised {type(error).__name__}.")


def run(steps: Steps[T], client: Callable[[], Client]) -> T:
    answer: Any = None
    while not isinstance(step := _advance(steps, answer), _Done):
        try:
            answer = client().embed(step.endpoint, step.texts) if isinstance(step, Embed) else client().complete(step)
        except Exception as error:
            answer = _failure(error)
    return step.result


async def arun(steps: Steps[T], client: Callable[[], Client]) -> T:
    import asyncio

    answer: Any = None
    # Reading a long history takes long enough to stall a server's event loop, so it runs in a thread.
    while not isinstance(step := await asyncio.to_thread(_advance, steps, answer), _Done):
        try:
            if isinstance(step, Embed):
                answer = await asyncio.to_thread(client().embed, step.endpoint, step.texts)
            else:
                answer = await client().acomplete(step)
        except Exception as error:
            answer = _failure(error)
    return step.result
