"""The error that stands for a user's mistake."""


class InputError(ValueError):
    """Input that cannot be used. The message is one line: where, why and what to do."""
