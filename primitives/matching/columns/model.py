"""From evidence to the probability that a column is each attribute, or none."""

from functools import cache
from importlib.resources import files

import numpy as np
from pydantic import BaseModel, ConfigDict, TypeAdapter

from harmolog.primitives.matching.columns.index import Evidence, Floats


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
    return MODELS.validate_json(files(__package__).joinpath("models.json").read_bytes())[method]
