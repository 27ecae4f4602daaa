"""One row for each key of a source table, with columns that sum up its rows."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, Self, cast, get_args

import numpy as np
import pyarrow as pa
from pydantic import Field

from harmolog.primitives.engine.cells import Cells, Row, State, Trace
from harmolog.primitives.engine.findings import Doubt, StepReport
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.names import ColumnName, Names, Part
from harmolog.primitives.engine.rows import NO_ROW, Indices, Stack
from harmolog.primitives.engine.steps.grouping import GroupingStep
from harmolog.primitives.engine.steps.step import Context, TableStep
from harmolog.primitives.engine.summaries import Rule, summarize, summarize_one
from harmolog.primitives.errors import InputError
from harmolog.primitives.wording import counted, quoted

IN_FILE_ORDER = "in file order"
_RULES = [rule for rule in get_args(Rule) if rule != "agree"]
_ALIASES = {"min": "least", "max": "greatest"}
_ITEM = re.compile(r"\s*(?:([^=()|,;]+?)\s*=\s*)?(\w+)\s*\(((?:\[[^\]]*\]|\([^()]*\)|[^()\[])*)\)\s*(?:[|,;]|$)")
_ORDERED = ("first", "last", "list")


class Aggregate(Part):
    rule: Rule
    of: ColumnName | None = None
    """With none, `count` counts the rows."""
    name: str | None = None
    """The new column that takes the place of `of`. With none, that keeps its name."""


class Group(GroupingStep, TableStep):
    """Makes one row of those with the same `keys`. A column that no aggregate names must agree in them."""

    step: Literal["group"] = "group"
    keys: tuple[str, ...] = Field(min_length=1)
    aggregates: tuple[Aggregate, ...] = ()
    order: ColumnName | None = None
    """The column that puts a group's rows in order. With none, they go in the file's."""

    answer_kind = "group"

    @classmethod
    def parse(cls, names: Names, column: str, value: str, target: str) -> Self:
        keys, by = names.several(column), target.removeprefix("by ").strip()
        if not keys:
            raise InputError("A group needs its keys in `column`, such as `id` or `id + visit`.")
        order = _named(names, by) if by not in ("", IN_FILE_ORDER) else None
        return cls(dataset=names.dataset, keys=keys, aggregates=tuple(_aggregates(names, value, keys)), order=order)

    def sentence(self) -> str:
        each = [
            f"{a.rule}({a.of.column if a.of else ''})" + (f" as {a.name}" if a.name else "") for a in self.aggregates
        ]
        ordered = f", in the order of {self.order.column!r}" if self.order else ""
        rules = f", with {', '.join(each)}" if each else ""
        return f"Make one row of {self.dataset} for each {quoted(self.keys)}{rules}{ordered}."

    def reads(self) -> list[ColumnName]:
        return list(dict.fromkeys(filter(None, [*self.own(*self.keys), *(a.of for a in self.aggregates), self.order])))

    def makes(self) -> list[ColumnName]:
        return self.own(*(each.name for each in self.aggregates if each.name))

    def selects_by(self) -> list[ColumnName]:
        return self.own(*self.keys)

    def takes_away(self) -> list[ColumnName]:
        kept = {*self._by_column(), *self.own(*self.keys)}
        return [each.of for each in self.aggregates if each.of and each.of not in kept]

    def made_from(self) -> dict[ColumnName, list[ColumnName]]:
        return {name: [self._source(a), *filter(None, [self._order(a)])] for name, a in self._by_column().items()}

    def _by_column(self) -> dict[ColumnName, Aggregate]:
        return {self.own(each.name)[0] if each.name else self._source(each): each for each in self.aggregates}

    def _source(self, aggregate: Aggregate) -> ColumnName:
        return aggregate.of or self.own(*self.keys)[0]

    def _order(self, aggregate: Aggregate) -> ColumnName | None:
        return self.order if aggregate.rule in _ORDERED else None

    def writes(self, index: int, name: ColumnName, layout: Layout) -> bool:
        return any(name.dataset in stack and self.dataset in stack for stack in layout.stacks_before[index])

    def plan(self, index: int, layout: Layout) -> None:
        super().plan(index, layout)
        self.require_joined(self.dataset, layout)
        if len(self._by_column()) < len(self.aggregates) or not self._by_column().keys().isdisjoint(self.selects_by()):
            raise self.fault("It would write twice to one column, or to a key. Name the result: `n = count(x)`.")

    def doubts(self, layout: Layout) -> list[Doubt]:
        stack = layout.stack_of(self.dataset)
        mapped = (name for fills in layout.fills.values() for name in fills[0].columns if name.dataset in stack)
        return [self._doubt(name, layout) for name in dict.fromkeys(mapped) if name not in self.selects_by()]

    def _doubt(self, name: ColumnName, layout: Layout) -> Doubt:
        return Doubt(
            f"grouped rows agree on {name.column}", self._unsettled(name), tuple(layout.attributes_fed([name]))
        )

    def _unsettled(self, name: ColumnName) -> str:
        rows = f"Rows with the same {' and '.join(self.keys)} disagree on {name.column}"
        if aggregate := self._by_column().get(name):
            return f"{rows}, and `{aggregate.rule}` does not settle it: they tie, or cannot be put in order."
        return f"{rows}. Give the group a rule for it, such as last({name.column})."

    def key(self, index: int, stack: Stack, layout: Layout) -> list[pa.ChunkedArray]:
        return [stack.columns[name] for name in self.own(*self.keys)]

    def apply(self, stacks: list[Stack], context: Context) -> Stack:
        [stack], named = stacks, self._by_column()
        groups = self.groups(context.index, stack, context.layout)
        result = replace(stack, columns={}).grouped(_origin(context.index), groups)
        order = Cells.of(stack.columns[self.order]) if self.order else None
        for name in dict.fromkeys([*self.rest(stack).columns, *named]):
            each = named.get(name) or Aggregate(rule="agree", of=name)
            cells = Cells.of(stack.columns[each.of]) if each.of else Cells.all(stack.rows, "row", State.FILLED)
            summary = summarize(each.rule, cells, groups, order if self._order(each) else None)
            result = result.adding(name, summary.cells.at(np.arange(groups.count)))
            result = self._doubting(result, name, summary.marks, context)
        return result

    def _doubting(self, stack: Stack, name: ColumnName, marks: Indices, context: Context) -> Stack:
        """A later step would take the first of the cells for all of them, so then a disagreement is refused."""
        rows = np.flatnonzero(marks != NO_ROW)
        if not len(rows):
            return stack
        if context.layout.read_by_table_steps.get(name, 0) > context.index:
            where = f"{counted(len(rows), 'group')}, first that of {stack.place(self.dataset, rows[0])}"
            context.tally.refusal = f"{self._unsettled(name)} A later step reads it. It is so in {where}."
        doubt = self._doubt(name, context.layout).name
        return stack.marking(doubt, context.index, marks) if doubt in context.layout.watched else stack

    def effect(self, report: StepReport) -> str:
        return f"{counted(report.rows_before, 'row')} became {report.rows_after:,}"

    def trace(self, index: int, name: ColumnName, row: Row) -> Trace:
        members, each = row.members(_origin(index)), self._by_column().get(name) or Aggregate(rule="agree", of=name)
        if not members:
            return Trace()
        cells, by = [member.cell(self._source(each), index) for member in members], self._order(each)
        order = [member.cell(by, index) for member in members] if by else []
        text = summarize_one(each.rule, cells, order).cells.only()[0] if each.of else str(len(members))
        state = State.OPEN if any(cell.state == State.OPEN for cell in cells) else State.FILLED
        return Trace.of(text, state, [*cells, *order], [index])


def _named(names: Names, text: str) -> ColumnName:
    found = names.find_column(None, text if names.has(text) else text.strip("[] "))
    return ColumnName(dataset=found.dataset or names.dataset, column=found.column)


def _aggregates(names: Names, text: str, keys: tuple[str, ...]) -> Iterator[Aggregate]:
    """`last(*)` is for the columns that nothing else names. A result keeps its column's name, where only one can."""
    items = [(name, rule, of, "*" in inner) for name, rule, inner in _items(text) for of in _columns(names, inner)]
    named = {of for _, _, of, starred in items if not starred} | {
        ColumnName(dataset=names.dataset, column=k) for k in keys
    }
    items = [item for item in items if not (item[3] and item[2] in named)]
    uses = Counter(of for name, _, of, _ in items if not name)
    for name, rule, of, _ in items:
        if of is None and rule != "count":
            raise InputError(f"{rule} needs a column, as in {rule}(weight).")
        own = "" if of and uses[of] == 1 and rule != "count" else f"{rule}_{of.column}" if of else rule
        yield Aggregate(rule=cast(Rule, rule), of=of, name=names.new(name or own) if name or own else None)


def _columns(names: Names, text: str) -> list[ColumnName | None]:
    if "*" in text:
        return [ColumnName(dataset=names.dataset, column=column) for column in names.several(text)]
    return [_named(names, text) if text else None]


def _items(text: str) -> Iterator[tuple[str, str, str]]:
    while text.strip():
        item = _ITEM.match(text)
        rule = _ALIASES.get(item[2].lower(), item[2].lower()) if item else ""
        if not item or rule not in _RULES:
            raise InputError(
                f"A group's value lists rules, such as `last(weight) | n = count()`, and cannot have {text.strip()!r}. "
                f"The rules are {', '.join(_RULES)}."
            )
        yield (item[1] or "").strip("[] "), rule, item[3].strip()
        text = text[item.end() :]


def _origin(index: int) -> str:
    return f"/group/{index}"
