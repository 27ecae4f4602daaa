"""How well columns are matched. Each cohort is scored by a model fitted on the other five."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from statistics import mean

from benchmarks.matching_cohorts import Cohort, hints_from, read_cohorts
from benchmarks.matching_fit import Example, fit, gather
from harmolog.primitives.matching.columns.accept import settle
from harmolog.primitives.matching.columns.index import HintIndex
from harmolog.primitives.matching.columns.match import match_columns
from harmolog.primitives.matching.columns.retrieve import Targets
from harmolog.primitives.matching.columns.score import Ranker
from harmolog.primitives.matching.embedding import load_embedder
from harmolog.primitives.matching.results import Match
from harmolog.primitives.standards.gdc import gdc

Results = list[tuple[Cohort, Sequence[Match]]]

KINDS = {
    "words": ["words", "explained", "same", "known", "identical"],
    "letter trigrams": ["letters"],
    "embeddings": ["meaning"],
    "fit of the values": ["fit", "rare_fit", "misfit"],
    "type": ["clash", "identifier"],
    "words of computed results": ["computed"],
    "common and deprecated attributes": ["common", "deprecated"],
}
SCORE_BANDS = ((0, 0.25), (0.25, 0.5), (0.5, 0.75), (0.75, 1.01))


@dataclass(frozen=True)
class Trial:
    """The cohorts' evidence, gathered once."""

    cohorts: list[Cohort]
    targets: Targets
    examples: list[Example]

    def held_out(self, *, without: Collection[str] = (), hinted: bool = False) -> Results:
        return [(cohort, self._matches(cohort, without, hinted)) for cohort in self.cohorts]

    def _matches(self, cohort: Cohort, without: Collection[str], hinted: bool) -> Sequence[Match]:
        others = [other for other in self.cohorts if other is not cohort]
        model = fit(self.examples, others, without)
        ranker = Ranker(self.targets, HintIndex(hints_from(others) if hinted else (), self.targets.attributes))
        rankings = [ranker.by_model(e.column, e.evidence, model) for e in self.examples if e.cohort == cohort.name]
        return settle(cohort.columns, rankings, model.limits, {})


def report() -> None:
    cohorts, embedder = read_cohorts(), load_embedder()
    targets = Targets(gdc().attributes, embedder)
    full = Trial(cohorts, targets, gather(cohorts, targets))
    bare = replace(full, examples=[replace(example, evidence=example.unlisted) for example in full.examples])
    joined = replace(full, examples=_run_together(full))
    cold = full.held_out()
    print(
        "Columns, each cohort held out. The last two figures are the MRR without the list of attributes' other names,"
    )
    print("and with the words of each header run together.")
    print(
        f"{'':<42}{'MRR@10':>7}{'accepted':>12}{'right':>7}{'questions':>11}{'missed':>8}{'own names':>11}{'joined':>8}"
    )
    _line("RapidFuzz alone", [(c, match_columns(c.columns, gdc(), method="rapidfuzz").matches) for c in cohorts])
    _line("mix" if embedder else "lexical (no embedding model here)", cold, bare.held_out(), joined.held_out())
    _line("  with the other cohorts' labels as hints", *(trial.held_out(hinted=True) for trial in (full, bare)))
    for label, kinds in KINDS.items():
        _line(f"  without {label}", *(trial.held_out(without=kinds) for trial in (full, bare, joined)))
    print("MRR by cohort:", ", ".join(f"{cohort.name} {_mrr(cohort, matches):.2f}" for cohort, matches in cold))
    _calibration(cold)


def _run_together(trial: Trial) -> list[Example]:
    """The examples as they would be with headers such as `tumorsizecm`, which SAS and REDCap files are full of."""
    columns = [
        each.column.model_copy(update={"name": re.sub(r"[\W_]", "", each.column.name.lower())})
        for each in trial.examples
    ]
    return [
        replace(each, evidence=found)
        for each, found in zip(trial.examples, trial.targets.evidence(columns), strict=True)
    ]


def _mrr(cohort: Cohort, matches: Sequence[Match]) -> float:
    return mean(
        next((1 / rank for rank, each in enumerate(match.candidates, 1) if each.target in right), 0)
        for match in matches
        if (right := cohort.labels.get(match.source))
    )


def _mean_mrr(results: Results) -> str:
    return f"{mean(_mrr(cohort, matches) for cohort, matches in results):.3f}" if results else ""


def _labelled(results: Results) -> list[tuple[Match, list[str]]]:
    return [(m, right) for cohort, matches in results for m in matches if (right := cohort.sound_labels.get(m.source))]


def _line(label: str, results: Results, by_own_names: Results | None = None, joined: Results | None = None) -> None:
    labelled = _labelled(results)
    accepted = [match.target in right for match, right in labelled if match.status == "accepted"]
    share = f"{len(accepted)} of {len(labelled)}"
    questions = sum(match.status == "open" for _, matches in results for match in matches)
    missed = sum(match.status == "unmatched" for match, _ in labelled)
    print(
        f"{label:<42}{_mean_mrr(results):>7}{share:>12}{sum(accepted):>7}{questions:>11}{missed:>8}"
        f"{_mean_mrr(by_own_names or []):>11}{_mean_mrr(joined or []):>8}"
    )


def _calibration(results: Results) -> None:
    firsts = [(match.candidates[0].score, match.candidates[0].target in right) for match, right in _labelled(results)]
    for low, high in SCORE_BANDS:
        band = [right for score, right in firsts if low <= score < high]
        print(f"First candidates scored {low:.2f} to {min(high, 1):.2f}: {sum(band)} of {len(band)} right")
