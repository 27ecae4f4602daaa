"""What every kind of decision can be asked. A kind is a subclass in `kinds/` that overrides where it differs."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, get_args

from pydantic import BeforeValidator, TypeAdapter

from harmolog.lineage.decisions.decision import ANY_COLUMN, Decision
from harmolog.lineage.memory.sameness import fold_header
from harmolog.primitives.engine.builder import Mapped, SpecPart
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.engine.steps.registry import AnySourceStep
from harmolog.primitives.engine.steps.step import RowStep
from harmolog.primitives.standards.standard import Attribute, Standard

if TYPE_CHECKING:
    from harmolog.server.runs.answers import Answer
    from harmolog.server.runs.delivery import LastDelivery
    from harmolog.server.runs.draft import Draft
    from harmolog.server.runs.state import RunState

Name = Annotated[str, BeforeValidator(lambda name: name or "")]
"""Empty only in a mapping from outside any run, such as a library's."""

_TABLE_STEP: TypeAdapter[RowStep] = TypeAdapter(AnySourceStep)
_NOT_INHERITED = {"by": None, "reused": None, "unreviewed": False, "time": None, "standing": "current", "ended": None}


class RunDecision(Decision, defer_build=True):
    dataset: Name
    column: Name

    name: ClassVar[str]
    """The kind, as answers files and the record spell it."""
    label: ClassVar[str]
    """The kind, as pages show it."""
    asks: ClassVar[str] = "Accept this {kind} of {column}?"
    reported: ClassVar[str] = "{label} of {column}: {target}"
    """How a report words it, with what may be quoted of it filled in."""
    shapes: ClassVar[bool] = False
    """Whether it is a step that shapes the tables before their columns are mapped."""
    maps: ClassVar[bool] = False
    """Whether it gives a column its attribute."""
    stays_in_attribute: ClassVar[bool] = False
    """Whether it can change only the cells of its own attribute."""
    quotes_cells: ClassVar[bool] = False
    """Whether `value` can hold patients' text, and not only names of columns."""
    about_rows: ClassVar[bool] = False
    """Whether it is about a check on rows. Its words may then quote any column's cells, whichever it names."""
    holds_code: ClassVar[bool] = False
    """Whether it is approved only by someone who has its code and its effect before them."""
    empties_cells: ClassVar[bool] = True
    """Whether the cells that it is about stay empty while it is open."""
    suggested_score: ClassVar[float] = 0.6
    """Where a past answer that does not carry over stands among the candidates."""

    @classmethod
    def __pydantic_init_subclass__(cls, **_: Any) -> None:
        if literal := get_args(cls.model_fields["kind"].annotation):
            cls.name = literal[0]

    # Its place

    @property
    def place(self) -> tuple[str, str, str | None]:
        """Equal for a mapping and the decisions on its unit and values."""
        return self.dataset, self.column, self.attribute

    @property
    def topic(self) -> tuple[str | None, ...]:
        """Equal for two words on one question in a dataset."""
        return self.kind, self.column, self.attribute

    @property
    def mapped(self) -> Mapped:
        return Mapped(self.dataset, self.column, self.attribute or "")

    def attribute_in(self, standard: Standard) -> Attribute:
        return standard.attribute(self.attribute or "")

    def bears_on(self, attributes: Sequence[str], column: str | None, feeds: Callable[[str, str], bool]) -> bool:
        """Whether it helps to explain whole output columns, or a source column."""
        return self.column == column or self.attribute in attributes

    # Its words

    def subject(self) -> str:
        """What it is about, such as `'Serous' in Histologic_type`."""
        return f"the {self.kind} on {self.shown_column}"

    def outcome(self) -> str:
        """What was decided, such as `'Serous' in Histologic_type becomes 'Serous carcinoma, NOS'`."""
        if self.status != "accepted":
            return f"{self.subject()} is {'open' if self.effect == 'open' else 'left out'}"
        return f"{self.subject()} is not {self.shown_target}" if self.context.rejection else self.choice()

    def choice(self) -> str:
        return f"{self.subject()}: " + " ".join(filter(None, (self.target, self.value)))

    def question(self, attribute: Attribute | None) -> str:
        """A heading, with the decision's fields in braces."""
        return self.asks

    def declining(self) -> str:
        """What an answer with no target does, as a button says it. Empty where a target is needed."""
        return ""

    def needs_reason(self, target: str) -> bool:
        """Whether this answer is taken only with a reason."""
        return False

    @property
    def shown_column(self) -> str:
        return "any column" if self.column == ANY_COLUMN else self.column

    @property
    def shown_target(self) -> str:
        return "an erased value" if self.erased else repr(self.target)

    # Another word on the same question

    def restated(self, **changes: Any) -> Self:
        """It keeps its place, its candidates and its count of rows."""
        return self.model_copy(update=_NOT_INHERITED | changes)

    def settled(self, target: str | None, **changes: Any) -> Self:
        """With a target, or left out where there is none."""
        return self.restated(status="accepted" if target else "unmatched", target=target or None, **changes)

    def reopened(self, reason: str, **changes: Any) -> Self:
        """What made a candidate plausible did not know of this reason."""
        offered = changes.pop("candidates", self.candidates)
        candidates = tuple(candidate.model_copy(update={"plausible": False}) for candidate in offered)
        return self.restated(status="open", target=None, reason=reason, candidates=candidates, **changes)

    def with_context(self, **changes: Any) -> Self:
        return self.model_copy(update={"context": self.context.model_copy(update=changes)})

    # Its part in a run

    @classmethod
    def prepare(cls, draft: Draft) -> None:
        """Called before the run's tables are profiled."""

    @classmethod
    def reconcile(cls, draft: Draft) -> None:
        """Called after every change: sets aside what has become moot, and asks what has become doubtful."""

    @classmethod
    def answer(cls, draft: Draft, answer: Answer) -> Sequence[Answer]:
        """Turns one answer into decisions. Returns the answers of later kinds that it implies."""
        raise NotImplementedError

    @classmethod
    def answer_all(cls, draft: Draft, answers: Sequence[Answer]) -> None:
        for answer in answers:
            with answer.blamed_unless_moot(draft):
                cls.answer(draft, answer)

    def spec_part(self, state: RunState) -> SpecPart | None:
        """What it adds to the run's spec."""
        return None

    def table_step(self) -> RowStep | None:
        return _TABLE_STEP.validate_python(self.step) if self.shapes and self.step else None

    def cells_governed(self, of_step: int, by_value: Mapping[str, int]) -> int:
        """How many output cells it decides, of those that its step does."""
        return of_step

    def outdates(self, answer: Answer) -> bool:
        """Whether this step leaves no place for an answer that was given together with it."""
        return False

    def require_not_overtaken(self, state: RunState, answer: Answer) -> None:
        """Called when an answer names this decision, and another has taken its place."""
        theirs = [d for d in state.find(type(self), dataset=self.dataset, value=self.value) if d.topic == self.topic]
        answer.require_agreement([decision for decision in theirs if decision.by == "user"])

    def search(self, standard: Standard, words: str, limit: int) -> list[str]:
        """What it could be answered with."""
        return [candidate.target for candidate in self.candidates]

    def withholds(self, state: RunState) -> list[str]:
        """The datasets of which no cell is written while it is open, because it may decide their rows."""
        return []

    # What it rests on, and the next delivery

    @property
    def is_step(self) -> bool:
        """Whether it is, or was, a step that a person put among the run's others."""
        return False

    @property
    def is_repeated(self) -> bool:
        """Whether the next delivery is told of it. Checks reuse their answers themselves, row by row."""
        return not self.about_rows

    @property
    def joins_cells(self) -> bool:
        """Whether it makes one attribute's cells depend on another's."""
        return False

    @property
    def changes_rows(self) -> bool:
        return bool((step := self.table_step()) and step.changes_rows)

    @property
    def needs_same_dataset(self) -> bool:
        """Whether it may be wrong for another dataset, however alike."""
        return True

    @property
    def confirmation(self) -> str:
        """The answer that lets it stand."""
        return self.target or ""

    def assumes(self, state: RunState) -> set[str]:
        """The facts about its own column that it rests on, as `Assumptions` names them."""
        return set()

    def rests_on(self, state: RunState) -> dict[ColumnName, set[str]]:
        if self.about_rows or self.dataset not in state.datasets or self.column not in state.columns(self.dataset):
            return {}
        own = {"identifiers"} if self.needs_same_dataset and self.by in ("user", "precedent") else set()
        return {ColumnName(dataset=self.dataset, column=self.column): self.assumes(state) | own}

    def carry_into(self, draft: Draft, last: LastDelivery, offered: list[RowStep]) -> None:
        """Puts it in the run on the next delivery, if no question there would bring it back.

        `offered` gathers the steps so far, with those that are only offered.
        """

    # Reuse. `past` is a person's decision on the same question; `runs/reuse.py` weighs all of them.

    def carries_over(self, past: Decision) -> bool:
        return self.continues(past)

    def continues(self, past: Decision) -> bool:
        """Whether this is the same column of the past decision's own dataset, in that version or a later one."""
        then, now = past.context.dataset_version, self.context.dataset_version
        same_dataset = past.dataset == self.dataset and then is not None and now is not None and then <= now
        return same_dataset and fold_header(past.column or "") == fold_header(self.column)

    def disregards(self, past: Decision) -> bool:
        return False

    def objection(self, state: RunState, past: Decision) -> str:
        """Why a past answer that would settle this cannot be trusted here. Empty where it can."""
        return ""

    def permits(self, standard: Standard, past: Decision) -> bool:
        return True

    def answer_of(self, past: Decision) -> Hashable:
        """Equal for past decisions that make one answer together."""
        return past.id

    # Suggestions and models

    def claim(self, state: RunState, target: str) -> Hashable | None:
        """What a target takes for itself, so that no other suggestion may have it."""
        return None

    def closed_to_models(self, state: RunState) -> str:
        """Why a model has no say on it. Empty where it has."""
        return "A model has a say only on columns and values. This is for a person to answer."

    def target_meant(self, state: RunState, typed: str) -> str | None:
        """The target that a model's word stands for. Raises InputError if there is none."""
        return typed

    def needs_a_person(self, state: RunState, target: str) -> str:
        """Why a model's choice of this target is only a suggestion. Empty where it settles the question."""
        return "Only a person decides this."

    @property
    def source(self) -> str:
        """The source's own word that it is about."""
        return self.column
