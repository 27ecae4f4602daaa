"""A condition that the output must meet, and what a person said about the rows that fail it."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
import pyarrow as pa

from harmolog.primitives.engine.cells import Cells, Row, State, Trace
from harmolog.primitives.engine.expressions.functions import check_expression
from harmolog.primitives.engine.expressions.tree import Call, Expression, columns_in, nodes
from harmolog.primitives.engine.findings import StepReport, Tally
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.rows import Indices
from harmolog.primitives.engine.sheet import ACROSS_ROWS, Sheet
from harmolog.primitives.engine.steps.step import Stage, Step
from harmolog.primitives.tables.buffers import to_numpy
from harmolog.primitives.tables.parts import row_digests
from harmolog.primitives.wording import counted

Action = Literal["keep", "empty", "drop"]
FATES: tuple[Action | Literal["open"], ...] = ("keep", "empty", "drop", "open")
"""What becomes of a failing row. Its origin has the position in this list."""
MOST_LISTED = 10_000
"""Where more rows fail, they have one fingerprint together, so that neither memory nor a spec grows with them."""
_TOGETHER = "all-"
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
    required: bool = False
    """Whether the standard refuses an output that fails it, so that nobody can waive it."""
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

    def answers(self) -> dict[str, int]:
        """Each fate, by its fingerprint."""
        return {mark: fate for fate, marks in enumerate((self.keep, self.empty, self.drop)) for mark in marks}

    def answers_for(self, together: str | None) -> dict[str, int]:
        """Those that hold where the failing rows have this fingerprint together, or else each its own."""
        return {
            mark: fate
            for mark, fate in self.answers().items()
            if (mark == together if together else not mark.startswith(_TOGETHER))
        }

    def expected_together(self) -> str | None:
        return next((mark for mark in self.answers() if mark.startswith(_TOGETHER)), None)

    def together(self, counts: Counter[str]) -> str | None:
        """The fingerprint of all the rows that `count` was given, if they are too many to list."""
        many = counts["failed"] > MOST_LISTED
        return _TOGETHER + fingerprint(self.name, f"{counts['failed']} {counts['digest'] % 2**64}") if many else None

    def listed(self, rows: Indices, counts: Counter[str]) -> Indices:
        """Of the next failing rows, those that may yet need a fingerprint of their own."""
        return rows[: max(MOST_LISTED - counts["failed"], 0)]

    def count(self, sheet: Sheet, rows: Indices, marks: Indices, tally: Tally) -> None:
        """Sums, so it does not matter how the failing rows are ordered or cut."""
        digests = marks[rows].astype(np.uint64)
        if cells := {name: sheet.cells[name].take(rows).coded() for name in self._telling(sheet)}:
            digests ^= to_numpy(row_digests(pa.table(cells))[0])
        tally.add(failed=len(rows), digest=int(digests.sum()))

    def fingerprints(self, sheet: Sheet, rows: Indices, marks: Indices, seen: Counter[str]) -> Iterator[str]:
        """Each row's own, which also says how many were like it."""
        columns = (sheet.cells[name].at(rows).to_pylist() for name in self._telling(sheet))
        for cells in zip(map(str, marks[rows].tolist()), *columns, strict=True):
            seen[text := "\0".join(cells)] += 1
            yield fingerprint(self.name, f"{text}\0{seen[text]}")

    def _telling(self, sheet: Sheet) -> list[str]:
        """What tells a failing row in another file: its identifiers, and its cells in doubt."""
        identifiers = [name for name, attribute in sheet.attributes.items() if attribute.identifier]
        return sorted({*identifiers, *set(self.tested).intersection(self.attributes)})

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
