"""What becomes of the rows whose identifier repeats."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from harmolog.primitives.engine.builder import SpecPart
from harmolog.primitives.engine.local.prepared import Prepared
from harmolog.primitives.engine.steps.keep_first import KeepFirst
from harmolog.primitives.engine.steps.merge import Merge
from harmolog.primitives.engine.steps.split import Split
from harmolog.primitives.errors import InputError
from harmolog.primitives.matching.results import Candidate, Match
from harmolog.primitives.tables.buffers import to_numpy
from harmolog.primitives.tables.counts import counts_of
from harmolog.primitives.tables.parts import parts_of
from harmolog.primitives.wording import counted
from harmolog.server.runs.answers import Answer, give, mappings_meant
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.kinds.detail import MappingDetail
from harmolog.server.runs.state import RunState
from harmolog.server.runs.verdicts import call_on, decide, verdict

_CHOICES = (
    Candidate(target="keep", score=0.5, reason="Keep every row, as when rows are samples or visits."),
    Candidate(target="merge", score=0.4, reason="Make one row of each, and ask where its cells disagree."),
    Candidate(target="first", score=0.3, reason="Keep only the first row of each identifier."),
)
_STEPS: dict[str, type[KeepFirst | Merge]] = {"first": KeepFirst, "merge": Merge}


class IdentifierDecision(MappingDetail):
    kind: Literal["identifier"]

    label = "Repeats"
    asks = "Keep the rows whose {column} repeats?"
    reported = "Repeated identifiers of {column}: {target}"
    empties_cells = False

    def subject(self) -> str:
        return f"the repeated identifiers in {self.column}"

    @property
    def joins_cells(self) -> bool:
        return self.target == "merge"

    def spec_part(self, state: RunState) -> SpecPart | None:
        step = _STEPS.get(self.target or "")
        return step(dataset=self.dataset, attribute=self.mapped.attribute) if step else None

    @classmethod
    def answer(cls, draft: Draft, answer: Answer) -> Sequence[Answer]:
        state, mappings = draft.state, mappings_meant(draft, answer)
        identifying = [mapping for mapping in mappings if mapping.attribute_in(state.standard).identifier]
        # A standard need not say which of its attributes identifies.
        identifying = identifying or [m for m in mappings if state.profile(m.dataset, m.column).kind == "identifier"]
        if mappings and not identifying:
            raise InputError(f"Column {answer.column} feeds {mappings[0].attribute}, which is not an identifier.")
        if answer.word not in [choice.target for choice in _CHOICES]:
            raise InputError(
                "Repeated identifiers take `keep` (every row), `merge` (one row for each) or `first` (the first of "
                f"each), not {answer.target!r}."
            )
        for mapping in identifying:
            ask_about_repeats(draft, mapping)
            give(draft, cls.of(state, mapping) or cls.unasked(draft, mapping), answer.word, answer)
        return []


def ask_about_repeats(draft: Draft, mapping: RunDecision) -> None:
    state = draft.state
    profile, asked = state.profile(mapping.dataset, mapping.column), IdentifierDecision.of(state, mapping)
    surplus = profile.rows - profile.empty - profile.distinct
    if asked and not surplus and asked.by != "user":
        draft.set_aside(asked)
    if asked or not surplus or state.standard.only_tables:
        return
    with call_on(draft, "count_repeats", mapping) as call:
        repeated = _repeated(state.prepared(), mapping)
        call.result = {"identifiers": repeated, "rows": (rows := surplus + repeated)}
    reason = f"{rows:,} rows share {counted(repeated, 'identifier')}. The rows are kept meanwhile."
    match = Match(
        source=mapping.column, status="open", candidates=_CHOICES, rows=rows, reason=reason, suggestion="keep"
    )
    if _repeated_by_a_split(state, mapping):
        reason = "They repeat only because lists were split into rows."
        match = match.model_copy(update={"status": "accepted", "target": "keep", "reason": reason})
    decide(draft, [verdict(draft, IdentifierDecision, mapping.place, match)], call, [mapping.id])


def _repeated(prepared: Prepared, mapping: RunDecision) -> int:
    counts = counts_of(prepared.tables[mapping.dataset], mapping.column)
    return sum(int(np.count_nonzero(to_numpy(part[0]) > 1)) for part in parts_of(counts, ["count"]))


def _repeated_by_a_split(state: RunState, mapping: RunDecision) -> bool:
    """Whether a split is the last step to change the rows, and found each identifier once."""
    last = next((decision for decision in reversed(state.table_decisions()) if decision.changes_rows), None)
    if not last or not isinstance(last.table_step(), Split):
        return False
    before = state.prepared_before(last)
    return mapping.column in before.tables[mapping.dataset].column_names and not _repeated(before, mapping)
