"""Why a query gave no rows."""

from harmolog.lineage.errors import LineageError

SYNTAX_ERROR, NOT_ALLOWED, UNDEFINED_TABLE = "42601", "42501", "42P01"


class QueryRefused(LineageError):
    """The message is for the person who asked. A model may be told only the code and the position."""

    def __init__(self, message: str, code: str = NOT_ALLOWED, position: int | None = None) -> None:
        super().__init__(message)
        self.code = code
        """A SQLSTATE."""
        self.position = position
        """The character of the query at which it went wrong, from 1."""
