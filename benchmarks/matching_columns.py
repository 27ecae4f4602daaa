"""How well columns are matched. Each cohort is scored by a model fitted on the other five."""

from collections.abc import Collection, Sequence
from statistics import mean

from benchmarks.matching_cohorts import Cohort, hints_from, read_cohorts
from benchmarks.matching_fit import Example, fit, gather
from harmolog.primitives.matching.columns.evidence import Targets
from harmolog.primitives.matching.columns.match import match_columns
from harmolog.primitives.matching.columns.ranking import rank_by_model
from harmolog.primitives.matching.columns.verdicts import settle
from harmolog.primitives.matching.embedding import load_embedder
from harmolog.primitives.matching.results import Match
from harmolog.primitives.standards.gdc import gdc

Results = list[tuple[Cohort, Sequence[Match]]]

KINDS = {
    "words": ["words", "explained", "same", "known", "identical"],
    "letter trigrams": ["letters"],
    "embeddings (method lexical)": ["meaning"],
    "fit of the values": ["fit", "rare_fit", "misfit"],
    "type and range": ["clash", "range", "identifier"],
    "words that shift meaning": ["contrast", "shift", "narrower", "computed"],
    "common and deprecated attributes": ["common", "deprecated"],
}
SCORE_BANDS = ((0, 0.25), (0.25, 0.5), (0.5, 0.75), (0.75, 1.01))


def report() -> None:
    cohorts, embedder = read_cohorts(), load_embedder()
    targets = Targets(gdc().attributes, embedder)
    examples = gather(cohorts, targets)
    cold = held_out(cohorts, examples)
    print(f"{'Columns':<42}{'MRR@10':>7}{'accepted':>12}{'right':>7}{'questions':>11}{'missed':>8}")
    _line("mix" if embedder else "mix (no embedding model here)", cold)
    _line("mix, other cohorts' labels as hints", held_out(cohorts, examples, hinted=True))
    _line("RapidFuzz alone", [(c, match_columns(c.columns, gdc(), method="rapidfuzz").matches) for c in cohorts])
    for label, kinds in KINDS.items():
        _line(f"  without {label}", held_out(cohorts, examples, without=kinds))
    _line(
        "  without the list of other names",
        held_out(cohorts, gather(cohorts, Targets(gdc().attributes, embedder, other_names=False))),
    )
    print("MRR by cohort:", ", ".join(f"{cohort.name} {_mrr(cohort, matches):.2f}" for cohort, matches in cold))
    _calibration(cold)


def held_out(
    cohorts: list[Cohort], examples: Sequence[Example], *, without: Collection[str] = (), hinted: bool = False
) -> Results:
    results: Results = []
    for cohort in cohorts:
        others = [other for other in cohorts if other is not cohort]
        model = fit(examples, others, without)
        targets = Targets(gdc().attributes, None, hints_from(others) if hinted else ())
        own = [example for example in examples if example.cohort == cohort.name]
        rankings = [rank_by_model(example.column, example.evidence, targets, model) for example in own]
        results.append((cohort, settle(cohort.columns, rankings, model.limits, {})))
    return results


def _mrr(cohort: Cohort, matches: Sequence[Match]) -> float:
    return mean(
        next((1 / rank for rank, each in enumerate(match.candidates, 1) if each.target in right), 0)
        for match in matches
        if (right := cohort.labels.get(match.source))
    )


def _labelled(results: Results) -> list[tuple[Match, list[str]]]:
    return [(m, right) for cohort, matches in results for m in matches if (right := cohort.sound_labels.get(m.source))]


def _line(label: str, results: Results) -> None:
    labelled = _labelled(results)
    accepted = [match.target in right for match, right in labelled if match.status == "accepted"]
    questions = sum(match.status == "open" for _, matches in results for match in matches)
    missed = sum(match.status == "unmatched" for match, _ in labelled)
    mrr = mean(_mrr(cohort, matches) for cohort, matches in results)
    print(
        f"{label:<42}{mrr:>7.3f}{f'{len(accepted)} of {len(labelled)}':>12}{sum(accepted):>7}{questions:>11}{missed:>8}"
    )


def _calibration(results: Results) -> None:
    firsts = [(match.candidates[0].score, match.candidates[0].target in right) for match, right in _labelled(results)]
    for low, high in SCORE_BANDS:
        band = [right for score, right in firsts if low <= score < high]
        print(f"First candidates scored {low:.2f} to {min(high, 1):.2f}: {sum(band)} of {len(band)} right")
