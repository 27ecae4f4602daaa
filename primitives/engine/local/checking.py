"""Running a spec's checks on the mapped rows: finding those that fail, and doing to each what was answered."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from harmolog.primitives.engine.cells import Cells, State
from harmolog.primitives.engine.findings import EXAMPLES, Tally
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.local.all_rows import AllRows
from harmolog.primitives.engine.rows import NO_ROW, Indices, Mask, Stack
from harmolog.primitives.engine.sheet import Sheet
from harmolog.primitives.engine.steps.check import FATES, Check, checks_among, fingerprint, origin_of
from harmolog.primitives.engine.steps.step import Step

_KEEP, _EMPTY, _DROP, _OPEN = range(len(FATES))


class Finding(BaseModel):
    """How an output fared in one check. It quotes no cell."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    name: str
    attributes: tuple[str, ...]
    rows: int
    """The rows that await an answer, or else those that were waived. 0 too where the table fails as a whole."""
    status: Literal["passed", "open", "waived"]
    says: str
    """What a failure means, and for an open check the first rows that fail."""
    emptied: int = 0
    dropped: int = 0
    unanswered: tuple[str, ...] = Field(default=(), exclude=True)
    """The fingerprints that an answer would cover."""
    required: bool = Field(default=False, exclude=True)


@dataclass
class Again(Exception):
    """Rows were written on a guess about all of them that has proved wrong, so the pass must be made again."""

    known: Sequence[AllRows] = ()
    together: Mapping[int, str | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Mapped:
    """A stack's rows, and the cells that they give each attribute."""

    stack: Stack
    cells: dict[str, Cells]

    def take(self, rows: Indices) -> "Mapped":
        return Mapped(self.stack.take(rows), {name: cells.take(rows) for name, cells in self.cells.items()})


@dataclass
class Checking:
    steps: Sequence[Step]
    layout: Layout
    tallies: list[Tally]
    known: Sequence[AllRows] | None = None
    """None where all rows come at once. Else what earlier passes learnt of them: as mapped, then as answers leave them.
    Until the first is known, checks that compare rows are taken to pass."""

    def __post_init__(self) -> None:
        self.checks = checks_among(self.steps)
        self._comparing = {i: c.condition for i, c in self.checks.items() if c.condition and c.compares_rows}
        self._settles = any(check.empty or check.drop for check in self.checks.values())
        self._learnt = AllRows(list(self._comparing.values()), self.layout.attributes)
        self._last: Sheet | None = None
        self.rows = 0
        self.assume({index: check.expected_together() for index, check in self.checks.items()})

    def assume(self, together: Mapping[int, str | None]) -> None:
        """For each check, the fingerprint that its failing rows have together, or None if each has its own."""
        self._together = together
        self._answers = {index: check.answers_for(together[index]) for index, check in self.checks.items()}

    def run(self, parts: list[Mapped]) -> list[Mapped]:
        """All checks see the same cells, so no answer depends on another. What one has settled, no other asks."""
        if not self.checks or not parts:
            return parts
        stacks, sheet = [part.stack for part in parts], self._sheet(parts).following(self._last)
        self._last, tested = sheet, self._testable(sheet, 0)
        found = {index: self._failing(index, sheet, stacks) for index in tested}
        fates = {index: fate for index, (fate, _) in found.items() if fate.max(initial=NO_ROW) != NO_ROW}
        dropped = reduce(np.logical_or, (fate == _DROP for fate in fates.values()), np.zeros(sheet.rows, np.bool_))
        if self._settles:
            self._forget_settled(sheet, fates, dropped)
        self.rows += sheet.rows
        if not fates:
            return [Mapped(part.stack.unmarked(), part.cells) for part in parts]
        for index, fate in fates.items():
            self._count(index, fate, found[index][1], stacks)
        done, start = [], 0
        for part in parts:
            rows, start = slice(start, start + part.stack.rows), start + part.stack.rows
            own = {index: fate[rows] for index, fate in fates.items()}
            stack = part.stack.unmarked()
            stack = replace(
                stack, origins=stack.origins | {origin_of(at): fate.astype(np.int32) for at, fate in own.items()}
            )
            checked = Mapped(stack, self._emptied(part.cells, own, {_EMPTY: State.LEFT_OUT, _OPEN: State.OPEN}))
            done.append(checked.take(np.flatnonzero(~dropped[rows])) if dropped.any() else checked)
        return done

    def confirm(self) -> None:
        """Call after the last batch. Raises `Again`."""
        found = {at: check.together(self.tallies[at].counts) for at, check in self.checks.items()}
        together = {at: found[at] if self.tallies[at].counts else self._together[at] for at in self.checks}
        if any(check.answers_for(together[at]) != self._answers[at] for at, check in self.checks.items()):
            raise Again((self.known or ())[:1], together)
        if self.known is not None and self._learnt.rows and self._were_wrong():
            raise Again([*self.known, self._learnt], together)

    def finish(self) -> None:
        met: Counter[tuple[str, str]] = Counter()
        for tally in self.tallies:
            met.update(tally.met)
        for index, check in self.checks.items():
            if counts := self.tallies[index].counts:
                counts.update(rows_before=self.rows, rows_after=self.rows - counts["drop"])
            if counts["open"] and (together := check.together(counts)):
                self.tallies[index].unanswered = [together]
            for mark in [fingerprint(*key) for key, rows in met.items() if key[0] == check.name and not rows]:
                self.tallies[index].add(whole=1)
                self.tallies[index].unanswered += [] if mark in check.answers() else [mark]

    def findings(self) -> list[Finding]:
        return [_finding(check, self.tallies[index]) for index, check in self.checks.items()]

    def learn(self, sheet: Sheet) -> None:
        self._learnt.add(sheet)

    def _testable(self, sheet: Sheet, stage: int) -> list[int]:
        """The checks that can be settled on this sheet now. It is kept for the others, if its stage is next."""
        if self.known is not None and stage < len(self.known):
            sheet.among(self.known[stage], self.rows)
        elif self.known is not None and self._comparing:
            if stage == len(self.known):
                self.learn(sheet)
            return [index for index in self.checks if index not in self._comparing]
        return list(self.checks)

    def _were_wrong(self) -> bool:
        """Whether what has been learnt could change this pass's result."""
        asks = any(self.tallies[at].counts["open"] for at in self._comparing)
        return asks if self.known else self._learnt.any_fails()

    def _sheet(self, parts: Sequence[Mapped]) -> Sheet:
        cells = {name: Cells.stacked([part.cells[name] for part in parts]) for name in self.layout.attributes}
        return Sheet(cells, self.layout.attributes, sum(part.stack.rows for part in parts))

    def _failing(self, index: int, sheet: Sheet, stacks: Sequence[Stack]) -> tuple[Indices, dict[int, str]]:
        """Each row's fate, which is NO_ROW where it passes, and by their row the fingerprints that are listed."""
        check, fates = self.checks[index], np.full(sheet.rows, NO_ROW, np.int8)
        marks = fates if check.condition else np.concatenate([stack.marks(check.name) for stack in stacks])
        rows = np.flatnonzero(sheet.fails(check.condition) if check.condition else marks != NO_ROW)
        if not len(rows):
            return fates, {}
        tally, answers, together = self.tallies[index], self._answers[index], self._together[index]
        listed = rows[:0] if together else check.listed(rows, tally.counts)
        check.count(sheet, rows, marks, tally)
        fingerprints = list(check.fingerprints(sheet, listed, marks, tally.alike))
        fates[rows] = answers.get(together or "", _OPEN)
        fates[listed] = [answers.get(mark, _OPEN) for mark in fingerprints]
        return fates, dict(zip(listed.tolist(), fingerprints, strict=True))

    def _forget_settled(self, sheet: Sheet, fates: dict[int, Indices], dropped: Mask) -> None:
        emptied = self._emptied(sheet.cells, fates, {_EMPTY: State.OPEN})
        left = {name: cells.without(dropped, State.OPEN) for name, cells in emptied.items()}
        after = Sheet(left, sheet.attributes, sheet.rows)
        tested = self._testable(after, 1)
        for index, fate in fates.items():
            condition = self.checks[index].condition
            passes = ~after.fails(condition) if condition and index in tested else False
            fate[((fate == _OPEN) & passes) | ((fate != _DROP) & dropped)] = NO_ROW

    def _emptied(
        self, cells: Mapping[str, Cells], fates: Mapping[int, Indices], states: Mapping[int, State]
    ) -> dict[str, Cells]:
        result = dict(cells)
        for index, fate in fates.items():
            for name in result.keys() & self.checks[index].attributes:
                for which, state in states.items():
                    result[name] = result[name].without(fate == which, state)
        return result

    def _count(self, index: int, fates: Indices, marks: dict[int, str], stacks: list[Stack]) -> None:
        tally, waiting = self.tallies[index], np.flatnonzero(fates == _OPEN)
        counts: dict[str, int] = {name: int(np.count_nonzero(fates == at)) for at, name in enumerate(FATES)}
        tally.add(**counts)
        tally.unanswered += [mark for row, mark in marks.items() if fates[row] == _OPEN]
        tally.examples += [self._place(stacks, row) for row in waiting[: EXAMPLES - len(tally.examples)]]

    def _place(self, stacks: Sequence[Stack], row: int) -> str:
        if row >= stacks[0].rows:
            return self._place(stacks[1:], row - stacks[0].rows)
        name = next(name for name in stacks[0].datasets if stacks[0].origins[name][row] != NO_ROW)
        return stacks[0].place(name, row) + (f" of {name}" if self.layout.datasets[1:] else "")


def _finding(check: Check, tally: Tally) -> Finding:
    counts = tally.counts
    return Finding(
        name=check.name,
        attributes=check.attributes,
        rows=counts["open"] or counts["keep"],
        status="open" if tally.unanswered else "waived" if counts["keep"] or counts["whole"] else "passed",
        says=check.failure(tally),
        emptied=counts["empty"],
        dropped=counts["drop"],
        unanswered=tuple(tally.unanswered),
        required=check.required,
    )
