"""What the record refuses, in words for the user."""


class LineageError(Exception):
    """A request that the record cannot serve. The message says why, and what to do."""


class DatabaseUnavailable(LineageError):
    """The database cannot be started, reached or used."""


class Erased(LineageError):
    """The contents that a request needs were erased."""


class Conflict(LineageError):
    """What a batch was computed from changed before it was appended. Computing it again will do."""
