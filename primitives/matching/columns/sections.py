"""Headers that start with the name of a form, as in `baseline/tumor_site` or `Follow-up_cause_of_death`."""

import re
from collections import Counter
from collections.abc import Sequence

from harmolog.primitives.matching.columns.words import vocabulary, wording

_COLUMNS_IN_A_SECTION = 4
_JOINTS = (re.compile(r"[/:]"), re.compile(r"[_. ]"))


def without_sections(headers: Sequence[str]) -> list[str]:
    """Each header without a first part that many share; empty where it has none."""
    splits = [_split(header) for header in headers]
    sizes = Counter(section for section, _ in splits)
    return [rest if sizes[section] >= _COLUMNS_IN_A_SECTION and _is_a_form(section) else "" for section, rest in splits]


def _split(header: str) -> tuple[str, str]:
    for joint in _JOINTS:
        section, *rest = joint.split(header, maxsplit=1)
        if rest:
            return section.casefold(), rest[0]
    return "", ""


def _is_a_form(section: str) -> bool:
    known = vocabulary()
    return (known.computed | known.shifting | known.reversing).isdisjoint(wording(section).words)
