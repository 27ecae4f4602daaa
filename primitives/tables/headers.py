"""Column names: one for every column, and no two alike."""

import unicodedata
from collections import Counter
from collections.abc import Sequence


def unique_names(headers: Sequence[str]) -> list[str]:
    """The second `grade` is `grade (2)` and an empty third header is `column 3`, unless the file uses those names."""
    taken = set(headers)
    seen: dict[str, int] = {}
    names = []
    for position, header in enumerate(headers, 1):
        name = base = header if header.strip() else f"column {position}"
        if base in seen or (base != header and base in taken):
            while name in taken:
                seen[base] = seen.get(base, 1) + 1
                name = f"{base} ({seen[base]})"
        seen.setdefault(base, 1)
        taken.add(name)
        names.append(name)
    return names


def plain_name(header: str) -> str:
    """What stays the same when a header is typed again: not its letter case, spaces or underscores."""
    return " ".join(unicodedata.normalize("NFKC", header).casefold().replace("_", " ").split())


def as_named_before(names: Sequence[str], before: Sequence[str]) -> list[str]:
    """Gives a column its earlier name where the two differ only in spelling and no other column could be meant."""
    kept = set(names) & set(before)
    earlier = {plain_name(name): name for name in before if name not in kept}
    uses = Counter(plain_name(name) for name in (*names, *before) if name not in kept)
    return [
        earlier.get(plain_name(name), name) if name not in kept and uses[plain_name(name)] == 2 else name
        for name in names
    ]
