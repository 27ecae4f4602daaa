"""Fits the column matcher's model. Run as a command, it rewrites the matcher's models.json."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.logit import fit_logit
from benchmarks.matching_cohorts import Cohort, hints_from
from benchmarks.matching_sets import LabelledSet, read_sets
from harmolog.primitives.matching import data
from harmolog.primitives.matching.columns.hints import HintIndex
from harmolog.primitives.matching.columns.model import (
    MODELS,
    Limits,
    Model,
    Shortlists,
    expected,
    remembered,
    shares,
    weighed,
)
from harmolog.primitives.matching.columns.pair import Evidence
from harmolog.primitives.matching.columns.retrieve import Targets
from harmolog.primitives.matching.columns.score import Ranker
from harmolog.primitives.matching.context import table_context
from harmolog.primitives.matching.embedding import Embedder, load_embedder
from harmolog.primitives.matching.language.names import Names, names_of
from harmolog.primitives.standards.gdc import gdc

# Few labels bear on each kind of evidence, so each weight is drawn towards a round first guess.
KINDS = {
    "words": {
        "words": 2,
        "known": 2,
        "header_known": 2,
        "same": 1,
        "identical": 1,
        "path": 8,
        "contrast": -2,
        "shifted": -2,
    },
    "BM25": {"bm25": 1, "in_values": 3},
    "letter trigrams": {"letters": 3},
    "abbreviations": {"shortened": 2, "best_shortened": 2, "item": 3},
    "embeddings": {"header_meaning": 2, "text": 2, "words_meant": 2, "values_meant": 4},
    "the cells": {"some_fit": 5, "rare_fit": 5, "misfit": -2, "alien": -4, "untyped": -2, "clash": -4, "identifier": 4},
    "the table's context": {"node_named": 4, "node_of_name": 2, "node_of_columns": 2, "special": -3, "organ": 1},
    "the other columns": {"crowded": -2, "outbid": -2, "node_fed": 1},
    "the rest": {"unit": 4, "computed": -2, "deprecated": -3, "common": 1},
}
OF_NODES = ("node_named", "node_of_name", "node_of_columns")
GUESS = Model(
    which={kind: weight for group in KINDS.values() for kind, weight in group.items()},
    whether={
        "bias": -4,
        "unchecked": 2,
        "first": 1,
        "explained": 2,
        "special": -1,
        "alien": -1,
        "words": 2,
        "words_meant": 1,
        "shortened": 1,
        "known": 2,
        "same": 2,
    }
    | {
        "rare_fit": 2,
        "misfit": -1,
        "clash": -1,
        "computed": -3,
        "deprecated": -2,
        "outbid": -2,
        "common": 1,
        "path": 4,
    },
    memory={"alike": 3, "nearly_same": 3},
    limits=Limits(sure=0.9, threshold=0.6, margin=0.3, floor=0.5, unchecked_floor=0.1),
)
PULL = 3.0
# A large set counts for no more than this many columns.
SET_WEIGHT = 200
# CPTAC's labels are incomplete, so there a column without one is weaker proof that nothing fits.
UNLABELLED_WEIGHT = 0.5


@dataclass(frozen=True)
class Example:
    """One table with its evidence, gathered once."""

    of: LabelledSet
    table: Cohort
    targets: Targets
    evidence: list[Evidence]

    def ranker(self, *, hinted: bool) -> Ranker:
        """Hints are the labels of the set's other tables."""
        hints = hints_from([each for each in self.of.tables if hinted and each is not self.table])
        context = table_context(self.table.name, self.table.columns)
        return Ranker(self.targets, HintIndex(hints, self.targets.attributes), context)


def gather(labelled: LabelledSet, embedder: Embedder | None, names: Sequence[Names] = ()) -> list[Example]:
    targets, examples = Targets(labelled.standard.attributes, embedder, names), []
    for table in labelled.tables:
        found = targets.evidence(table.columns, table_context(table.name, table.columns))
        examples.append(Example(labelled, table, targets, list(found)))
    return examples


def unlisted(labelled: LabelledSet) -> list[Names]:
    """The attributes' names without those of names.toml."""
    return [tuple(name for name in names if not name.listed) for names in names_of(labelled.standard.attributes)]


@dataclass(frozen=True)
class Lesson:
    """What one table teaches: its shortlists, which of their places are right, and how much each column counts."""

    example: Example
    lists: Shortlists
    right: np.ndarray
    importance: np.ndarray


def lesson(example: Example) -> Lesson:
    table, names = example.table, np.array([attribute.name for attribute in example.targets.attributes])
    lists = example.ranker(hinted=True).shortlists(table.columns, example.evidence, GUESS)
    rights = [table.labels.get(column.name, []) for column in table.columns]
    right = np.array([np.isin(names[kept], each) for kept, each in zip(lists.positions, rights, strict=True)])
    doubted = lists.evidence["known"].any(axis=1) | example.of.complete
    importance = [
        column.name in table.sound_labels if column.name in table.labels else UNLABELLED_WEIGHT * (not doubt)
        for column, doubt in zip(table.columns, doubted, strict=True)
    ]
    size = sum(len(each.labels) for each in example.of.tables)
    return Lesson(example, lists, right, np.array(importance) * min(1, SET_WEIGHT / size))


def fit(lessons: Sequence[Lesson], without: Collection[str] = ()) -> Model:
    right, importance = (
        np.concatenate([getattr(each, field) for each in lessons]) for field in ("right", "importance")
    )
    matched, which = right.any(axis=1), {kind: w for kind, w in GUESS.which.items() if kind not in without}
    # The other columns' chances are evidence, and depend on the weights in turn.
    for _ in range(2):
        evidence = _pooled(lessons, which)
        which = _weights(evidence, right, importance * matched, GUESS.which, without)
    means = expected(evidence, shares(weighed(evidence, which)))
    either = {kind: np.column_stack([values, 0 * values]) for kind, values in means.items()}
    whether = _weights(either, np.column_stack([matched, ~matched]), importance, GUESS.whether, without)
    model = GUESS.model_copy(update={"which": which, "whether": whether})
    return model.model_copy(update={"memory": _memory(model.chances(evidence), evidence["hint"], right, importance)})


def _pooled(lessons: Sequence[Lesson], which: Mapping[str, float]) -> Evidence:
    alone = {kind: weight for kind, weight in which.items() if kind not in KINDS["the other columns"]}
    tables = [each.lists.with_rivalry(each.example.targets.attributes, alone).evidence for each in lessons]
    return {kind: np.concatenate([table[kind] for table in tables]) for kind in tables[0]}


def _weights(
    evidence: Evidence, right: np.ndarray, importance: np.ndarray, guess: Mapping[str, float], without: Collection[str]
) -> dict[str, float]:
    kinds, used = [kind for kind in guess if kind in evidence and kind not in without], importance > 0
    features = np.stack([evidence[kind][used] for kind in kinds], axis=-1, dtype=float)
    weights = fit_logit(features, right[used], importance[used], np.array([guess[kind] for kind in kinds]), PULL)
    return dict(zip(kinds, weights.round(2).tolist(), strict=True))


def _memory(chances: np.ndarray, hints: np.ndarray, right: np.ndarray, importance: np.ndarray) -> dict[str, float]:
    """The chances without memory keep their weight of 1, and the last place stands for no attribute."""
    lifts = remembered(np.pad(hints, ((0, 0), (0, 1))))
    cold = np.log(np.column_stack([chances, 1 - chances.sum(axis=1)]) + 1e-12)
    features, prior = np.stack([cold, *lifts.values()], axis=-1), np.array([1, *GUESS.memory.values()])
    right = np.column_stack([right, ~right.any(axis=1)])
    weights = fit_logit(features, right, importance, prior, np.array([1e9, 1, 1]))
    return dict(zip(lifts, weights[1:].round(2).tolist(), strict=True))


def gather_all(sets: Sequence[LabelledSet], embedder: Embedder | None) -> dict[str, list[Example]]:
    """Most attributes of most standards are on no list of names, so the sets of GDC also count without it."""
    examples = {each.name: gather(each, embedder) for each in sets}
    of_gdc = (each for each in sets if each.standard is gdc())
    return examples | {
        f"{each.name} without the list of names": gather(each, embedder, unlisted(each)) for each in of_gdc
    }


def main() -> None:
    if (embedder := load_embedder()) is None:
        raise SystemExit("Fitting needs the embedding model.")
    lessons = [lesson(example) for each in gather_all(read_sets(), embedder).values() for example in each]
    models = {"mix": fit(lessons), "lexical": fit(lessons, [*KINDS["embeddings"], *OF_NODES])}
    path = Path(data.__file__).with_name("models.json")
    path.write_bytes(MODELS.dump_json(models, indent=2) + b"\n")
    print(path.read_text())


if __name__ == "__main__":
    main()
