"""Evidence from the table's other columns: they compete for attributes, and tend to feed the same nodes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from harmolog.primitives.matching.columns.pair import Evidence
from harmolog.primitives.matching.signals import Floats
from harmolog.primitives.standards.standard import Attribute

Groups = NDArray[np.int_]

_DECISIVE_LEAD = 4


def among_columns(attributes: Sequence[Attribute], positions: Groups, logits: Floats, chances: Floats) -> Evidence:
    """Each array has a row for each column, and in it a place for each of that column's candidates."""
    namesakes = numbered([attribute.bare_name for attribute in attributes])[positions]
    nodes = numbered([attribute.node or "" for attribute in attributes])[positions]
    own = _in_row(namesakes)
    lead = _greatest(namesakes, logits) - _greatest(own, logits)
    return {
        "crowded": np.log1p(_of_others(positions, chances)),
        "outbid": _greatest(namesakes, _total(own, chances)) * np.minimum(lead / _DECISIVE_LEAD, 1),
        "node_fed": np.minimum(_of_others(nodes, chances), 1),
    }


def numbered(names: Sequence[str]) -> Groups:
    return np.unique(names, return_inverse=True)[1]


def _in_row(groups: Groups) -> Groups:
    keys = groups + (groups.max() + 1) * np.arange(len(groups))[:, None]
    return np.unique(keys.ravel(), return_inverse=True)[1].reshape(groups.shape)


def _total(groups: Groups, numbers: Floats) -> Floats:
    return np.asarray(np.bincount(groups.ravel(), numbers.ravel())[groups])


def _of_others(groups: Groups, chances: Floats) -> Floats:
    return np.maximum(_total(groups, chances) - _total(_in_row(groups), chances), 0)


def _greatest(groups: Groups, numbers: Floats) -> Floats:
    greatest = np.full(groups.max() + 1, -np.inf)
    np.maximum.at(greatest, groups, numbers)
    return greatest[groups]
