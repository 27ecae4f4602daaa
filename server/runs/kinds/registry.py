"""All kinds of decision."""

from collections.abc import Iterable
from typing import Annotated, get_args

from pydantic import AfterValidator, Field, TypeAdapter

from harmolog.lineage.decisions.decision import Decision
from harmolog.primitives.errors import UnknownName
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.kinds.age_limit import AgeLimitDecision
from harmolog.server.runs.kinds.categorical import CategoricalDecision
from harmolog.server.runs.kinds.check import CheckDecision
from harmolog.server.runs.kinds.coalesce import CoalesceDecision
from harmolog.server.runs.kinds.column import ColumnDecision
from harmolog.server.runs.kinds.dataset import DatasetDecision
from harmolog.server.runs.kinds.default import DefaultDecision
from harmolog.server.runs.kinds.filter import FilterDecision
from harmolog.server.runs.kinds.fold import FoldDecision
from harmolog.server.runs.kinds.formula import FormulaDecision
from harmolog.server.runs.kinds.gather import GatherDecision
from harmolog.server.runs.kinds.group import GroupDecision
from harmolog.server.runs.kinds.identifier import IdentifierDecision
from harmolog.server.runs.kinds.join import JoinDecision
from harmolog.server.runs.kinds.lost import LostDecision
from harmolog.server.runs.kinds.merge import MergeDecision
from harmolog.server.runs.kinds.pivot import PivotDecision
from harmolog.server.runs.kinds.reading import ReadingDecision
from harmolog.server.runs.kinds.require import RequireDecision
from harmolog.server.runs.kinds.rounding import RoundingDecision
from harmolog.server.runs.kinds.select import SelectDecision
from harmolog.server.runs.kinds.split import SplitDecision
from harmolog.server.runs.kinds.subject import SubjectDecision
from harmolog.server.runs.kinds.sum import SumDecision
from harmolog.server.runs.kinds.transform import TransformDecision
from harmolog.server.runs.kinds.unit import UnitDecision
from harmolog.server.runs.kinds.unpivot import UnpivotDecision
from harmolog.server.runs.kinds.value import ValueDecision
from harmolog.server.runs.kinds.vocabulary import VocabularyDecision

# Each comes after those that it depends on. Answers are applied, and decisions listed, in this order.
_Kinds = (
    DatasetDecision
    | ReadingDecision
    | TransformDecision
    | FilterDecision
    | JoinDecision
    | UnpivotDecision
    | PivotDecision
    | GroupDecision
    | SplitDecision
    | GatherDecision
    | FoldDecision
    | SumDecision
    | SubjectDecision
    | ColumnDecision
    | LostDecision
    | CategoricalDecision
    | UnitDecision
    | VocabularyDecision
    | RoundingDecision
    | IdentifierDecision
    | ValueDecision
    | CoalesceDecision
    | MergeDecision
    | FormulaDecision
    | SelectDecision
    | AgeLimitDecision
    | DefaultDecision
    | RequireDecision
    | CheckDecision
)
AnyDecision = Annotated[_Kinds, Field(discriminator="kind")]
KINDS: dict[str, type[RunDecision]] = {kind.name: kind for kind in get_args(_Kinds)}
_ANY: TypeAdapter[RunDecision] = TypeAdapter(AnyDecision)
KindName = Annotated[str, AfterValidator(lambda name: kind_named(name).name), Field(examples=list(KINDS))]


def typed(decision: Decision) -> RunDecision:
    """A decision of the record, as its kind."""
    return decision if isinstance(decision, RunDecision) else _ANY.validate_python(vars(decision))


def kind_named(name: str) -> type[RunDecision]:
    if kind := KINDS.get(name.strip().lower()):
        return kind
    raise UnknownName("kind of answer", name, KINDS)


def in_column_order(decisions: Iterable[RunDecision], columns: Iterable[tuple[str, str]]) -> list[RunDecision]:
    """The steps that shape the tables, and then column by column, in the order of `columns` (dataset and name)."""
    places, kinds = {place: index for index, place in enumerate(columns)}, list(KINDS)

    def order(d: RunDecision) -> tuple[int, str, str, int, int]:
        if d.shapes:
            return -1, "", "", d.context.position or 0, 0
        place = places.get((d.dataset, d.column), len(places))
        return place, f"{d.dataset} {d.column}", d.attribute or "", kinds.index(d.kind), -d.rows

    return sorted(decisions, key=order)


def make_consistent(draft: Draft) -> None:
    """What must follow from a change, so that the run's decisions always make a valid spec."""
    if draft.state.is_profiled():
        for kind in KINDS.values():
            kind.reconcile(draft)
