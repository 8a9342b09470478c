"""What the user can do in a chat. Anything that may call a model runs in a job, so that it outlives a rerun."""

from compactlab.errors import CompactlabError, InputError
from compactlab.integrations.command import answer, focus_of
from compactlab.text import shorten
from compactlab.ui.chat.chat import JOB, Chat, load_chat, said, stamped, use_model
from compactlab.ui.chat.compactions import remember, rewind
from compactlab.ui.chat.log import log_at
from compactlab.ui.chat.replying import Turn, Work
from compactlab.ui.shared import jobs

NOTICE = "chat_notice"
LOST_MODEL = "This chat's model was removed. Choose another below. It will be sent the chat's history."


def send(chat: Chat, text: str, role: str = "user", system_prompt: str = "") -> int:
    """Stores the message before anything is called, and gives the chat's id."""
    if (focus := focus_of(text)) is not None:
        if chat.entry is None:
            raise InputError("There is not enough to compact yet. Say something first.")
        compact(chat, focus)
        return chat.id
    chat = _ready(chat)
    conversations = chat.store.conversations
    with chat.store.transaction():
        opening = [] if chat.entry or not system_prompt.strip() else [{"role": "system", "content": system_prompt}]
        id = chat.id or conversations.start_chat(shorten(text, 40), opening)
        conversations.append(id, said(role, text), position=len(chat.messages) + len(opening))
    _go_on(id, chat.model_id, role)
    return id


def edit(chat: Chat, index: int, text: str) -> None:
    """Changes the text of the message at `index`, drops what follows it, and asks for a reply if it is the user's."""
    chat = _ready(chat)
    if not text.strip():
        raise InputError("A message cannot be empty.")
    old = chat.messages[index]
    attached = (
        [part for part in old["content"] if part.get("type") != "text"] if isinstance(old["content"], list) else []
    )
    content = [{"type": "text", "text": text}, *attached] if attached else text
    with chat.store.transaction():
        rewind(chat, index)
        chat.store.conversations.append(chat.id, stamped({**old, "content": content}), position=index)
    _go_on(chat.id, chat.model_id, old["role"])


def reply(chat: Chat, replacing: bool = False) -> None:
    """Answers the last message, or writes the last reply anew if `replacing`. With no model it logs the request."""
    chat = _ready(chat)
    use_model(chat.id, chat.model_id)
    jobs.start(JOB, str(chat.id), lambda job: Turn(chat, job, replacing=replacing).take(), text="Building the context…")


def compact(chat: Chat, focus: str = "") -> None:
    chat = _ready(chat)
    jobs.start(JOB, str(chat.id), lambda job: _compact(Work(chat, job), focus), text="Compacting…")


def keep_partial(chat: Chat) -> None:
    if (log := log_at(chat, len(chat.messages))) and log.partial:
        message = said("assistant", log.partial, log.author)
        chat.store.conversations.append(chat.id, message, position=len(chat.messages))


def _go_on(id: int, model_id: str, role: str) -> None:
    use_model(id, model_id)
    jobs.forget(JOB, str(id))
    if role == "user":
        reply(load_chat(id))


def _ready(chat: Chat) -> Chat:
    """The chat as it is now. A tab that has fallen behind must not pay for an old turn, or call a removed model."""
    # With no model a turn is a moment's counting, which someone who types fast should not have to notice.
    if (job := jobs.find(JOB, str(chat.id))) and not job.finished.wait(0 if chat.model else 5):
        raise InputError("This chat is still waiting for a model. Let it finish, or cancel it.")
    now = load_chat(chat.id, chat.model_id)
    if now.lost_model:
        raise InputError("Nothing was sent, because this chat has no model. Choose one first.")
    if now.model != chat.model:
        raise InputError("Nothing was sent, because the model's settings changed in another tab. Try again.")
    if (len(now.messages), now.messages[-1:]) != (len(chat.messages), chat.messages[-1:]):
        raise InputError("This chat has been changed in another tab.")
    return now


def _compact(work: Work, focus: str) -> None:
    chat = work.chat
    try:
        context = work.job.call(
            lambda: work.compactor.compact(chat.messages, chat.state, model=chat.model, focus=focus)
        )
        work.job.report()
        remember(chat, context, focus)
        status, text = context.outcome.status if chat.policy.summarizes else "skipped", answer(chat.policy, context)
    except (CompactlabError, jobs.JobCancelledError) as error:
        status, text = (
            "failed",
            f"Nothing was compacted, and the history is unchanged. {str(error) or 'You stopped it.'}",
        )
    notice = {"length": len(chat.messages), "status": status, "text": text, "focus": focus}
    chat.store.results.put(NOTICE, str(chat.id), notice, conversation=chat.id)
