"""The errors that are the caller's to mend. Every front shows their message, and no traceback."""

from pydantic import ValidationError

from harmolog.lineage.errors import LineageError
from harmolog.primitives.errors import InputError, UnknownName

REFUSALS = (InputError, LineageError)


class NotFound(UnknownName):
    """The project, run, dataset or decision that a request names does not exist."""


class Superseded(InputError):
    """Someone else answered the question after the caller last saw it."""


class Forbidden(InputError):
    """The caller may not do this."""


class NotLoggedIn(InputError):
    """There are accounts, and the caller has not shown that they hold one."""


class TooManyAttempts(InputError):
    """Too many logins have failed."""


def refusal_message(error: Exception) -> str | None:
    """What to tell the caller, or None for an error that is a fault of ours."""
    if isinstance(error, ValidationError) and error.title.endswith(("Request", "Filter", "File", "Answer", "Reading")):
        return describe_invalid(error)
    return str(error) if isinstance(error, REFUSALS) else None


def describe_invalid(error: ValidationError) -> str:
    faults = [
        (".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")) for fault in error.errors()
    ]
    return " ".join(f"{place}: {message}." if place else f"{message}." for place, message in faults[:10])
