"""What a source holds, and the checks that make it a standard whatever its format."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.standard import Attribute, Standard

MAX_ATTRIBUTES = 100_000


@dataclass(frozen=True)
class Contents:
    attributes: Sequence[Attribute]
    version: str = ""
    credit: str = ""


def qualified(attributes: Iterable[Attribute]) -> list[Attribute]:
    """Renames to `node.name` the attributes whose name repeats."""
    listed = list(attributes)
    uses = Counter(attribute.name for attribute in listed)
    return [a.model_copy(update={"name": f"{a.node}.{a.name}"}) if a.node and uses[a.name] > 1 else a for a in listed]


def as_standard(contents: Contents, name: str, version: str | None = None) -> Standard:
    attributes = tuple(contents.attributes)
    if not 0 < len(attributes) <= MAX_ATTRIBUTES:
        raise InputError(f"It defines {len(attributes):,} attributes; a standard needs 1 to {MAX_ATTRIBUTES:,}.")
    for repeated, uses in Counter(attribute.name for attribute in attributes).items():
        if uses > 1:
            raise InputError(f"It defines attribute {repeated!r} {uses} times. Give each its own name.")
    for number, attribute in enumerate(attributes, start=1):
        _check(attribute, number)
    standard = Standard(name=name, version=version or contents.version, credit=contents.credit, attributes=attributes)
    _check_storable(standard)
    return standard if standard.version else standard.model_copy(update={"version": _digest(standard)})


def _check(attribute: Attribute, number: int) -> None:
    if not attribute.name.strip():
        raise InputError(f"Attribute {number} has no name. Give it one.")
    if attribute.type == "category" and not attribute.values:
        raise InputError(f"Attribute {attribute.name!r} is a category with no permissible values. List them.")
    low, high = attribute.minimum, attribute.maximum
    if low is not None and high is not None and low > high:
        raise InputError(f"Attribute {attribute.name!r} has its minimum, {low:g}, above its maximum, {high:g}.")


def _check_storable(standard: Standard) -> None:
    try:
        stored = standard.model_dump_json(exclude_defaults=True)
    except ValueError:
        raise InputError("It holds half of a Unicode surrogate pair. Save it again as UTF-8.") from None
    if r"\u0000" in stored.replace(r"\\", ""):
        raise InputError("It holds the NUL character, which cannot be stored. Remove it.")


def _digest(standard: Standard) -> str:
    """Of the attributes and not the file, so that a dictionary saved another way is the same version."""
    canonical = standard.model_dump_json(include={"attributes"}, exclude_defaults=True)
    return hashlib.sha256(canonical.encode()).hexdigest()[:12]
