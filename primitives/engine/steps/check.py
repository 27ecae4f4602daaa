"""A condition that the output must meet, and what a person said about the rows that fail it."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal

from harmolog.primitives.engine.cells import Cells, Row, State, Trace
from harmolog.primitives.engine.expressions.functions import check_expression
from harmolog.primitives.engine.expressions.tree import Call, Expression, columns_in, nodes
from harmolog.primitives.engine.findings import StepReport, Tally
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.rows import Indices
from harmolog.primitives.engine.sheet import ACROSS_ROWS, Sheet
from harmolog.primitives.engine.steps.step import Stage, Step
from harmolog.primitives.wording import counted

Action = Literal["keep", "empty", "drop"]
FATES: tuple[Action | Literal["open"], ...] = ("keep", "empty", "drop", "open")
"""What becomes of a failing row. Its origin has the position in this list."""
_STATES = {"empty": State.LEFT_OUT, "open": State.OPEN}


class Check(Step):
    """Tests the output's rows. In one that fails, the attributes are empty until an answer lists its fingerprint."""

    step: Literal["check"] = "check"
    name: str
    says: str
    """What is wrong with a row that fails. It quotes no cell."""
    attributes: tuple[str, ...]
    """Those whose cells are then in doubt."""
    condition: Expression | None = None
    """What must hold, over the attributes. With none, the rows fail that an earlier step doubts under this name."""
    keep: tuple[str, ...] = ()
    empty: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()

    stage = Stage.CHECKS

    @property
    def tested(self) -> list[str]:
        return [column.column for column in columns_in(self.condition)] if self.condition else []

    @property
    def compares_rows(self) -> bool:
        parts = nodes(self.condition) if self.condition else ()
        return any(isinstance(node, Call) and node.function in ACROSS_ROWS for node in parts)

    def sentence(self) -> str:
        return f"Check {self.name!r}."

    def plan(self, index: int, layout: Layout) -> None:
        if self.condition:
            check_expression(self.condition, ACROSS_ROWS)
            attributes = {name: layout.attribute(name) for name in self.tested}
            Sheet(dict.fromkeys(attributes, Cells.all(0)), attributes, 0).fails(self.condition)
        else:
            layout.watched.add(self.name)

    def fingerprints(self, sheet: Sheet, rows: Indices, marks: Indices, seen: Counter[str]) -> Iterator[str]:
        """What tells a failing row in another file: its identifiers, its cells in doubt, and how many were like it."""
        identifiers = [name for name, attribute in sheet.attributes.items() if attribute.identifier]
        names = sorted({*identifiers, *set(self.tested).intersection(self.attributes)})
        columns = (sheet.cells[name].at(rows).to_pylist() for name in names)
        for cells in zip(map(str, marks[rows].tolist()), *columns, strict=True):
            seen[text := "\0".join(cells)] += 1
            yield fingerprint(self.name, f"{text}\0{seen[text]}")

    def report(self, index: int, tally: Tally) -> StepReport | None:
        counts = tally.counts
        done = {"open": "unanswered", "keep": "waived", "empty": "emptied", "drop": "dropped"}
        if tally.unanswered:
            summary = f"Check {self.name!r} failed. {self.failure(tally)}"
        elif fates := [f"{counted(counts[fate], 'row')} {done[fate]}" for fate in FATES if counts[fate]]:
            summary = f"Check {self.name!r}: {', '.join(fates)}."
        else:
            return None
        rows = {name: counts[name] for name in ("rows_before", "rows_after")}
        return StepReport(step=index, dropped=counts["drop"], summary=summary, **rows)

    def failure(self, tally: Tally) -> str:
        rows = tally.counts["open"]
        examples = ", ".join(dict.fromkeys(tally.examples)) + (", ..." if rows > len(tally.examples) else "")
        return f"{self.says} In {counted(rows, 'row')}: {examples}." if rows else self.says

    def revise(self, index: int, attribute: str, cell: Trace, row: Row) -> Trace:
        fate = row.origin.get(origin_of(index))
        if fate is None or attribute not in self.attributes:
            return cell
        if FATES[fate] == "keep" or not cell.result:
            return Trace.of(cell.result, cell.state, [cell], [index])
        return Trace.of("", _STATES[FATES[fate]], [cell], [index])


def checks_among(steps: Sequence[Step]) -> dict[int, Check]:
    return {index: step for index, step in enumerate(steps) if isinstance(step, Check)}


def origin_of(index: int) -> str:
    return f"check {index}"


def fingerprint(check: str, text: str) -> str:
    return hashlib.blake2b(f"{check}\0{text}".encode(), digest_size=8).hexdigest()
