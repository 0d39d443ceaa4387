"""The runner's own error."""


class UsageError(ValueError):
    """A command cannot be carried out. The message names the cause and the way out."""
