"""A method's exception as a reason for the tables, and a traceback for its author."""

import traceback

_LONGEST_REASON = 300


def explain(error: BaseException) -> tuple[str, str]:
    first_line = str(error).strip().partition("\n")[0][:_LONGEST_REASON]
    reason = f"{type(error).__name__}: {first_line}".removesuffix(": ")
    if isinstance(error, SystemExit):
        reason = f"it called sys.exit({first_line})"
    return reason, "".join(traceback.format_exception(error))
