"""Which cell a merged row gets, where its rows disagree."""

from typing import Literal

from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.engine.steps.step import Stage, Step

Choice = Literal["first", "last", "least", "greatest", "any", "list", "empty"]


class Choose(Step):
    """Settles an attribute on which the rows disagree that are merged with those of `dataset`."""

    step: Literal["choose"] = "choose"
    dataset: str
    attribute: str
    rule: Choice
    order: ColumnName | None = None
    """The source column that puts the rows in order. With none, they go in the file's."""

    stage = Stage.CHOICES

    def sentence(self) -> str:
        by = f" by {self.order.column!r}" if self.order else ""
        what = {"empty": "leave it empty", "list": f"list them all{by}", "any": "say yes if any does"}
        return f"Where merged rows disagree on {self.attribute}, {what.get(self.rule, f'take the {self.rule}{by}')}."

    def reads(self) -> list[ColumnName]:
        return [self.order] if self.order else []

    def feeds(self, layout: Layout) -> list[str]:
        return [self.attribute]

    def plan(self, index: int, layout: Layout) -> None:
        super().plan(index, layout)
        attribute, stack = layout.attribute(self.attribute), layout.stack_of(self.dataset)
        self.require_joined(self.dataset, layout)
        if self.rule == "list" and not (attribute.many or attribute.takes_any_text):
            raise self.fault(f"{self.attribute} takes one value.")
        layout.choices[stack[0], self.attribute] = index, self
