"""The CPTAC columns of each cohort, cold and with the other five answered first."""

from statistics import mean

from benchmarks.matching_cohorts import FOLDER, Cohort, read_cohorts
from benchmarks.memory_session import Session
from harmolog.server.agent import actions
from harmolog.server.door.files import File
from harmolog.server.operations import libraries, runs
from harmolog.server.runs.answers import Answer


def report(session: Session) -> None:
    cohorts = read_cohorts()
    for cohort in cohorts:
        _answer(session, cohort)
    cold, warm = [], []
    for cohort in cohorts:
        project = f"after the others of {cohort.name}"
        for other in cohorts:
            if other is not cohort:
                session.do(libraries.subscribe, library=other.name, project=project)
        cold.append(_mrr(session, cohort, project, reuse=False))
        warm.append(_mrr(session, cohort, project, reuse=True))
        print(f"{cohort.name:<10} MRR@10 {cold[-1]:.3f} cold, {warm[-1]:.3f} with memory")
    print(f"Columns: {mean(cold):.3f} cold, {mean(warm):.3f} with memory, {mean(warm) - mean(cold):+.3f}")


def _start(session: Session, cohort: Cohort, **fields: object) -> str:
    return session.do(runs.start_run, files=[File.at(FOLDER / f"{cohort.name}.csv")], **fields).run


def _answer(session: Session, cohort: Cohort) -> None:
    """Each cohort is answered once and published, which gives its answers to each of the five others."""
    answers = [Answer(kind="column", column=name, target=right[0]) for name, right in cohort.sound_labels.items()]
    run = _start(session, cohort, project=cohort.name, answers=answers)
    session.do(libraries.publish, library=cohort.name, run=run)


def _mrr(session: Session, cohort: Cohort, project: str, *, reuse: bool) -> float:
    matched = session.do(actions.match_schema, run=_start(session, cohort, project=project, reuse=reuse))
    candidates = {decision.column: decision.candidates for decision in matched.decisions if decision.kind == "column"}
    return mean(
        next((1 / rank for rank, candidate in enumerate(candidates[column], 1) if candidate.target in right), 0)
        for column, right in cohort.labels.items()
    )
