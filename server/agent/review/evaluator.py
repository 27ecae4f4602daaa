"""Asking a model about a batch, and telling what of its replies can be believed."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import BaseModel

from harmolog.server.agent.opinions import Opinion
from harmolog.server.agent.review.items import Item, prompt_for, with_checks
from harmolog.server.door.work import Work
from harmolog.server.llm.client import Budget, ModelFailed, ModelSettings, call_model
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.kinds.column import ColumnDecision
from harmolog.server.sources.spelling import meant


class _Entry(BaseModel):
    item: int
    target: str | None
    sure: bool = False
    reason: str | None = None


class _Entries(BaseModel):
    answers: list[_Entry]


class _Word(NamedTuple):
    target: str | None
    sure: bool
    reason: str
    result: str


@dataclass(frozen=True)
class Evaluator:
    work: Work
    model: ModelSettings
    budget: Budget

    def opinions(self, items: Sequence[Item]) -> list[Opinion]:
        """Where the model differs from the run. Raises ModelFailed if it fails, or cannot be believed."""
        asked = {item.decision.id: (item.decision, item) for item in items if item.decision}
        first = self._look(items, second=False)
        _require_mostly_agreed([asked[id][0] for id, word in first.items() if word.sure], first)
        news = {id: word for id, word in first.items() if _is_news(asked[id][0], word)}
        again = [asked[id][1] for id, word in news.items() if word.sure and word.target]
        second = self._look(again, second=True) if again else {}
        chosen = Counter((asked[id][0].dataset, word.target) for id, word in news.items())
        return [
            _opinion(*asked[id], word, second.get(id), contested=chosen[asked[id][0].dataset, word.target] > 1)
            for id, word in news.items()
        ]

    def _look(self, items: Sequence[Item], *, second: bool) -> dict[str, _Word]:
        """By a decision's id. An item that the model skipped, or answered twice, has none."""
        decisions = [item.decision for item in items if item.decision]
        # Seeded by the content, so that the same batch makes the same prompt.
        mixed = with_checks(items, decisions[0].kind, random.Random(f"{second} {[item.subject for item in items]}"))
        purpose = f"{'confirm' if second else 'review'}_{decisions[0].kind}s"
        prompt, used = prompt_for(mixed, backwards=second), [decision.id for decision in decisions]
        reply = call_model(self.work, self.model, purpose, prompt, as_json=True, budget=self.budget, used=used)
        entries = reply.parsed(_Entries).answers
        times = Counter(entry.item for entry in entries)
        words = {
            entry.item: _word(entry, mixed[entry.item - 1], reply.result)
            for entry in entries
            if 0 < entry.item <= len(mixed) and times[entry.item] == 1
        }
        _require_checks_passed(mixed, words)
        return {item.decision.id: words[n] for n, item in enumerate(mixed, 1) if item.decision and n in words}


def _word(entry: _Entry, item: Item, result: str) -> _Word:
    typed = (entry.target or "").strip()
    target = next(iter(meant(typed, item.options)), None if typed.lower() in ("", "null") else typed)
    reason = (entry.reason or "").replace("\0", "").strip()
    return _Word(target, entry.sure, reason or "It gave no reason.", result)


def _require_checks_passed(items: Sequence[Item], words: dict[int, _Word]) -> None:
    passed = [n in words and words[n].target == item.right for n, item in enumerate(items, 1) if not item.decision]
    if not all(passed):
        raise ModelFailed(
            "unreliable", f"It missed {passed.count(False)} of {len(passed)} questions with known answers."
        )


def _require_mostly_agreed(decisions: Sequence[RunDecision], words: dict[str, _Word]) -> None:
    """What the rules accept is rarely wrong, so a model that disputes much of it is broken or misled."""
    accepted = [decision for decision in decisions if decision.status == "accepted" and not decision.unreviewed]
    disputed = sum(words[decision.id].target != decision.target for decision in accepted)
    if disputed > max(2, len(accepted) / 2):
        raise ModelFailed(
            "unreliable", f"It disputed {disputed} of {len(accepted)} matches that the rules are sure of."
        )


def _is_news(decision: RunDecision, word: _Word) -> bool:
    if decision.status == "open":
        return bool(word.target) or word.sure
    return word.target != decision.target and word.sure


def _opinion(decision: RunDecision, item: Item, first: _Word, second: _Word | None, *, contested: bool) -> Opinion:
    doubts = {
        "It was not sure.": not first.sure,
        "Asked again, it did not say the same.": first.target and not (second and second[:2] == first[:2]),
        "The matcher did not offer that.": first.target and first.target not in item.options,
        "It chose that for another column too.": first.target and contested and isinstance(decision, ColumnDecision),
    }
    doubt = next((doubt for doubt, holds in doubts.items() if holds), "")
    evidence = [word.result for word in (first, second) if word]
    return Opinion(decision, first.target, first.reason, evidence, doubt)
