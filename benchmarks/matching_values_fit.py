"""Fits the weights that turn evidence on values into chances. Run as a command, it rewrites value_weights.json."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from benchmarks.logit import fit_logit
from benchmarks.matching_value_sets import Column, read_sets
from harmolog.primitives.matching.embedding import Embedder, load_embedder
from harmolog.primitives.matching.values.accept import Judge
from harmolog.primitives.matching.values.match import shortlists
from harmolog.primitives.matching.values.score import WEIGHTS_FILE, Weights
from harmolog.primitives.matching.values.shortlist import LENGTH, Shortlist

# Two sets have few open values, so each weight is drawn towards a round first guess.
PRIOR = {
    **{"words": 4, "covered": 2, "bm25": 1, "letters": 3, "initials": 5, "meaning": 7, "general": 0.5},
    **{"opposed": -3, "other_number": -2, "taken": -1.5, "usage": 6, "rule": 8, "unworded": 0, "bias": -3},
}
PULL = {kind: 0.02 if kind in ("bias", "unworded") else 4 for kind in PRIOR}
# No set has synonyms or earlier answers to fit these on. A synonym counts a little less than a value's own wording.
GIVEN = {"synonym": -1, "hint": 8}
# The sets' lists nearly always hold the right value, and a user's need not. So each value is also shown without it.
ABSENT = 0.1
MOST_VALUES = 200
"""A larger set counts for no more than this many."""


class Example(NamedTuple):
    shortlist: Shortlist
    right: list[str]


def gather(columns: Sequence[Column], embedder: Embedder | None) -> list[Example]:
    """The open values. One that many studies repeat counts once."""
    found = {
        (column.attribute.name, each.doubt.text): Example(each, column.labels[each.doubt.text])
        for column in columns
        for each in shortlists(Judge(column.profile, column.attribute, column.counts, column.context), (), embedder)
    }
    return list(found.values())


def fit(sets: Collection[Sequence[Example]], without: Collection[str] = ()) -> Weights:
    kinds = [kind for kind in PRIOR if kind not in without]
    items = [item for examples in sets for each in examples for item in _items(each, kinds, len(examples))]
    prior, pull = (np.array([table[kind] for kind in kinds], dtype=float) for table in (PRIOR, PULL))
    fitted = fit_logit(*map(np.array, zip(*items, strict=True)), prior, pull)
    return dict(zip(kinds, fitted.round(2).tolist(), strict=True)) | GIVEN


def _items(example: Example, kinds: Sequence[str], among: int) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
    names, evidence = example.shortlist.names, example.shortlist.evidence
    listed = np.column_stack([evidence.get(kind, np.full(len(names), kind == "bias")) for kind in kinds])
    right = np.array([name.value in example.right for name in names], dtype=bool)
    for shown, share in ((np.ones_like(right), 1 - ABSENT), (~right, ABSENT)):
        # A place that is not filled has a bias that rules it out, and the last place is "none of them".
        features, marks = np.zeros((LENGTH + 1, len(kinds))), np.zeros(LENGTH + 1)
        features[:-1, kinds.index("rule")] = -20
        features[: shown.sum()], marks[: shown.sum()], marks[-1] = listed[shown], right[shown], not right[shown].any()
        yield features, marks, share * min(1, MOST_VALUES / among)


def fit_both(sets: Mapping[str, Sequence[Example]]) -> dict[str, Weights]:
    return {"mix": fit(sets.values()), "lexical": fit(sets.values(), without=["meaning"])}


def main() -> None:
    if (embedder := load_embedder()) is None:
        raise SystemExit("Fitting needs the embedding model.")
    fitted = fit_both({name: gather(columns, embedder) for name, columns in read_sets().items()})
    WEIGHTS_FILE.write_text(json.dumps(fitted, indent=2) + "\n", encoding="utf-8")
    print(json.dumps(fitted))


if __name__ == "__main__":
    main()
