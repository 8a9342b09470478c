"""What went wrong with a call in plain words, and whether to try again."""

import ast
import json
import random
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime

from compactlab.models.calls import Endpoint, ErrorKind, ModelError
from compactlab.models.keys import redact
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
_OVERFLOW = re.compile(r"range of input length|context.length.exceeded|exceeds? (the )?context window", re.IGNORECASE)
_NO_CREDIT = re.compile(r"insufficient.(quota|balance)", re.IGNORECASE)
_PROVIDER_MESSAGE = re.compile(r"""["']message["']: ?(["'])((?:\\.|(?!\1)[^\\])*)\1""")
_BYTES = re.compile(r"b'(?:\\.|[^'\\])*'")
_LITELLM_PREFIXES = re.compile(r"^(?:[\w.]*(?:Error|Exception|Timeout)\w*(?::| -)\s*)+")
_GEMINI_DELAY = re.compile(r"retryDelay\W+([\d.]+)s")
_LONGEST_DETAIL = 300


def wait_before_retry(error: Exception, endpoint: Endpoint, attempt: int, attempts: int) -> float:
    """Seconds to wait after this failed attempt. Raises ModelError if there should be no other."""
    kind, asked = _kind(error), _retry_after(error)
    too_long = asked is not None and asked > LONGEST_WAIT
    if kind in _PASSING and attempt < attempts and not too_long and not _NO_CREDIT.search(str(error)):
        return asked if asked is not None else min(2.0 ** (attempt - 1), LONGEST_WAIT) * random.uniform(0.75, 1.0)
    tries = f" ({attempt} attempts)" if attempt > 1 else ""
    advice = f" It asks for a wait of {asked:.0f} seconds." if too_long else ""
    raise ModelError(redact(f"{endpoint.model} {_WORDS[kind]}{tries}.{advice} {_detail(error, kind)}").strip(), kind)


def without_detail(error: Exception, model: str) -> ModelError:
    """For a call made with keys that `redact` does not know."""
    return ModelError(f"{model} {_WORDS[_kind(error)]}.", _kind(error))


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(12):
        if error is not None:
            yield error
            error = error.__cause__ or error.__context__ or getattr(error, "original_exception", None)


def _kind(error: Exception) -> ErrorKind:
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
    if "ImportError" in names:
        return "bad_request"
    if "HTTPStatusError" in names or ("BadRequestError" in names and status == 400 and "JSONDecodeError" not in names):
        return "bad_request" if isinstance(status, int) and 400 <= status < 500 else "server"
    unreadable = "JSONDecodeError" in names or "Stream ended before" in text
    return "server" if "MidStreamFallbackError" in names and not unreadable else "bad_reply"


def _retry_after(error: Exception) -> float | None:
    headers = getattr(error, "litellm_response_headers", None) or {}
    value = next((str(value) for name, value in headers.items() if name.lower() == "retry-after"), "")
    if not value and (delay := _GEMINI_DELAY.search(str(error))):
        value = delay[1]
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return None


def _detail(error: Exception, kind: ErrorKind) -> str:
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
    # Keys go first, so that the cut cannot leave half of one.
    text = redact(_LITELLM_PREFIXES.sub("", re.split("Traceback|Original exception", text)[0]))
    return without_surrogates(" ".join(text.split())[:_LONGEST_DETAIL])
