"""One column's best attributes, before the other columns are considered."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harmolog.primitives.matching.columns.evidence import Evidence, Targets
from harmolog.primitives.matching.columns.index import Floats
from harmolog.primitives.matching.columns.model import Limits, Model
from harmolog.primitives.matching.columns.pairs import Pair
from harmolog.primitives.matching.columns.words import wording
from harmolog.primitives.matching.results import MAX_CANDIDATES
from harmolog.primitives.tables.profile import ColumnProfile

_HINT_WORTH_TELLING = 0.5


@dataclass(frozen=True)
class Option:
    pair: Pair
    score: float
    lead: float
    """How far it leads every other attribute when hints are left aside; negative if it does not."""
    unhinted: float

    @property
    def target(self) -> str:
        return self.pair.attribute.name

    def is_clear(self, limits: Limits) -> bool:
        return self.unhinted >= limits.threshold and self.lead >= limits.margin


Ranking = Sequence[Option]


def rank_by_model(column: ColumnProfile, evidence: Evidence, targets: Targets, model: Model) -> Ranking:
    hints = targets.hints.evidence(wording(column.name))
    return rank(column, evidence | hints, targets, model.scores(evidence | hints), model.scores(evidence))


def rank(column: ColumnProfile, evidence: Evidence, targets: Targets, scores: Floats, unhinted: Floats) -> Ranking:
    second, first = np.sort(np.append(unhinted, 0.0))[-2:]
    return [
        Option(
            _pair(column, evidence, targets, int(position)),
            score=float(scores[position]),
            lead=float(unhinted[position] - (second if unhinted[position] == first else first)),
            unhinted=float(unhinted[position]),
        )
        for position in np.argsort(-scores, kind="stable")[:MAX_CANDIDATES]
    ]


def _pair(column: ColumnProfile, evidence: Evidence, targets: Targets, position: int) -> Pair:
    own = {kind: float(values[position]) for kind, values in evidence.items()}
    hinted = own.get("hint", 0) >= _HINT_WORTH_TELLING
    hinted_by = targets.hints.nearest(wording(column.name), position) if hinted else ""
    return Pair(column, targets.attributes[position], targets.names[position], own, hinted_by)
