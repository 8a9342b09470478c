"""Errors in the screen's words. The engine speaks of a policy's JSON keys, and pydantic of patterns."""

import re

from compactlab.engine.policy import Policy

_FIELDS = {"api_base": "Server URL", "api_key_env": "Key variable", "name": "Name", "pattern": "Pattern"}
_FORMS = {
    "api_base": "must start with http:// or https://, and have no spaces",
    "api_key_env": "must be a variable's name in capital letters, such as OPENAI_API_KEY, and not the key itself",
}
_PHRASES = {
    "Input should be greater than or equal to": "must be at least",
    "Input should be less than or equal to": "must be at most",
    "Input should be greater than": "must be more than",
    "String should have at least 1 character": "cannot be empty",
    "String should have at most": "can have at most",
    "not a regular expression:": "cannot be read as a regular expression:",
}
_MISMATCH = re.compile(r"(\w+): String should match pattern '[^']*'")
_PATH = re.compile(r"(?:^|(?<=\. ))([a-z_]+)(?:\.[^\s:]+?)??(?:\.([a-z_]+))?: ")


def without_patterns(error: str) -> str:
    """For an error in a policy file, whose keys are the words that its reader will look for."""
    error = _MISMATCH.sub(lambda found: f"{found[1]}: {_FORMS.get(found[1], 'is not in the right form')}", error)
    for theirs, ours in _PHRASES.items():
        error = error.replace(f": {theirs}", f": {ours}")
    return error


def for_the_screen(error: str) -> str:
    """With each of the policy's keys under the title of its control."""
    # Imported here, so that a page loads the lab only when it needs it.
    from compactlab.lab.naming import in_screen_words

    def title(path: re.Match[str]) -> str:
        if (setting := Policy.model_fields.get(path[1])) is None:
            return path[0]
        return f"“{_FIELDS.get(path[2], setting.title)}” "

    error = in_screen_words(_PATH.sub(title, without_patterns(error)))
    return error.replace("in api_key_env", f"under “{_FIELDS['api_key_env']}”")
