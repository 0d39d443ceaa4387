"""The errors that a user can mend."""


class ProtocolError(ValueError):
    """A protocol or a setting cannot be used. The message names the cause and the way out."""


class Infeasible(ProtocolError):
    """The dataset has too few rows for one setting; others may still run."""
