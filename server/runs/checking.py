"""Bringing a run's decisions in line with its checks: what the project requires, what was answered, what to ask."""

from collections.abc import Iterable, Iterator, Sequence

from sqlmodel import col

from harmolog.lineage.decisions.lookup import STANDS, find_decisions, of_run
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.graph.batch import Agent
from harmolog.lineage.memory.approvals import unapproved
from harmolog.lineage.memory.shelves import on_shelves
from harmolog.primitives.engine.local.checking import Finding
from harmolog.primitives.engine.local.output import Output
from harmolog.primitives.engine.spec import Spec
from harmolog.server.runs.delivery import rows_kept
from harmolog.server.runs.draft import RULE_PLANNER, Draft
from harmolog.server.runs.kinds.check import CheckDecision
from harmolog.server.runs.kinds.require import RequireDecision
from harmolog.server.runs.state import D, RunState
from harmolog.server.sources.spelling import same_text


def findings_of(state: RunState, output: Output) -> list[Finding]:
    """The spec's checks, and the one that needs the last delivery, which judges a table whole and empties no cell."""
    return [*output.checks, *_unless_waived(state, rows_kept(state, output))]


def _unless_waived(state: RunState, findings: Iterable[Finding]) -> Iterator[Finding]:
    """For findings that are no step of the spec, and so know nothing of the answers."""
    waived = {mark for decision in state.find(CheckDecision, status="accepted") for mark in decision.fingerprints}
    for found in findings:
        covered = found.unanswered and waived.issuperset(found.unanswered)
        yield found.model_copy(update={"status": "waived", "unanswered": ()}) if covered else found


def adopt_requirements(draft: Draft) -> bool:
    """Gives the run its project's own checks, as last stated. Returns whether it lacked any."""
    state, changed = draft.state, False
    own = {decision.check_name.casefold(): decision for decision in state.find(RequireDecision)}
    for name, past in {d.check_name.casefold(): d for d in _said(state, RequireDecision)}.items():
        old = own.get(name)
        if (old.by == "precedent" and old.reused != past.id) if old else past.target:
            new = draft.question(RequireDecision, next(iter(state.datasets)), column=past.column)
            copied = {"attribute": past.attribute, "value": past.value, "step": past.step, "reason": _credit(past)}
            new = new.settled(past.target, by="precedent", reused=past.id, **copied)
            draft.put(new, RULE_PLANNER, replaces=[old] if old else [])
            changed = True
    return changed


def ask_about(draft: Draft, findings: Sequence[Finding], spec: Spec, evidence: str) -> None:
    """Leaves one question for each check that has rows which no answer covers."""
    state, before = draft.state, set(draft.state.decisions)
    asked = {question.value: question for question in state.find(CheckDecision, status="open")}
    for finding in (finding for finding in findings if finding.unanswered):
        question = CheckDecision.asking(draft, finding, finding.unanswered, _detail(state, spec, finding.name))
        old = asked.pop(finding.name, None)
        if _answer_from_the_record(draft, question, evidence):
            # What is left is counted again, with these answers in force.
            asked |= {finding.name: old} if old else {}
        elif not old or (old.step, old.reason) != (question.step, question.reason):
            draft.put(question, RULE_PLANNER, evidence=[evidence], replaces=[old] if old else [])
    for question in asked.values():
        draft.set_aside(question)
    # An answer that came early and has met no row must not wait for rows that a later change brings.
    for early in [] if state.questions() or set(state.decisions) != before else state.find(CheckDecision, step=None):
        draft.set_aside(early)


def _detail(state: RunState, spec: Spec, name: str) -> str:
    """What a person wrote that the check rests on. It may quote cells, which a finding never does."""
    layout = spec.layout()
    filters = [step for step in state.table_steps() if any(doubt.name == name for doubt in step.doubts(layout))]
    required = state.find(RequireDecision, target=name)
    return " ".join([*(step.sentence() for step in filters), *(f"It requires: {d.value}" for d in required)])


def _answer_from_the_record(draft: Draft, question: CheckDecision, evidence: str) -> bool:
    """By an answer that came before the question, or else by those on the same rows of earlier deliveries."""
    for early in draft.state.find(CheckDecision, status="accepted", step=None):
        if same_text(early.value or "", question.value or "") and question.offers(early.target):
            given = question.settled(early.target, by="user", reason=early.reason)
            given = given.with_context(source=early.context.source)
            draft.put(given, Agent("person", early.author or ""), evidence=[evidence], replaces=[early])
            return True
    reuses = list(_reuses(draft.state, question)) if draft.state.run.reuse else []
    draft.put_all(reuses, RULE_PLANNER, evidence=[evidence])
    return bool(reuses)


def _reuses(state: RunState, question: CheckDecision) -> Iterator[CheckDecision]:
    """The latest word on a row holds, unless its reuse in this run was retracted."""
    left, retracted = set(question.fingerprints), col(DecisionRow.standing) == "retracted"
    refused = {decision.reused for decision in find_decisions(state.connection, of_run(state.run.id), retracted)}
    for past in reversed(_said(state, CheckDecision, value=question.value, dataset=question.dataset)):
        rows = [mark for mark in past.fingerprints if mark in left]
        if rows and question.offers(past.target) and past.id not in refused:
            left.difference_update(rows)
            reuse = question.covering(rows, question.rows * len(rows) // len(question.fingerprints))
            yield reuse.settled(past.target, by="precedent", reused=past.id, reason=_credit(past))


def _said(state: RunState, kind: type[D], **fields: str | None) -> list[D]:
    """What people have said in the project's other runs to this standard, oldest first."""
    equal = {"kind": kind.name, "by": "user", "erased": False, "key": None, **fields}
    conditions = (getattr(DecisionRow, name) == value for name, value in equal.items())
    others = col(DecisionRow.run) != state.run.id
    found = find_decisions(state.connection, on_shelves([state.run.project_id]), STANDS, others, *conditions)
    waiting = unapproved(state.connection, state.run.project_id, [d.id for d in found]) if found else set()
    return [kind(**vars(d)) for d in found if d.id not in waiting and d.context.standard == state.target.name]


def _credit(past: CheckDecision | RequireDecision) -> str:
    return f"{past.author} said so in {past.run}. {past.reason}".strip()
