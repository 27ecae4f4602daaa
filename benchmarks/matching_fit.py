"""Fits the column matcher's weights and limits. Run as a command, it rewrites the matcher's models.json."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.matching_cohorts import Cohort, hints_from, read_cohorts
from harmolog.primitives.matching import data
from harmolog.primitives.matching.columns.index import Evidence, HintIndex
from harmolog.primitives.matching.columns.retrieve import Targets
from harmolog.primitives.matching.columns.score import MODELS, Limits, Model
from harmolog.primitives.matching.embedding import load_embedder
from harmolog.primitives.standards.gdc import gdc
from harmolog.primitives.tables.profile import ColumnProfile

# A hundred labels cannot teach the weight of rare evidence, so each weight is drawn towards a round first guess.
PRIOR = {
    **{
        "words": 2,
        "explained": 2,
        "letters": 2,
        "meaning": 2,
        "same": 2,
        "known": 2,
        "identical": 2,
        "common": 1,
    },
    **{"computed": -2, "deprecated": -1},
    **{"fit": 2, "rare_fit": 2, "misfit": -1, "clash": -2, "identifier": 2},
}
PULL = 1.0
# The labels are incomplete, so a column without one is weaker proof that nothing fits.
UNLABELLED_WEIGHT = 0.5
SHORTLIST = 80
PRECISION = 0.95
# A question is worth asking at one chance in five: a column lost in silence costs more than a needless question.
FLOOR = 0.2


@dataclass(frozen=True)
class Example:
    cohort: str
    column: ColumnProfile
    evidence: Evidence
    unlisted: Evidence
    """The evidence without the list of attributes' other names."""
    right: np.ndarray | None
    """Which attributes are right; all false for "none", and None where the labels cannot be trusted."""


def gather(cohorts: Sequence[Cohort], targets: Targets) -> list[Example]:
    names = [attribute.name for attribute in targets.attributes]
    bare = Targets(targets.attributes, targets.embedder, [each[:1] for each in targets.names])
    examples = []
    for cohort in cohorts:
        both = zip(cohort.columns, targets.evidence(cohort.columns), bare.evidence(cohort.columns), strict=True)
        for column, evidence, unlisted in both:
            labelled = column.name in cohort.labels
            trusted = column.name in cohort.sound_labels if labelled else not evidence["known"].any()
            right = np.isin(names, cohort.labels.get(column.name, [])) if trusted else None
            examples.append(Example(cohort.name, column, evidence, unlisted, right))
    return examples


def fit(examples: Sequence[Example], cohorts: Sequence[Cohort], without: Collection[str] = ()) -> Model:
    """The model that these cohorts alone support."""
    names = {cohort.name for cohort in cohorts}
    used = [example for example in examples if example.cohort in names and example.right is not None]
    prior = {kind: weight for kind, weight in PRIOR.items() if kind in used[0].evidence and kind not in without}
    *weights, bias = _maximise(*_arrays(used, prior), np.array([*prior.values(), -8.0])).round(2).tolist()
    model = Model(
        weights=dict(zip(prior, weights, strict=True)), bias=bias, limits=Limits(threshold=1, margin=1, floor=0)
    )
    labelled = [example for example in used if example.right.any()]
    limits = _limits(model, labelled)
    hint = _hint_weight(model, labelled, cohorts)
    return Model(weights=model.weights | {"hint": hint}, bias=bias, limits=limits)


def _arrays(examples: Sequence[Example], prior: dict[str, float]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each example, its likeliest attributes and then "none", whose evidence is all zero."""
    features = np.zeros((len(examples), SHORTLIST + 1, len(prior) + 1))
    right = np.zeros(features.shape[:2])
    for row, example in enumerate(examples):
        evidence = np.column_stack([example.evidence[kind] for kind in prior]).astype(float)
        kept = np.argsort(-(evidence @ list(prior.values()) + 100 * example.right))[:SHORTLIST]
        features[row, :-1] = np.column_stack([evidence[kept], np.ones(SHORTLIST)])
        right[row] = [*example.right[kept], not example.right.any()]
    return features, right, np.where(right[:, -1], UNLABELLED_WEIGHT, 1.0)


def _maximise(features: np.ndarray, right: np.ndarray, importance: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Newton's method on the log-probability of the right attributes. The last weight, the bias, is nearly free."""
    pull = np.append(np.full(len(prior) - 1, PULL), 0.01)
    flat, weights = features.reshape(-1, len(prior)), prior.astype(float)
    for _ in range(100):
        odds = np.exp(features @ weights)
        chances = odds / odds.sum(axis=1, keepdims=True)
        among_right = odds * right / (odds * right).sum(axis=1, keepdims=True)
        gradient = ((among_right - chances) * importance[:, None]).ravel() @ flat - pull * (weights - prior)
        means = np.einsum("ea,eak->ek", chances, features)
        curvature = (flat.T * (chances * importance[:, None]).ravel()) @ flat - (means.T * importance) @ means
        step = np.linalg.solve(curvature + np.diag(pull), gradient)
        weights += step / max(1.0, np.abs(step).max())
        if np.abs(step).max() < 1e-3:
            break
    return weights


def _limits(model: Model, labelled: Sequence[Example]) -> Limits:
    """The laxest threshold and margin at which scores alone are precise enough."""
    scores = np.array([model.scores(example.evidence) for example in labelled])
    right = np.array([example.right[row.argmax()] for example, row in zip(labelled, scores, strict=True)])
    second, first = np.sort(scores)[:, -2:].T
    for threshold, margin in product(np.arange(0.5, 1, 0.05), (0.3, 0.4, 0.5)):
        clear = (first >= threshold) & (first - second >= margin)
        if right[clear].sum() >= PRECISION * clear.sum():
            break
    return Limits(threshold=round(float(threshold), 2), margin=margin, floor=FLOOR)


def _hint_weight(model: Model, labelled: Sequence[Example], cohorts: Sequence[Cohort]) -> float:
    """The likeliest weight when each cohort has the others' labels as hints.

    Hints must help with headers that the matcher does not know, and not harm those that it does. So each example
    counts twice: with the list of other names, and without.
    """
    attributes = gdc().attributes
    indexes = {each.name: HintIndex(hints_from([c for c in cohorts if c is not each]), attributes) for each in cohorts}
    hints = np.array([indexes[each.cohort].evidence(each.column.name)["hint"] for each in labelled])
    scores = np.array(
        [[model.scores(each.evidence) for each in labelled], [model.scores(each.unlisted) for each in labelled]]
    )
    right = np.array([example.right for example in labelled])

    def likelihood(weight: float) -> float:
        lifted = scores * np.exp(weight * hints)
        return np.log((lifted * right).sum(axis=-1) / (lifted.sum(axis=-1) + 1 - scores.sum(axis=-1))).sum()

    return float(max(np.arange(0, 15, 0.5), key=likelihood))


def main() -> None:
    embedder = load_embedder()
    if embedder is None:
        raise SystemExit("Fitting needs the embedding model.")
    cohorts = read_cohorts()
    examples = gather(cohorts, Targets(gdc().attributes, embedder))
    models = {"mix": fit(examples, cohorts), "lexical": fit(examples, cohorts, without=["meaning"])}
    path = Path(data.__file__).with_name("models.json")
    path.write_bytes(MODELS.dump_json(models, indent=2) + b"\n")
    print(path.read_text())


if __name__ == "__main__":
    main()
