"""The errors that compactlab raises on purpose. Each message is fit to show to a user."""


class CompactlabError(Exception):
    """The base of them all."""


class InputError(CompactlabError, ValueError):
    """A conversation, file or policy that cannot be used as it is."""


class ContextOverflowError(CompactlabError):
    """What may not be cut does not fit the model's window."""

    def __init__(self, message: str, excess: int = 0) -> None:
        super().__init__(message)
        self.excess = excess
