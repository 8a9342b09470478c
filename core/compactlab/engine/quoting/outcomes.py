"""What a call acted on, and which lines of its result say how it went."""

import re

from compactlab.engine.languages import cues_of
from compactlab.engine.languages.cues import Cue
from compactlab.engine.quoting.data import without_line_number
from compactlab.engine.quoting.passages import Piece

_SHORT_RESULT, _BARE = 160, 20
_TARGET_LENGTH, _PREAMBLE = 140, 40
names_a_file = re.compile(r'\W*"\w*(?:path|file|filename)"\s*:\s*"|\*\*\* \w+ File: |\+\+\+ ', re.IGNORECASE).match
_VERDICT_FIELD = re.compile(
    r'\W*"(?:errors?|status|success|ok|result|exit_code|returncode|is_error)"\s*:', re.IGNORECASE
)
_BAD_VERDICT = re.compile(
    r'(?i)"(?:success|ok)"\s*:\s*false|(?:exit(?:ed with)?.?(?:code|status)|returncode)"?[\s:=]*-?[1-9]'
)
_NO_FAILURE = re.compile(r'(?i)\b(?:0|no) (?:errors?|fail\w*)|(?:errors?|fail\w*)"?[:=] ?(?:null|false|0|\[\]|"")')
_ERROR_CLASS = re.compile(r"[A-Z]\w+(?:Error|Exception):")
_HEAD, _TAIL, _FAILURES = 5, 8, 4


def targets(pieces: list[Piece]) -> list[int]:
    """What a call acted on: the files that it names, or else its first arguments."""
    files = [at for at, piece in enumerate(pieces) if names_a_file(piece.text)][:_TAIL]
    length = 0
    for at, piece in enumerate(pieces):
        if files and at >= files[0]:
            return sorted({*range(min(at, 1)), *files})
        # What comes before a long command may be no more than its field's name and `["bash", "-c",`.
        if length + len(piece.text) > _TARGET_LENGTH and length > _PREAMBLE and not pieces[at - 1].text.endswith(":"):
            return sorted({*range(at), *files})
        length += len(piece.text)
    return list(range(len(pieces)))


def verdict(pieces: list[Piece]) -> tuple[list[int], bool]:
    """The pieces of a result that say how it went, and whether they speak of a failure."""
    ends = sorted({*range(len(pieces))[:_HEAD], *range(len(pieces))[-_TAIL:]})
    # A line of source code that handles an error is no error.
    said = [at for at in ends if without_line_number(text := pieces[at].text) == text and not text[0].isspace()]
    bad = [at for at in said if _speaks_of_failure(pieces[at].text)]
    if len(pieces) <= _TAIL and sum(len(piece.text) for piece in pieces) <= _SHORT_RESULT:
        return list(range(len(pieces))), bool(bad)
    if bad:
        # A bare "ERROR:" or "Exit code 1" leaves the cause to the next line.
        bare = pieces[bad[-1]].text.endswith(":") or (bad == [0] and len(pieces[0].text) < _BARE)
        cause = [bad[-1] + 1] if bare and bad[-1] + 1 < len(pieces) else []
        return bad[-_FAILURES:] + cause, True
    good = [at for at in said if _VERDICT_FIELD.match(pieces[at].text) or "success" in _cues(pieces[at].text)]
    return good[-1:], False


def _cues(line: str) -> frozenset[Cue]:
    """A name such as `created_at` says nothing of how a call went."""
    return cues_of(line.replace("_", "x"))


def _speaks_of_failure(line: str) -> bool:
    if _BAD_VERDICT.search(line) or _ERROR_CLASS.search(line):
        return True
    is_code = line.endswith(("{", ";")) or line.startswith(("//", "#", "import ", "from ", "def ", "class "))
    return not is_code and "failure" in _cues(_NO_FAILURE.sub("", line))
