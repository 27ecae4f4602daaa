"""What a model may be told of an error."""

import re

from pydantic import ValidationError

from harmolog.lineage.errors import Erased
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.server.errors import Forbidden, NotFound, describe_invalid

_UNKNOWN_NAME = re.compile(r"There is no (column|attribute|permissible value|(matching )?method|standard|dataset) ")


class OpenRefusal(InputError):
    """A refusal that was written to quote no cell, and so may be shown to a model."""


def outline_error(error: Exception) -> str:
    """Messages quote cells and their near matches, so only those of a few known kinds are passed on."""
    if isinstance(error, ValidationError) and error.title.endswith("Request"):
        return describe_invalid(error)
    names_no_cell = isinstance(error, UnknownName) and _UNKNOWN_NAME.match(str(error))
    if names_no_cell or isinstance(error, OpenRefusal | NotFound | Forbidden | Erased):
        return str(error)
    return "The operation was refused. Its message may quote patients' cells, so only a person can read it."
