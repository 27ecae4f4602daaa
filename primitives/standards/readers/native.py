"""A standard as Harmolog itself writes it."""

from harmolog.primitives.standards.source import Source
from harmolog.primitives.standards.standard import Standard


def read(source: Source) -> Standard | None:
    return Standard.model_validate(source.mapping) if isinstance(source.mapping.get("attributes"), list) else None
