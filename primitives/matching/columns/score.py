"""Step 2: from evidence to one column's best attributes, before the other columns are considered."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from pydantic import BaseModel, ConfigDict, TypeAdapter

from harmolog.primitives.matching.columns.index import Evidence, Floats, HintIndex
from harmolog.primitives.matching.columns.objections import contrast
from harmolog.primitives.matching.columns.pair import Pair
from harmolog.primitives.matching.columns.retrieve import Targets
from harmolog.primitives.matching.context import NO_CONTEXT, TableContext
from harmolog.primitives.matching.results import MAX_CANDIDATES
from harmolog.primitives.tables.profile import ColumnProfile

_HINT_WORTH_TELLING = 0.15
_HINT_THAT_COUNTS = 0.01


class Limits(BaseModel):
    model_config = ConfigDict(frozen=True)

    threshold: float
    """The score that a column needs to be accepted."""
    margin: float
    """How far its best candidate must lead the second."""
    floor: float
    """The score below which a candidate is not worth a question."""


class Model(BaseModel):
    """A multinomial logit over the attributes and "none of them"."""

    model_config = ConfigDict(frozen=True)

    weights: dict[str, float]
    bias: float
    limits: Limits

    def scores(self, evidence: Evidence) -> Floats:
        logits = self.bias + sum(weight * evidence[kind] for kind, weight in self.weights.items() if kind in evidence)
        odds = np.exp(np.asarray(logits))
        return np.asarray(odds / (1 + odds.sum()))


MODELS = TypeAdapter(dict[str, Model])


@cache
def fitted_model(method: str) -> Model:
    """The model that `python -m benchmarks.matching_fit` wrote for `mix` or `lexical`."""
    return MODELS.validate_json(files("harmolog.primitives.matching.data").joinpath("models.json").read_bytes())[method]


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


@dataclass(frozen=True)
class Ranker:
    targets: Targets
    hints: HintIndex
    context: TableContext = NO_CONTEXT

    def by_model(self, column: ColumnProfile, evidence: Evidence, model: Model) -> Ranking:
        hinted = evidence | self.hints.evidence(column.name)
        # Headers that differ in one word, as clinical and pathologic do, are much alike and mean different things.
        for position in map(int, np.flatnonzero(hinted["hint"] > _HINT_THAT_COUNTS)):
            if contrast(
                Pair(column, self.targets.attributes[position], self.targets.names[position], self.context, {})
            ):
                hinted["hint"][position] = 0
        return self._rank(column, hinted, model.scores(hinted), model.scores(evidence))

    def by_scores(self, column: ColumnProfile, evidence: Evidence, scores: Floats) -> Ranking:
        """The scores alone order the attributes. The evidence only gives reasons and objections."""
        return self._rank(column, evidence, scores, scores)

    def _rank(self, column: ColumnProfile, evidence: Evidence, scores: Floats, unhinted: Floats) -> Ranking:
        second, first = np.sort(np.append(unhinted, 0.0))[-2:]
        return [
            Option(
                self._pair(column, evidence, int(position)),
                score=float(scores[position]),
                lead=float(unhinted[position] - (second if unhinted[position] == first else first)),
                unhinted=float(unhinted[position]),
            )
            for position in np.argsort(-scores, kind="stable")[:MAX_CANDIDATES]
        ]

    def _pair(self, column: ColumnProfile, evidence: Evidence, position: int) -> Pair:
        own = {kind: float(values[position]) for kind, values in evidence.items()}
        hinted_by = self.hints.nearest(column.name, position) if own.get("hint", 0) >= _HINT_WORTH_TELLING else ""
        return Pair(
            column, self.targets.attributes[position], self.targets.names[position], self.context, own, hinted_by
        )
