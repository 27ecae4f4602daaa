"""Whether codes have traded places, told from how many in some groups of rows have each, then and now."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np

Group = tuple[Mapping[str, float], Mapping[str, float]]
Cells = dict[str, str]
"""A column's cell for each patient who has just one."""

MOST_CODES = 30
_EXPLAINED = 0.75
_LEAST_SHIFT = 0.2
"""In a code's share. Cohorts differ by less without any fault."""


def traded(groups: Sequence[Group], least: float = 2) -> tuple[str, str] | None:
    """Two codes that `least` rows have lost, and whose exchange would put nearly all of them back."""
    codes = list(dict.fromkeys(code for group in groups for counts in group for code in counts if code))
    if not 1 < len(codes) <= MOST_CODES:
        return None
    then, now = (np.array([[group[side].get(code, 0) for code in codes] for group in groups]) for side in (0, 1))
    # How many rows with one code are missing from their groups, if they now have another.
    missing = np.maximum(then[:, :, None] - now[:, None, :], 0).sum(axis=0)
    lost = missing.diagonal()[:, None] + missing.diagonal()
    found = lost * ((lost >= least) & (missing + missing.T < (1 - _EXPLAINED) * lost))
    a, b = np.unravel_index(found.argmax(), found.shape)
    return (codes[a], codes[b]) if found.any() else None


def shares_traded(then: Mapping[str, int], now: Mapping[str, int]) -> tuple[str, str] | None:
    """For rows that are not known to be the same, and so by three standard errors at least."""
    if not (then and now):
        return None
    before, after = sum(then.values()), sum(now.values())
    shares = {code: rows / before for code, rows in then.items()}, {code: rows / after for code, rows in now.items()}
    return traded([shares], max(_LEAST_SHIFT, 1.5 * np.sqrt(1 / before + 1 / after)))


def revived(groups: Sequence[Group], dead: Collection[str]) -> bool:
    """Whether some group has fewer dead than before, and more who are known to be otherwise."""
    for then, now in groups:
        change = Counter[bool]()
        for code in filter(None, {*then, *now}):
            change[code in dead] += int(now.get(code, 0) - then.get(code, 0))
        if change[True] < 0 < change[False]:
            return True
    return False


def of_each(ids: Sequence[str], texts: Sequence[str]) -> Cells:
    held = defaultdict(set)
    for id, text in zip(ids, texts, strict=True):
        held[id].add(text)
    return {id: text for id, texts in held.items() if id and len(texts) == 1 for text in texts if text}
