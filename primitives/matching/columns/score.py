"""Step 2: from the evidence to each column's best attributes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from harmolog.primitives.matching.columns.hints import HintIndex
from harmolog.primitives.matching.columns.model import Limits, Model, Shortlists, weighed
from harmolog.primitives.matching.columns.pair import Evidence, Pair
from harmolog.primitives.matching.columns.retrieve import Targets
from harmolog.primitives.matching.columns.rivalry import Groups
from harmolog.primitives.matching.context import NO_CONTEXT, TableContext
from harmolog.primitives.matching.results import MAX_CANDIDATES
from harmolog.primitives.matching.signals import Floats
from harmolog.primitives.tables.profile import ColumnProfile

_SHORTLIST, _KEPT_FOR_HINTS = 80, 20
_HINT_WORTH_TELLING = 0.15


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

    def by_model(self, columns: Sequence[ColumnProfile], evidence: Iterable[Evidence], model: Model) -> list[Ranking]:
        lists = self.shortlists(columns, evidence, model)
        chances = model.chances(lists.evidence)
        # Memory must not unseat an attribute that is named or nearly sure, so that is lifted as far as any other.
        named = (lists.evidence["same"] > 0) & (chances >= model.limits.threshold)
        hints = lists.evidence["hint"]
        lifts = np.where(named | (chances >= model.limits.sure), hints.max(axis=1, keepdims=True), hints)
        return self._rankings(columns, lists, model.lifted(chances, lifts), chances)

    def by_scores(
        self, columns: Sequence[ColumnProfile], evidence: Iterable[Evidence], scores: Floats
    ) -> list[Ranking]:
        """The scores alone order the attributes. The evidence only gives reasons and objections."""
        lists = Shortlists.of(zip(evidence, _best(scores, MAX_CANDIDATES), strict=True))
        kept = np.take_along_axis(scores, lists.positions, axis=1)
        lists.evidence["outbid"] = np.zeros_like(kept)
        return self._rankings(columns, lists, kept, kept)

    def shortlists(self, columns: Sequence[ColumnProfile], evidence: Iterable[Evidence], model: Model) -> Shortlists:
        lists = Shortlists.of(self._shortlist(*each, model) for each in zip(columns, evidence, strict=True))
        return lists.with_rivalry(self.targets.attributes, model.which)

    def _shortlist(self, column: ColumnProfile, evidence: Evidence, model: Model) -> tuple[Evidence, Groups]:
        # Headers that differ in one word, as clinical and pathologic do, are much alike and mean different things.
        hint = self.hints.closeness(column.name) * ~evidence["contrast"]
        likeliest, rest = np.split(_best(weighed(evidence, model.which)), [_SHORTLIST - _KEPT_FOR_HINTS])
        hinted = rest[_best(hint[rest] * (hint[rest] >= _HINT_WORTH_TELLING), _KEPT_FOR_HINTS)]
        return evidence | {"hint": hint}, np.concatenate([likeliest, hinted])

    def _rankings(
        self, columns: Sequence[ColumnProfile], lists: Shortlists, scores: Floats, unhinted: Floats
    ) -> list[Ranking]:
        second, first = np.sort(np.pad(unhinted, ((0, 0), (0, 1))))[:, -2:, None].transpose(1, 0, 2)
        leads = unhinted - np.where(unhinted == first, second, first)
        return [
            [
                Option(
                    self._pair(column, lists, (row, at)), *(float(each[row, at]) for each in (scores, leads, unhinted))
                )
                for at in _best(scores[row], MAX_CANDIDATES)
            ]
            for row, column in enumerate(columns)
        ]

    def _pair(self, column: ColumnProfile, lists: Shortlists, place: tuple[int, int]) -> Pair:
        position, own = int(lists.positions[place]), {kind: float(each[place]) for kind, each in lists.evidence.items()}
        hinted_by = self.hints.nearest(column.name, position) if own.get("hint", 0) >= _HINT_WORTH_TELLING else ""
        return Pair(
            column, self.targets.attributes[position], self.targets.names[position], self.context, own, hinted_by
        )


def _best(scores: Floats, count: int | None = None) -> Groups:
    return np.argsort(-scores, kind="stable")[..., :count]
