"""The fitted model, which turns evidence into the chance that a column is each attribute, or none."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, TypeAdapter

from harmolog.primitives.matching.columns.pair import Evidence
from harmolog.primitives.matching.columns.rivalry import Groups, among_columns
from harmolog.primitives.matching.signals import Floats
from harmolog.primitives.standards.standard import Attribute

Weights = Mapping[str, float]


@dataclass(frozen=True)
class Shortlists:
    """A table's likeliest candidates: each array has a row for each column, and in it a place for each candidate."""

    positions: Groups
    evidence: Evidence

    @classmethod
    def of(cls, columns: Iterable[tuple[Evidence, Groups]]) -> Self:
        """From each column's evidence on all attributes, and the positions to keep."""
        positions, rows = [], []
        for found, kept in columns:
            positions.append(kept)
            rows.append(np.array([values[kept] for values in found.values()], np.float32))
        return cls(np.array(positions), dict(zip(found, np.stack(rows, axis=1), strict=True)))

    def with_rivalry(self, attributes: Sequence[Attribute], weights: Weights) -> Self:
        logits = weighed(self.evidence, weights)
        found = among_columns(attributes, self.positions, logits, shares(logits))
        return type(self)(self.positions, self.evidence | found)


class Limits(BaseModel):
    model_config = ConfigDict(frozen=True)

    sure: float
    """The score that a column needs to be accepted, if its header is not one of the attribute's names."""
    threshold: float
    """The score that it needs if it is."""
    margin: float
    """How far its best candidate must lead the second."""
    floor: float
    """The chance that one of its candidates is right, below which a column is not worth a question."""
    unchecked_floor: float
    """The same under a large standard without types, where the cells can rule nothing out."""
    additive: bool = True
    """Whether the scores are chances, and so add up."""


class Model(BaseModel):
    """Two logits: which attribute a column is if it is any, and whether it is any."""

    model_config = ConfigDict(frozen=True)

    which: dict[str, float]
    whether: dict[str, float]
    memory: dict[str, float]
    limits: Limits

    def chances(self, evidence: Evidence) -> Floats:
        which = shares(weighed(evidence, self.which))
        return np.asarray(which / (1 + np.exp(-weighed(expected(evidence, which), self.whether)))[:, None])

    def lifted(self, chances: Floats, closeness: Floats) -> Floats:
        odds = chances * np.exp(weighed(remembered(closeness), self.memory))
        return np.asarray(odds / (odds.sum(axis=1) + 1 - chances.sum(axis=1))[:, None])


def weighed(evidence: Evidence, weights: Weights) -> Floats:
    return np.asarray(sum(weight * evidence[kind] for kind, weight in weights.items() if kind in evidence), float)


def shares(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def expected(evidence: Evidence, which: Floats) -> Evidence:
    """For each column, the evidence on the attribute that it is if it is any."""
    means = {kind: (values * which).sum(axis=1) for kind, values in evidence.items()}
    return means | {"bias": np.ones(len(which)), "first": which.max(axis=1)}


def remembered(closeness: Floats) -> Evidence:
    return {"alike": closeness, "nearly_same": closeness**4}


MODELS = TypeAdapter(dict[str, Model])


@cache
def fitted_model(method: str) -> Model:
    """The model that `python -m benchmarks.matching_fit` wrote for `mix` or `lexical`."""
    return MODELS.validate_json(files("harmolog.primitives.matching.data").joinpath("models.json").read_bytes())[method]
