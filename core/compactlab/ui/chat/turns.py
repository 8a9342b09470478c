"""What happens when the user sends something. Models are called in a job, which writes to the store as it goes."""

import time

from compactlab.engine.compactor import Compactor
from compactlab.errors import CompactlabError, InputError
from compactlab.integrations.command import answer, focus_of
from compactlab.models.calls import Endpoint, ModelError, Reply, Request
from compactlab.text import shorten
from compactlab.ui import jobs
from compactlab.ui.chat.chat import JOB, NO_MODEL, Chat, load_chat, said, use_model
from compactlab.ui.chat.compactions import remember
from compactlab.ui.chat.log import TurnLog, log_at
from compactlab.ui.clients import live_client

NOTICE = "chat_notice"
_SAVE_SECONDS = 0.5
_NO_REPLY = {
    "length": "used up its output limit before it wrote anything",
    "refusal": "refused to answer",
    "tool_calls": "asked for a tool, and this page runs none",
    "error": "ended its reply with an error",
    "stop": "sent an empty reply",
}


def send(chat: Chat, text: str, role: str = "user", system_prompt: str = "") -> int:
    """Stores the message before anything is called, and gives the chat's id."""
    _require_idle(chat)
    if (focus := focus_of(text)) is not None:
        if chat.entry is None:
            raise InputError("There is not enough to compact yet. Say something first.")
        compact(chat, focus)
        return chat.id
    conversations, name = chat.store.conversations, _name(chat)
    with chat.store.transaction():
        opening = [] if chat.entry or not system_prompt.strip() else [{"role": "system", "content": system_prompt}]
        id = chat.id or conversations.start_chat(shorten(text, 40), opening)
        conversations.append(id, said(role, text), position=len(chat.messages) + len(opening))
        use_model(id, name)
    jobs.forget(JOB, str(id))
    if role == "user":
        reply(load_chat(id, name))
    return id


def reply(chat: Chat) -> None:
    """Answers the last message. With no model, it only builds and logs the request."""
    _require_idle(chat)
    _require_current(chat)
    jobs.start(JOB, str(chat.id), lambda job: _take_turn(chat, job), text="Building the context…")


def compact(chat: Chat, focus: str = "") -> None:
    _require_idle(chat)
    _require_current(chat)
    jobs.start(JOB, str(chat.id), lambda job: _compact(chat, focus, job), text="Compacting…")


def keep_partial(chat: Chat) -> None:
    if (log := log_at(chat, len(chat.messages))) and log.partial:
        _append_reply(chat, log.partial, log.model)


def _require_idle(chat: Chat) -> None:
    # With no model a turn is a moment's counting, which someone who types fast should not have to notice.
    if (job := jobs.find(JOB, str(chat.id))) and not job.finished.wait(0 if chat.model else 5):
        raise InputError("This chat is still at work. Wait for it, or cancel it.")


def _require_current(chat: Chat) -> None:
    """A button in a tab that has fallen behind must not pay for a turn that is over."""
    now = load_chat(chat.id)
    if (len(now.messages), now.state) != (len(chat.messages), chat.state):
        raise InputError("This chat has moved on in another tab.")


def _name(chat: Chat) -> str:
    return chat.model.model if chat.model else NO_MODEL


def _compact(chat: Chat, focus: str, job: jobs.Job) -> None:
    compactor = Compactor(chat.policy, live_client())
    context = job.call(lambda: compactor.compact(chat.messages, chat.state, model=chat.model, focus=focus))
    remember(chat, context, focus)
    status = context.outcome.status if chat.policy.summarizes else "skipped"
    notice = {"length": len(chat.messages), "status": status, "text": answer(chat.policy, context)}
    chat.store.results.put(NOTICE, str(chat.id), notice, conversation=chat.id)


def _take_turn(chat: Chat, job: jobs.Job) -> None:
    compactor, log = Compactor(chat.policy, live_client()), TurnLog(model=_name(chat))
    try:
        context = job.call(lambda: compactor.build(chat.messages, chat.state, model=chat.model))
        remember(chat, context)
        log.describe(chat, context)
        log.save(chat)
        if chat.model:
            _stream(chat, chat.model, log, job)
    except (CompactlabError, jobs.JobCancelledError) as error:
        log.error = str(error) or "You stopped this reply."
        log.save(chat)


def _stream(chat: Chat, model: Endpoint, log: TurnLog, job: jobs.Job) -> None:
    job.live, saved = log, 0.0
    for piece in job.stream(lambda: live_client().stream(Request(model, log.messages))):
        if isinstance(piece, Reply):
            log.finish, log.usage, log.seconds = piece.finish, piece.usage, piece.seconds
            if not piece.text or piece.finish == "error":
                raise ModelError(f"{model.model} {_NO_REPLY[piece.finish]}.")
            with chat.store.transaction():
                _append_reply(chat, piece.text, model.model)
                log.model_copy(update={"partial": ""}).save(chat)
            return
        log.partial += piece
        if time.monotonic() - saved > _SAVE_SECONDS:
            log.save(chat)
            saved = time.monotonic()


def _append_reply(chat: Chat, text: str, model: str) -> None:
    chat.store.conversations.append(chat.id, said("assistant", text, model), position=len(chat.messages))
