"""Column names: one for every column, and no two alike."""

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
