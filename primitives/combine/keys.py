"""Proposing keys for two tables that look like two parts of one cohort. A person confirms them."""

from dataclasses import dataclass

import pyarrow as pa

from harmolog.primitives.combine.join import number_keys
from harmolog.primitives.spec.steps import Cardinality


@dataclass(frozen=True)
class KeyProposal:
    left: str
    right: str
    cardinality: Cardinality
    matched: int
    """How many keys both tables have."""
    reason: str


def propose_keys(left: pa.Table, right: pa.Table) -> list[KeyProposal]:
    """Columns of one name that tell one side's rows apart and mostly agree, best first."""
    names = {name.strip().casefold(): name for name in right.column_names}
    pairs = [(name, names[key]) for name in left.column_names if (key := name.strip().casefold()) in names]
    # Tables that share most of their columns are cohorts to stack, whatever their identifiers.
    if len(pairs) > max(1, min(left.num_columns, right.num_columns) / 2):
        return []
    proposals = filter(None, (_proposal(left, right, *pair) for pair in pairs))
    return sorted(proposals, key=lambda proposal: -proposal.matched)


def _proposal(left: pa.Table, right: pa.Table, a: str, b: str) -> KeyProposal | None:
    x, y = (keys.sizes for keys in number_keys([left[a]], [right[b]]))
    matched, fewest = int(((x > 0) & (y > 0)).sum()), int(min((x > 0).sum(), (y > 0).sum()))
    if matched < max(2, 0.8 * fewest) or min(x.max(), y.max()) > 1:
        return None
    cardinality: Cardinality = "many-to-one" if x.max() > 1 else "one-to-many" if y.max() > 1 else "one-to-one"
    return KeyProposal(a, b, cardinality, matched, f"{matched:,} of {fewest:,} values are in both tables")
