"""Value matching on each labelled set, by weights fitted on the others: `python -m benchmarks.matching_values`."""

import random
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from statistics import mean
from unittest.mock import patch

from benchmarks.matching_value_sets import Column, read_sets
from benchmarks.matching_values_fit import Example, fit, gather
from harmolog.primitives.matching.embedding import load_embedder
from harmolog.primitives.matching.methods import resolve_method
from harmolog.primitives.matching.results import Hint, Match
from harmolog.primitives.matching.values import score
from harmolog.primitives.matching.values.lexicon import lexicon_of
from harmolog.primitives.matching.values.match import match_column_values
from harmolog.primitives.standards.gdc import gdc

Matcher = Callable[[Column], Sequence[Match]]
SIGNALS = ("meaning", "words", "covered", "letters", "initials", "taken", "usage")


@dataclass(frozen=True)
class Outcome:
    match: Match
    labels: list[str]

    @property
    def reciprocal_rank(self) -> float:
        return next((1 / rank for rank, c in enumerate(self.match.candidates, 1) if c.target in self.labels), 0)

    @property
    def right(self) -> bool:
        return self.reciprocal_rank == 1


def harmolog(column: Column, method: str = "mix", hints: Sequence[Hint] = ()) -> Sequence[Match]:
    options = {"method": method, "hints": hints, "context": column.context}
    return match_column_values(column.profile, column.counts, column.attribute, **options).matches


def plain(method: str, column: Column) -> Sequence[Match]:
    """The method's ranking of the bare texts, with no rule."""
    ranks = score.rank_by_method(resolve_method(method), list(column.labels), lexicon_of(column.attribute))
    return [Match(source=text, status="open", candidates=each) for text, each in zip(column.labels, ranks, strict=True)]


def remembering(columns: Sequence[Column], column: Column) -> Sequence[Match]:
    """With the other tables' labels as hints, but for those on the very same text, which memory would answer."""
    others = (each for each in columns if each.cohort != column.cohort and each.attribute == column.attribute)
    pairs = {text: right[0] for each in others for text, right in each.labels.items() if text not in column.labels}
    return harmolog(column, hints=[Hint(source=text, target=target) for text, target in pairs.items()])


def outcomes(columns: Sequence[Column], matcher: Matcher = harmolog) -> list[Outcome]:
    return [Outcome(match, column.labels[match.source]) for column in columns for match in matcher(column)]


def mrr(results: Sequence[Outcome]) -> float:
    return mean(each.reciprocal_rank for each in results if each.labels != [""])


def held_out(
    sets: Mapping[str, Sequence[Column]],
    examples: Mapping[str, Sequence[Example]],
    matcher: Callable[[str], Matcher] = lambda _: harmolog,
    without: Collection[str] = (),
) -> dict[str, list[Outcome]]:
    results = {}
    for name, columns in sets.items():
        fitted = fit([each for other, each in examples.items() if other != name], without)
        with patch.dict(score.weights(), {"mix": fitted, "lexical": fitted}):
            results[name] = outcomes(columns, matcher(name))
    return results


def _row(*cells: object) -> None:
    print("| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |")


def _heading(*cells: str) -> None:
    print()
    _row(*cells)
    print("|---" * len(cells) + "|")


def _ranking(name: str, results: Mapping[str, Sequence[Outcome]]) -> None:
    _row(name, *map(mrr, results.values()), mean(map(mrr, results.values())))


def _taken(results: Sequence[Outcome], taken: Callable[[Match], object]) -> tuple[str, int]:
    chosen = [each for each in results if taken(each.match)]
    return f"{len(chosen)} ({len(chosen) / len(results):.0%})", sum(not each.right for each in chosen)


def _calibration(results: Sequence[Outcome]) -> None:
    _heading("Score of the first candidate", "Values", "Mean score", "Right")
    firsts = [(each.match.candidates[0].score, each.right) for each in results if each.match.candidates]
    for low, high in pairwise((0, 0.25, 0.5, 0.75, 0.9, 0.99, 1.01)):
        if within := [pair for pair in firsts if low <= pair[0] < high]:
            _row(f"from {low}", len(within), *(float(mean(each)) for each in zip(*within, strict=True)))


def _many_values() -> None:
    attribute, chance = gdc().attribute("primary_diagnosis"), random.Random(0)
    values = {f"{chance.choice(attribute.values)} case {number}": [""] for number in range(5000)}
    start = time.process_time()
    harmolog(Column("", "diagnosis", attribute, values))
    print(f"\n5,000 open values against primary_diagnosis: {time.process_time() - start:.1f} CPU seconds")


def report(ablations: bool = False) -> None:
    sets = read_sets()
    examples = {name: gather(columns, load_embedder()) for name, columns in sets.items()}
    ours = held_out(sets, examples)
    _heading("Values, MRR", *sets, "Mean")
    for label, method in (("RapidFuzz", "rapidfuzz"), ("MiniLM", "embedding")):
        _ranking(label, {name: outcomes(columns, partial(plain, method)) for name, columns in sets.items()})
    _ranking("Harmolog", ours)
    _ranking(
        "with other tables' labels as hints", held_out(sets, examples, lambda name: partial(remembering, sets[name]))
    )
    for signal in SIGNALS if ablations else ():
        _ranking(f"without {signal}", held_out(sets, examples, without=[signal]))
    _heading("Set", "Values", "Accepted", "Wrong", "Suggested", "Wrong")
    for name, results in ours.items():
        _row(name, len(results), *_taken(results, lambda m: m.target), *_taken(results, lambda m: m.suggestion))
    _calibration([each for results in ours.values() for each in results])


if __name__ == "__main__":
    report(ablations=True)
    _many_values()
