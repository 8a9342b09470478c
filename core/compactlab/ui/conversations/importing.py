"""Uploads on their way into the store. One background job reads them for a preview, and another saves them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, islice
from tempfile import SpooledTemporaryFile
from typing import IO

from compactlab.engine.conversation import Conversation
from compactlab.errors import InputError
from compactlab.formats import AmbiguousColumnsError, Batch, Columns, Layout
from compactlab.formats.columns import Table
from compactlab.formats.grouping.temporary_storage import HELD_BYTES, temporary_room
from compactlab.store import open_store
from compactlab.store.conversations import Added
from compactlab.ui.shared import jobs

JOB = ("import", "conversations")
_CONVERSATIONS_SHOWN = 5
_QUICK_SECONDS = 1.0
_numbers = count()


@dataclass
class Preview:
    """One reading of a file."""

    chosen: Columns
    """What the user has set. The rest is detected or guessed."""
    layout: Layout
    batch: Batch = field(default_factory=Batch)
    first: list[Conversation] = field(default_factory=list)
    guesses: list[AmbiguousColumnsError] = field(default_factory=list)
    """The questions that were answered with a guess."""
    error: str = ""
    number: int = field(default_factory=lambda: next(_numbers))


@dataclass
class Saved:
    added: Added
    formats: list[str]
    problems: list[str]
    chosen: Columns
    opened: bool = False


@dataclass(eq=False)
class Upload:
    name: str
    file: IO[bytes]
    """A private copy with no name on disk. It is kept until the report is dismissed, so that it can be read again."""
    preview: Preview | None = None
    """Set while it waits for the user."""
    saved: Saved | None = None
    refusal: str = ""


def uploads() -> list[Upload]:
    """Oldest first. Every tab sees the same list."""
    job = jobs.find(*JOB)
    found: list[Upload] = job.live if job and job.live else []
    return found


def add_uploads(files: Sequence[tuple[str, bytes]]) -> None:
    """Reads files, each given as its name and bytes. Nothing is saved yet."""
    unread = list(files)

    def work(job: jobs.Job) -> None:
        total = len(unread)
        while unread:
            upload = _spooled(*unread.pop(0))
            preview = _read(job, upload, Columns(), total - len(unread) - 1, total)
            if preview.error and not preview.guesses:
                upload.refusal = preview.error
                upload.file.close()
            else:
                upload.preview = preview
            job.live.append(upload)

    _start(work, "Reading…")


def read_again(upload: Upload, chosen: Columns) -> None:
    """A choice under which the file cannot be read is taken back, with the reason."""

    def work(job: jobs.Job) -> None:
        earlier, later = upload.preview, _read(job, upload, chosen)
        if earlier and earlier.first and later.error:
            error = f"Your last change was taken back. With it, {later.error}"
            upload.preview = replace(earlier, error=error, number=later.number)
            return
        upload.preview = later
        if earlier:
            earlier.batch.close()

    _start(work, "Reading…")


def save(waiting: Sequence[Upload]) -> None:
    """All or none. For a file that was saved before, the conversations that have changed replace the old ones."""
    ready = [(upload, upload.preview) for upload in waiting if upload.preview and upload.preview.first]

    def work(job: jobs.Job) -> None:
        with open_store().transaction():
            results = [
                _save(job, upload, preview, number, len(ready)) for number, (upload, preview) in enumerate(ready)
            ]
        for (upload, preview), saved in zip(ready, results, strict=True):
            upload.saved, upload.preview = saved, None
            preview.batch.close()

    _start(work, "Saving…")


def note_replacement(old: int, new: int) -> None:
    """A conversation that takes another's place still belongs to that one's import."""
    for upload in uploads():
        if upload.saved and old in (ids := upload.saved.added.ids):
            ids[ids.index(old)] = new


def close_preview(upload: Upload) -> None:
    if upload.preview:
        upload.preview.batch.close()
    upload.preview = None
    if not upload.saved:
        forget([upload])


def forget(gone: Sequence[Upload]) -> None:
    for upload in gone:
        upload.file.close()
    uploads()[:] = [upload for upload in uploads() if upload not in gone]


def _start(work: Callable[[jobs.Job], None], text: str) -> None:
    if jobs.running(JOB[0]):
        raise InputError("Another import is running. Try again when it has finished.")
    held = uploads()

    def run(job: jobs.Job) -> None:
        job.live = held
        work(job)

    # Most files take a moment, and the page is calmer without a progress bar that flashes by.
    jobs.start(*JOB, run, text=text).finished.wait(_QUICK_SECONDS)


def _spooled(name: str, data: bytes) -> Upload:
    with temporary_room():
        upload = Upload(name, SpooledTemporaryFile(HELD_BYTES))  # noqa: SIM115 (it outlives the job)
        upload.file.write(data)
        upload.file.flush()
    return upload


def _read(job: jobs.Job, upload: Upload, chosen: Columns, done: int = 0, total: int = 1) -> Preview:
    """Answers each question with its guess, so that there is something to show."""

    def progress(share: float) -> None:
        job.report((done + share) / total, f"Reading {upload.name}…")

    preview, columns = Preview(chosen, Layout()), chosen
    while not preview.error:
        try:
            preview.layout = preview.batch.read(upload.file, upload.name, columns=columns, progress=progress)
            preview.first = list(islice(preview.batch, _CONVERSATIONS_SHOWN))
            break
        except AmbiguousColumnsError as question:
            if any(question.guess == asked.guess for asked in preview.guesses):
                preview.error = str(question)
            preview.guesses.append(question.with_traceback(None))
            columns = question.guess
            if question.headers:
                preview.layout = replace(preview.layout, table=Table(question.headers, question.preview, columns))
        except InputError as error:
            preview.error = str(error)
    return preview


def _save(job: jobs.Job, upload: Upload, preview: Preview, number: int, files: int) -> Saved:
    conversations, batch = open_store().conversations, preview.batch
    total = len(batch)
    added = conversations.add(batch, lambda done: job.report((number + done / total) / files))
    if upload.saved:
        earlier, twins = set(upload.saved.added.ids), set(added.duplicates)
        conversations.delete(*(earlier - twins))
        added = Added(sorted([*added.ids, *earlier & twins]), [id for id in added.duplicates if id not in earlier])
    return Saved(added, list(batch.formats), list(map(str, batch.problems)), preview.chosen)
