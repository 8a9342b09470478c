"""One turn of a chat, in a job: build the context, stream the reply, answer its lookups, and store each as it comes."""

import time
from collections.abc import Callable
from dataclasses import replace

from compactlab.errors import CompactlabError
from compactlab.models.attempts import Attempt
from compactlab.models.calls import ChatMessage, Endpoint, ModelError, Reply, Request
from compactlab.ui.chat.chat import Chat, said, stamped
from compactlab.ui.chat.compactions import remember, rewind
from compactlab.ui.chat.log import TurnLog, log_at
from compactlab.ui.chat.lookups import MOST_STEPS, results_of
from compactlab.ui.shared import jobs
from compactlab.ui.shared.clients import live_client

_SAVE_SECONDS = 0.5
_NO_REPLY = {
    "length": "used up its output limit before it wrote anything",
    "refusal": "refused to answer",
    "tool_calls": "asked for a tool, and none was offered",
    "error": "ended its reply with an error",
    "stop": "sent an empty reply",
}


class Work:
    """What a chat's job calls models with. The page reads it as `job.live`."""

    def __init__(self, chat: Chat, job: jobs.Job) -> None:
        self.chat, self.job = chat, job
        self.attempt: Attempt | None = None
        self.client = live_client(job.stop, self._note)
        self.compactor = chat.compactor(self.client)
        job.live = self

    def _note(self, attempt: Attempt) -> None:
        self.attempt = attempt


class Turn(Work):
    """While `replacing` the last reply it stores nothing until the new one has come, so a failure keeps the old."""

    def __init__(self, chat: Chat, job: jobs.Job, *, replacing: bool = False) -> None:
        self.log, self.replacing = TurnLog(), replacing
        self._earlier = None if replacing else log_at(chat, len(chat.messages))
        self._writes: list[Callable[[], object]] = [lambda: rewind(chat, len(chat.messages) - 1)] if replacing else []
        super().__init__(replace(chat, messages=chat.messages[:-1]) if replacing else chat, job)

    def take(self) -> None:
        try:
            for steps in range(MOST_STEPS + 2):
                if not self._step(lookups_left=MOST_STEPS - steps):
                    return self._flush()
        except (CompactlabError, jobs.JobCancelledError) as error:
            if self.replacing:
                self.job.report()
                raise ModelError(f"{error} The earlier reply is kept.") from None
            self.log.error = "You stopped this reply." if self.job.stop.is_set() else str(error)
            self._save_unfinished()

    def _step(self, lookups_left: int) -> bool:
        """Makes one request, and says whether another must follow."""
        chat, model = self.chat, self.chat.model
        self.log = log = TurnLog(model=model.model if model else "", model_id=chat.model_id)
        tools = [self.compactor.lookup_tool] if chat.lookups and model else None
        context = self.job.call(lambda: self.compactor.build(chat.messages, chat.state, model=model, tools=tools))
        self.job.report()
        self._write(lambda: remember(chat, context))
        log.describe(chat, context, tools)
        self._save_unfinished()
        if model is None:
            return False
        reply = self._stream(model)
        if not (tools and reply.tool_step):
            if not reply.text or reply.finish == "error":
                raise ModelError(f"{model.model} {_NO_REPLY[reply.finish]}.")
            self._add([said("assistant", reply.text, model.model)])
            return False
        if lookups_left < 0:
            raise ModelError(
                f"{model.model} was still looking things up after {MOST_STEPS} lookups, and gave no answer."
            )
        results = results_of(reply, self.compactor, chat.messages, allowed=lookups_left > 0)
        self._add([stamped(reply.tool_step, model.model), *map(stamped, results)])
        self.chat = replace(self.chat, state=context.state or chat.state)
        return True

    def _stream(self, model: Endpoint) -> Reply:
        log, saved = self.log, 0.0
        for piece in self.client.stream(Request(model, log.messages, tools=log.tools)):
            if isinstance(piece, Reply):
                log.finish, log.usage, log.seconds = piece.finish, piece.usage, piece.seconds
                log.maybe_truncated = piece.maybe_truncated
                return piece
            log.partial += piece
            if time.monotonic() - saved > _SAVE_SECONDS:
                self._save_unfinished()
                saved = time.monotonic()
        raise ModelError(f"{model.model} sent no reply.")

    def _add(self, messages: list[ChatMessage]) -> None:
        chat, log = self.chat, self.log.model_copy(update={"partial": ""})

        def store() -> None:
            for position, message in enumerate(messages, len(chat.messages)):
                chat.store.conversations.append(chat.id, message, position=position)
            log.save(chat)

        self._write(store)
        self.chat, self.log, self._earlier = replace(chat, messages=[*chat.messages, *messages]), TurnLog(), None

    def _save_unfinished(self) -> None:
        """What an earlier try received stays, until this one has more."""
        log, earlier = self.log, self._earlier
        if earlier and len(earlier.partial) > len(log.partial):
            log = log.model_copy(update={"partial": earlier.partial, "partial_by": earlier.author})
        if not self.replacing:
            log.save(self.chat)

    def _write(self, write: Callable[[], object]) -> None:
        self._writes.append(write)
        if not self.replacing:
            self._flush()

    def _flush(self) -> None:
        writes, self._writes = self._writes, []
        with self.chat.store.transaction():
            for write in writes:
                write()
