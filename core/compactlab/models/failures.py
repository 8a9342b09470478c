"""What went wrong with a call in plain words, and whether to try again."""

import ast
import json
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime

from compactlab.models.calls import Endpoint, ErrorKind, ModelError
from compactlab.models.keys import redact
from compactlab.models.ollama import WINDOW_ADVICE, is_ollama
from compactlab.models.replies import UnusableReplyError
from compactlab.text import without_surrogates

LONGEST_WAIT = 60.0

_WORDS: dict[ErrorKind, str] = {
    "auth": "did not accept the key",
    "rate_limit": "is over its rate limit or quota",
    "timeout": "did not answer in time",
    "connection": "could not be reached, or the connection broke",
    "server": "failed on the provider's side",
    "overflow": "was sent more than its context window holds",
    "bad_request": "refused the request",
    "bad_reply": "sent a reply that could not be read",
}
_PASSING: set[ErrorKind] = {"rate_limit", "timeout", "connection", "server", "bad_reply"}
_OVERFLOW = re.compile(
    r"range of input length|context.length.exceeded|maximum context length is"
    r"|(exceeds?|longer than) (the )?(available )?context (window|length|size)",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile(r"insufficient.(quota|balance)", re.IGNORECASE)
_PROVIDER_MESSAGE = re.compile(r"""["'](?:message|error)["']: ?(["'])((?:\\.|(?!\1)[^\\])*)\1""")
_BYTES = re.compile(r"b'(?:\\.|[^'\\])*'")
_LITELLM_PREFIXES = re.compile(r"^(?:[\w.]*(?:Error|Exception|Timeout)\w*(?::| -)\s*)+")
_GEMINI_DELAY = re.compile(r"retryDelay\W+([\d.]+)s")
_LONGEST_DETAIL = 300


class Failure:
    """One failed attempt, read from the `error` that litellm raised."""

    def __init__(self, error: BaseException) -> None:
        self.error, self.kind, self.asked_wait = error, _kind(error), _retry_after(error)
        self.words = _WORDS[self.kind]
        self._asks_too_long = (self.asked_wait or 0) > LONGEST_WAIT

    @property
    def may_pass(self) -> bool:
        """Whether the same request is worth sending again."""
        return self.kind in _PASSING and not self._asks_too_long and not _NO_CREDIT.search(str(self.error))

    @property
    def is_refusal(self) -> bool:
        return self.kind in ("bad_request", "overflow")

    def explained(self, endpoint: Endpoint, attempts: int) -> ModelError:
        """For the user, after this many `attempts`."""
        if isinstance(self.error, ModelError):
            return self.error
        tries = f" ({attempts} attempts)" if attempts > 1 else ""
        words = "was not found" if self._not_found else self.words
        sentences = f"{endpoint.model} {words}{tries}.", self._advice(endpoint), _detail(self.error, self.kind)
        return ModelError(redact(" ".join(filter(None, sentences))), self.kind)

    @property
    def _not_found(self) -> bool:
        return getattr(self.error, "status_code", None) in (404, 405)

    def _advice(self, endpoint: Endpoint) -> str:
        url = endpoint.api_base
        if self._asks_too_long:
            return f"It asks for a wait of {self.asked_wait:.0f} seconds."
        if self.kind == "overflow" and is_ollama(endpoint):
            return WINDOW_ADVICE
        if self._not_found and url:
            return f"Check that the server has a model of that name, and that its API is at {url} (most end in /v1)."
        if self._not_found:
            return "Check the model's name, and that your account may use it."
        if self.kind == "connection" and url:
            return f"Check that the server is running at {url}."
        if self.kind == "bad_reply" and url:
            return f"Check that {url} is the server's API, and not its web page."
        return ""


def without_detail(error: Exception, model: str) -> ModelError:
    """For a call made with keys that `redact` does not know."""
    return ModelError(f"{model} {_WORDS[_kind(error)]}.", _kind(error))


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(12):
        if error is not None:
            yield error
            error = error.__cause__ or error.__context__ or getattr(error, "original_exception", None)


def _kind(error: BaseException) -> ErrorKind:
    # litellm reports a refused connection or unreadable JSON as a server error; the causes tell them apart.
    names = {base.__name__ for cause in _causes(error) for base in type(cause).__mro__}
    status, text = getattr(error, "status_code", None), str(error)
    if "ContextWindowExceededError" in names or _OVERFLOW.search(text):
        return "overflow"
    if status in (401, 403):
        return "auth"
    if status in (402, 429):
        return "rate_limit"
    if names & {"Timeout", "TimeoutException", "TimeoutError"}:
        return "timeout"
    if names & {"TransportError", "ConnectionError", "ClientConnectionError"}:
        return "connection"
    if "Got unexpected response" in text:
        return "bad_reply"
    if "ImportError" in names:
        return "bad_request"
    if "HTTPStatusError" in names or ("BadRequestError" in names and status == 400 and "JSONDecodeError" not in names):
        return "bad_request" if isinstance(status, int) and 400 <= status < 500 else "server"
    unreadable = "JSONDecodeError" in names or "Stream ended before" in text
    return "server" if "MidStreamFallbackError" in names and not unreadable else "bad_reply"


def _retry_after(error: BaseException) -> float | None:
    headers = getattr(error, "litellm_response_headers", None) or {}
    value = next((str(value) for name, value in headers.items() if name.lower() == "retry-after"), "")
    if not value and (delay := _GEMINI_DELAY.search(str(error))):
        value = delay[1]
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return None


def _detail(error: BaseException, kind: ErrorKind) -> str:
    if own := next((cause for cause in _causes(error) if isinstance(cause, UnusableReplyError | ImportError)), None):
        return str(own)
    if kind in ("timeout", "connection", "bad_reply"):
        return ""
    text = str(error)
    if "LLM Provider NOT provided" in text:
        return "The name is not known. Put the provider before it, as in openai/NAME, or give the server's URL."
    if body := _BYTES.search(text):
        with suppress(ValueError, SyntaxError):
            text = ast.literal_eval(body[0]).decode()
    if found := _PROVIDER_MESSAGE.search(text):
        text = found[2]
        with suppress(ValueError):
            text = json.loads(f'"{text}"')
    if "<html" in text.lower():
        return ""
    # Keys go first, so that the cut cannot leave half of one.
    text = redact(_LITELLM_PREFIXES.sub("", re.split("Traceback|Original exception", text)[0]))
    return without_surrogates(" ".join(text.split())[:_LONGEST_DETAIL])
