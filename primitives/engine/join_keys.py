"""Proposing keys for two tables that look like two parts of one cohort. A person confirms them."""

from dataclasses import dataclass
from itertools import product

import pyarrow as pa

from harmolog.primitives.engine.steps.join import Cardinality
from harmolog.primitives.tables.counts import counts_of, shared
from harmolog.primitives.tables.headers import plain_name
from harmolog.primitives.tables.profile import ColumnProfile, profile_table
from harmolog.primitives.tables.table import Table

_LEAST_SHARE = 0.8


@dataclass(frozen=True)
class KeyProposal:
    left: str
    right: str
    cardinality: Cardinality
    matched: int
    """How many keys both tables have."""
    reason: str


def propose_keys(left: pa.Table, right: pa.Table) -> list[KeyProposal]:
    """Pairs of columns that tell one side's rows apart and mostly agree, best first."""
    names = set(map(plain_name, right.column_names))
    common = sum(plain_name(name) in names for name in left.column_names)
    # Tables that share most of their columns are cohorts to stack, whatever their identifiers.
    if common > max(1, min(left.num_columns, right.num_columns) / 2):
        return []
    proposals = filter(None, (_proposal(left, right, a, b) for a, b in _candidates(left, right)))
    return sorted(proposals, key=lambda proposal: -proposal.matched)


def _candidates(left: pa.Table, right: pa.Table) -> list[tuple[ColumnProfile, ColumnProfile]]:
    """Identifiers first, and among them those of one name."""
    profiles = [profile_table(Table(cells)) for cells in (left, right)]
    pairs = [(a, b) for a, b in product(*profiles) if (_is_unique(a) or _is_unique(b)) and _may_pair(a, b)]
    return sorted(pairs, key=lambda pair: (-sum(p.kind == "identifier" for p in pair), not _one_name(*pair)))


def _one_name(a: ColumnProfile, b: ColumnProfile) -> bool:
    return plain_name(a.name) == plain_name(b.name)


def _is_unique(profile: ColumnProfile) -> bool:
    return profile.distinct == profile.rows - profile.empty


def _may_pair(a: ColumnProfile, b: ColumnProfile) -> bool:
    if "identifier" not in (a.kind, b.kind):
        return _one_name(a, b)
    if _one_name(a, b):
        return True
    if not all(value.isdigit() for value in a.counts) or not all(value.isdigit() for value in b.counts):
        return {a.kind, b.kind} <= {"identifier", "text"}
    # Small whole numbers agree by chance: ages lie among row numbers, and many cohorts count their patients from 1.
    if a.distinct == b.distinct:
        return a.kind == b.kind or (_is_unique(a) and _is_unique(b))
    return a.kind == b.kind and not all(_counts_rows(profile) for profile in (a, b))


def _counts_rows(profile: ColumnProfile) -> bool:
    return _is_unique(profile) and "1" in profile.counts


def _proposal(left: pa.Table, right: pa.Table, a: ColumnProfile, b: ColumnProfile) -> KeyProposal | None:
    matched, fewest = shared(counts_of(left, a.name), counts_of(right, b.name)), min(a.distinct, b.distinct)
    if matched < max(2, _LEAST_SHARE * fewest):
        return None
    cardinality: Cardinality = "many-to-one" if not _is_unique(a) else "one-to-one" if _is_unique(b) else "one-to-many"
    return KeyProposal(a.name, b.name, cardinality, matched, f"{matched:,} of {fewest:,} values are in both tables")
