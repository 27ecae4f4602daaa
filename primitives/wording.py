"""Forms that messages share. Importing this loads no library."""

from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def quoted(texts: Iterable[str], most: int = 12) -> str:
    """The texts as a list in a sentence, cut short where it is long."""
    every = list(texts)
    rest = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(repr(text[:80]) for text in every[:most]) + rest
