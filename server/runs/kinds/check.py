"""What becomes of the rows that fail a check. The checks run in the engine, and `runs/checking.py` asks about them."""

from collections.abc import Sequence
from typing import Literal, Self, cast, get_args

from harmolog.lineage.decisions.decision import Candidate
from harmolog.primitives.engine.builder import Ruling, SpecPart
from harmolog.primitives.engine.local.checking import Finding
from harmolog.primitives.engine.steps.check import Action
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.standards.standard import Attribute
from harmolog.server.runs.answers import Answer, answered, give
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.spec import plan_of
from harmolog.server.runs.state import RunState
from harmolog.server.sources.spelling import meant, same_text

_CHOICES: tuple[Candidate, ...] = (
    Candidate(target="empty", score=0.4, reason="Leave the cells in doubt empty."),
    Candidate(target="drop", score=0.3, reason="Leave the rows out of the output."),
    Candidate(target="keep", score=0.2, reason="They are right as they are. This takes a reason."),
)


class CheckDecision(RunDecision):
    """`value` is the check's name. `step` lists the fingerprints of the rows that it covers.

    An answer that comes before its question has no `step`, and covers the rows that next fail.
    """

    kind: Literal["check"]

    label = "Check"
    asks = "What becomes of the rows that fail {value}?"
    reported = "Check {value}: {target}"
    about_rows = True

    @classmethod
    def asking(cls, draft: Draft, finding: Finding, fingerprints: Sequence[str], detail: str = "") -> Self:
        """Only what would make the output pass is offered, and the waiver if the standard would bear it."""
        state, attribute = draft.state, finding.attributes[0]
        dataset = next((m.dataset for m in state.mappings() if m.attribute == attribute), next(iter(state.datasets)))
        doubted = [state.standard.by_name[name] for name in finding.attributes]
        # Emptying an identifier along with other cells would leave a row of nobody's.
        needed = any(_is_needed(state, each) or (each.identifier and doubted[1:]) for each in doubted)
        offered = _CHOICES[2:] if not finding.rows else _CHOICES[1:] if needed else _CHOICES
        offered = offered[:-1] if finding.required else offered
        if state.run.submission and all(each.node and not state.standard.has_table_for(each) for each in doubted):
            offered = _CHOICES[:1]
        fields = {"column": attribute, "attribute": attribute, "value": finding.name, "candidates": offered}
        question = draft.question(cls, dataset, reason=f"{finding.says} {detail}".strip(), **fields)
        return question.covering(fingerprints, finding.rows)

    @property
    def fingerprints(self) -> list[str]:
        return list((self.step or {}).get("rows", ()))

    def covering(self, fingerprints: Sequence[str], rows: int) -> Self:
        return self.model_copy(update={"step": {"rows": list(fingerprints)}, "rows": rows})

    def offers(self, target: str | None) -> bool:
        return self.step is None or target in [candidate.target for candidate in self.candidates]

    def subject(self) -> str:
        return f"the rows that fail the check {self.value!r}" if self.value else f"a check on {self.column}"

    def choice(self) -> str:
        fate = {"keep": "are kept", "empty": "lose their cells in doubt", "drop": "are dropped"}
        return f"{self.subject()} {fate.get(self.target or '', 'were answered')}"

    def needs_reason(self, target: str) -> bool:
        return target.strip().lower() == "keep"

    def spec_part(self, state: RunState) -> SpecPart:
        return Ruling(self.value or "", cast(Action | None, self.target), tuple(self.fingerprints))

    def require_not_overtaken(self, state: RunState, answer: Answer) -> None:
        same = state.find(type(self), value=self.value)
        answer.require_agreement([d for d in same if d.by == "user" and d.fingerprints == self.fingerprints])
        if any(d.status == "open" and not set(d.fingerprints) <= set(self.fingerprints) for d in same):
            raise InputError(f"Other rows fail {self.value!r} than when this was asked. Look at the question again.")

    @classmethod
    def answer(cls, draft: Draft, answer: Answer) -> Sequence[Answer]:
        """Answers the check's question. Where it has none, corrects what was said of it."""
        if answer.word not in get_args(Action):
            raise InputError(f"A check takes `keep` (the cells), `empty` or `drop` (the rows), not {answer.target!r}.")
        if answer.word == "keep" and not answer.reason.strip():
            raise InputError("Waiving a check takes a reason. Say why the cells are right, in `reason`.")
        same = [d for d in draft.state.find(cls) if same_text(d.value or "", answer.value)]
        olds = [d for d in same if d.id == answer.question.strip()] or [d for d in same if d.status == "open"] or same
        for old in olds:
            if not old.offers(answer.word):
                offered = " or ".join(f"`{candidate.target}`" for candidate in old.candidates)
                takes = f"It takes {offered}." if offered else "Mend its cause."
                raise InputError(f"`{answer.word}` would not make the output pass {old.value!r}. {takes}")
            give(draft, old, answer.word, answer)
        if not olds:
            draft.put(answered(cls._unasked(draft, answer), answer.word, answer), draft.work.caller.person)
        return []

    @classmethod
    def _unasked(cls, draft: Draft, answer: Answer) -> Self:
        """Which checks there are is known only once every column has had its turn."""
        state, name = draft.state, answer.value.strip()
        attribute = state.standard.attribute((answer.attribute or answer.column).strip()).name
        if state.has_output():
            names = [check.name for check in plan_of(state).spec.checks.values()]
            if not meant(name, names) and not any(draft.is_pending(d) for d in state.decisions.values()):
                raise UnknownName("check", name, names, place=f"run {state.run.id}")
        return draft.question(cls, next(iter(state.datasets)), column=attribute, attribute=attribute, value=name)


def _is_needed(state: RunState, attribute: Attribute) -> bool:
    """In a submission, a default can fill any required cell but a key."""
    return state.is_key(attribute.name) if state.run.submission else attribute.required
