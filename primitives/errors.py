"""The error that bad input raises."""

from collections.abc import Iterable

from rapidfuzz import fuzz, process


class InputError(ValueError):
    """A file, name or answer that cannot be used. The message says what was wrong, where, and what to do."""


class UnknownName(InputError):
    """A name that is none of the known ones. The message lists the nearest."""

    def __init__(self, what: str, name: str, known: Iterable[str], *, place: str = "") -> None:
        message = f"There is no {what} {name!r}" + (f" in {place}." if place else ".")
        near = process.extract(name, list(known), scorer=fuzz.WRatio, processor=str.casefold, limit=4)
        if near:
            message += " Nearest: " + ", ".join(repr(choice) for choice, _, _ in near) + "."
        super().__init__(message)
