"""Step 3: the chance that each candidate is right, by a multinomial logit that also has "none of them"."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from harmolog.primitives.matching import data
from harmolog.primitives.matching.methods import Method, checked_scores
from harmolog.primitives.matching.results import MAX_CANDIDATES, Candidate
from harmolog.primitives.matching.signals import Floats
from harmolog.primitives.matching.values.lexicon import Lexicon
from harmolog.primitives.matching.values.names import spelled
from harmolog.primitives.matching.values.shortlist import Shortlist

Weights = Mapping[str, float]
WEIGHTS_FILE = Path(data.__file__).with_name("value_weights.json")

_BATCH = 500
_MOST = 0.98
"""What an open value's candidate can score: something kept it from being accepted."""


@cache
def weights() -> dict[str, Weights]:
    """For a value that was embedded (`mix`), and for one that was not (`lexical`)."""
    return dict(json.loads(WEIGHTS_FILE.read_text(encoding="utf-8")))


def chances(shortlist: Shortlist, weighed: Weights) -> Floats:
    logits = np.full(len(shortlist.names), weighed["bias"])
    odds = np.exp(sum((weighed.get(kind, 0) * numbers for kind, numbers in shortlist.evidence.items()), logits))
    return np.asarray(odds / (1 + odds.sum()))


def ranked(shortlist: Shortlist) -> list[Candidate]:
    scores = chances(shortlist, weights()["mix" if "meaning" in shortlist.evidence else "lexical"])
    return [
        Candidate(target=shortlist.names[at].value, score=min(score, _MOST), reason=_reason(shortlist, at))
        for at, score in _top(scores)
    ]


def _reason(shortlist: Shortlist, at: int) -> str:
    name, said = shortlist.names[at], {kind: numbers[at] for kind, numbers in shortlist.evidence.items()}
    if said["hint"]:
        # The reason does not quote the hint, which is another dataset's cell and may have to be erased with it.
        return "a person chose it for a similar value"
    if said["rule"]:
        return next(each.reason for each in shortlist.doubt.ruled if each.target == name.value)
    shared = " ".join(word for word in spelled(shortlist.doubt.wording or "") if word in spelled(name.text))
    likeness = f"some likeness in spelling{' or meaning' * ('meaning' in said)}"
    reasons = {
        f"shares '{shared}'" if shared else "may be spelled out so" if said["initials"] > 0.4 else likeness: True,
        f"{name.vocabulary} also calls it '{name.text}'": name.vocabulary,
        "one word says otherwise": said["opposed"] or said["other_number"],
        "another value of the column fits it too": said.get("taken", 0) > 0.7,
    }
    return "; ".join(reason for reason, holds in reasons.items() if holds)


def rank_by_method(method: Method, texts: Sequence[str], lexicon: Lexicon) -> Iterator[list[Candidate]]:
    targets, reason = [lexicon.wording(value) for value in lexicon.values], f"scored by {method.name}"
    for start in range(0, len(texts), _BATCH):
        for scores in checked_scores(method, texts[start : start + _BATCH], targets).astype(float):
            yield [Candidate(target=lexicon.values[at], score=score, reason=reason) for at, score in _top(scores)]


def _top(scores: Floats) -> list[tuple[int, float]]:
    best = np.argsort(-scores, kind="stable")[:MAX_CANDIDATES]
    return [(int(at), round(float(scores[at]), 3)) for at in best]
