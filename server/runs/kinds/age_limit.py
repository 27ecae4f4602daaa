"""A standard's rule for its oldest patients. It applies by itself where a row needs it, and a person may lift it."""

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import Literal

from harmolog.lineage.decisions.decision import Candidate
from harmolog.primitives.engine.builder import SpecPart, build_spec
from harmolog.primitives.engine.local.output import materialize
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.engine.spec import SpecDataset
from harmolog.primitives.engine.steps.limit_ages import Capped, LimitAges
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.gdc import AGE_LIMIT
from harmolog.primitives.tables.counts import commonest, counts_of
from harmolog.server.runs.answers import Answer, give
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.draft import RULE_PLANNER, Draft
from harmolog.server.runs.kinds.formula import FormulaDecision
from harmolog.server.runs.kinds.value import ValueDecision
from harmolog.server.runs.state import RunState

APPLY, LIFT = "apply", "lift"
_CHOICES = (
    Candidate(target=APPLY, score=1, reason="The standard requires it."),
    Candidate(target=LIFT, score=0, reason="Leave events and years as they are, for a table that is not handed in."),
)


class AgeLimitDecision(RunDecision):
    """`column` and `attribute` are the attribute that flags a row."""

    kind: Literal["age_limit"]

    label = "Age limit"
    asks = "Hide the ages past the standard's limit?"
    reported = "The rule for patients over 90, flagged in {column}: {target}"
    empties_cells = False

    def subject(self) -> str:
        return "the rule for patients over 90"

    def choice(self) -> str:
        return f"{self.subject()} is {'lifted' if self.target == LIFT else 'applied'}"

    def bears_on(self, attributes: Sequence[str], column: str | None, feeds: Callable[[str, str], bool]) -> bool:
        changed = (AGE_LIMIT["events"], AGE_LIMIT["flag"], *AGE_LIMIT["hidden"])
        return any(fnmatchcase(name, each) for name in attributes for each in changed if name not in AGE_LIMIT["ages"])

    def spec_part(self, state: RunState) -> SpecPart | None:
        return None if self.target == LIFT else _step(state)

    @classmethod
    def answer(cls, draft: Draft, answer: Answer) -> Sequence[Answer]:
        if answer.word not in (APPLY, LIFT):
            raise InputError(f"The age limit takes `{APPLY}` or `{LIFT}`, not {answer.target!r}.")
        if AGE_LIMIT["flag"] not in draft.state.standard.by_name:
            raise InputError(f"Standard {draft.state.target.name} has no rule for its oldest patients.")
        give(draft, next(iter(draft.state.find(cls)), None) or _question(draft, 0), answer.word, answer)
        return []


def decide_age_limit(draft: Draft) -> bool:
    """Applies the rule if some row needs it, or sets it aside if none does. Returns whether that changed the run."""
    old = next(iter(draft.state.find(AgeLimitDecision)), None)
    if old and old.by == "user":
        return False
    rows = _rows_past_the_limit(draft.state)
    if old and not rows:
        draft.set_aside(old)
    elif rows and not (old and old.rows == rows):
        reason = f"The standard lets no age or event lie past {AGE_LIMIT['days']:,} days of life."
        decided = _question(draft, rows).settled(APPLY, by="rule", reason=reason)
        draft.put(decided, RULE_PLANNER, grounds=[draft.state.target.id], replaces=[old] if old else [])
    return rows != (old.rows if old else 0)


def _question(draft: Draft, rows: int) -> AgeLimitDecision:
    place = {"column": AGE_LIMIT["flag"], "attribute": AGE_LIMIT["flag"], "rows": rows}
    return draft.question(AgeLimitDecision, next(iter(draft.state.datasets)), candidates=_CHOICES, **place)


def _step(state: RunState) -> LimitAges | None:
    filled = list(
        dict.fromkeys(d.mapped.attribute for d in (*state.mappings(), *state.find(FormulaDecision, status="accepted")))
    )
    ages = {name: days for name, days in AGE_LIMIT["ages"].items() if name in filled}
    born = AGE_LIMIT["birth_year"] if AGE_LIMIT["birth_year"] in filled else None
    if AGE_LIMIT["flag"] not in state.standard.by_name or not (ages or born):
        return None
    return LimitAges(
        days=AGE_LIMIT["days"],
        ages=ages,
        capped=tuple(found for m in state.mappings() if m.attribute in ages and (found := _capped(state, m)).values),
        events=tuple(name for name in filled if fnmatchcase(name, AGE_LIMIT["events"]) and name not in ages),
        birth_year=born,
        years=tuple(name for name in filled if name in AGE_LIMIT["years"]),
        hidden=tuple(name for name in filled if name in AGE_LIMIT["hidden"]),
        flag=AGE_LIMIT["flag"],
    )


def _capped(state: RunState, mapping: RunDecision) -> Capped:
    """The values that became the bound, and do not just say it, as `89 years` does."""
    attribute = mapping.attribute_in(state.standard)
    bound = f"{attribute.maximum or attribute.minimum or 0:.0f}"
    at_bound = (decision.source for decision in ValueDecision.under(state, mapping) if decision.target == bound)
    values = sorted(value for value in at_bound if not re.match(rf"\s*{bound}(?![\d+])", value))
    return Capped(source=ColumnName(dataset=mapping.dataset, column=mapping.column), values=tuple(values))


def _rows_past_the_limit(state: RunState) -> int:
    """By a spec of only the attributes that the rule reads, where the others cannot bear on those."""
    step = _step(state)
    if step is None or not (step.capped or step.events or (step.birth_year and step.years)):
        return 0
    read = {*step.ages, *step.events, *step.years, *step.hidden}
    own = [d for d in state.decisions.values() if not d.shapes and d.column != step.flag]
    own.sort(key=lambda d: d.context.position or 0)
    own = own if any(d.joins_cells for d in own) else [d for d in own if d.attribute in read]
    parts = [part for decision in [*state.table_decisions(), *own] if (part := decision.spec_part(state))]
    spec = build_spec(state.standard, [SpecDataset(name=name) for name in state.datasets], [*parts, step], []).spec
    flags = materialize(spec, {name: state.table(name).cells for name in state.datasets}).coded
    return commonest(counts_of(flags, step.flag)).get("true", 0)
