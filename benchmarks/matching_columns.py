"""How well columns are matched. Each set is scored by a model that was fitted on the others."""

import sys
from collections.abc import Collection, Sequence
from statistics import mean

import numpy as np

from benchmarks.matching_cohorts import Cohort
from benchmarks.matching_fit import KINDS, Example, Lesson, fit, gather_all, lesson
from benchmarks.matching_sets import LabelledSet, read_sets
from harmolog.primitives.matching.columns.accept import settle
from harmolog.primitives.matching.columns.model import Model
from harmolog.primitives.matching.embedding import Embedder, load_embedder
from harmolog.primitives.matching.methods import Embedding, Method, RapidFuzz
from harmolog.primitives.matching.results import MAX_CANDIDATES, Match

Results = list[tuple[Cohort, Match]]

SCORE_BANDS = ((0, 0.2), (0.2, 0.5), (0.5, 0.8), (0.8, 0.95), (0.95, 1.01))


def report(*, ablations: bool = False) -> None:
    sets, embedder = read_sets(), load_embedder()
    examples = gather_all(sets, embedder)
    lessons = [lesson(example) for each in examples.values() for example in each]
    models = _held_out(sets, lessons)
    results = {name: _results(each, models) for name, each in examples.items()}
    _heading("Columns", "RapidFuzz", "MiniLM", "Ours", "With memory", "Accepted", "Wrong", "Silent", "Questions")
    for name, each in examples.items():
        baselines = _plain(each[0].of, RapidFuzz()), _by_meaning(each[0].of, embedder)
        _row(name, *baselines, _mrr(results[name]), _mrr(_results(each, models, hinted=True)), *_counts(results[name]))
    _heading("First candidate right, by score", *(f"{low} to {min(high, 1)}" for low, high in SCORE_BANDS))
    for each in sets:
        _row(each.name, *(_right_in(band, results[each.name]) for band in SCORE_BANDS))
    if ablations:
        _heading("MRR without", *examples)
        for label, kinds in KINDS.items():
            models = _held_out(sets, lessons, kinds)
            _row(label, *(_mrr(_results(each, models)) for each in examples.values()))


def _held_out(
    sets: Sequence[LabelledSet], lessons: Sequence[Lesson], without: Collection[str] = ()
) -> dict[str, Model]:
    return {each.name: fit([other for other in lessons if other.example.of is not each], without) for each in sets}


def _results(examples: Sequence[Example], models: dict[str, Model], *, hinted: bool = False) -> Results:
    results = []
    for example in examples:
        columns, model = example.table.columns, models[example.of.name]
        rankings = example.ranker(hinted=hinted).by_model(columns, example.evidence, model)
        matches = settle(columns, example.targets.attributes, rankings, model.limits, {})
        results += [(example.table, match) for match in matches]
    return results


def _by_meaning(labelled: LabelledSet, embedder: Embedder | None) -> str:
    return _plain(labelled, Embedding(embedder), described=True) if embedder else "no model here"


def _plain(labelled: LabelledSet, method: Method, *, described: bool = False) -> str:
    def text(name: str, description: str) -> str:
        return f"{name.replace('_', ' ')} {description * described}".strip()

    attributes, ranks = labelled.standard.attributes, []
    targets = [text(each.name, each.description) for each in attributes]
    for table in labelled.tables:
        columns = [column for column in table.columns if table.labels.get(column.name)]
        scores = method.score([text(each.name, each.description) for each in columns], targets)
        for column, best in zip(columns, np.argsort(-scores, kind="stable")[:, :MAX_CANDIDATES], strict=True):
            ranks.append(_reciprocal([attributes[at].name for at in best], table.labels[column.name]))
    return f"{mean(ranks):.3f}"


def _reciprocal(targets: Sequence[str], right: Collection[str]) -> float:
    return next((1 / rank for rank, target in enumerate(targets, 1) if target in right), 0)


def _mrr(results: Results) -> str:
    labelled = ((match, right) for table, match in results if (right := table.labels.get(match.source)))
    return f"{mean(_reciprocal([each.target for each in match.candidates], right) for match, right in labelled):.3f}"


def _judged(results: Results) -> list[tuple[Match, bool]]:
    """Each match whose label is sound, and whether its first candidate is right."""
    labelled = ((match, table.sound_labels.get(match.source)) for table, match in results)
    return [(match, match.candidates[0].target in right) for match, right in labelled if right is not None]


def _counts(results: Results) -> list[str]:
    judged = _judged(results)
    accepted = [right for match, right in judged if match.status == "accepted"]
    silent = [match.status == "unmatched" for match, right in judged if right]
    return [
        f"{len(accepted)} of {sum(bool(table.sound_labels.get(match.source)) for table, match in results)}",
        str(accepted.count(False)),
        f"{sum(silent)} of {len(silent)}",
        f"{sum(match.status == 'open' for _, match in results)} of {len(results)}",
    ]


def _right_in(band: tuple[float, float], results: Results) -> str:
    found = [right for match, right in _judged(results) if band[0] <= match.candidates[0].score < band[1]]
    return f"{sum(found)} of {len(found)}"


def _heading(*titles: str) -> None:
    print()
    _row(*titles)
    print("|---" * len(titles) + "|")


def _row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    report(ablations="--ablations" in sys.argv)
