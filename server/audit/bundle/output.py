"""A bundle's output, in the form in which `explain` and `diff` take a stored one."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from harmolog.lineage.contents.blocks import Part
from harmolog.lineage.queries.datasets import Dataset
from harmolog.primitives.deliver.tables import MadeTable, make_tables
from harmolog.primitives.engine.cells import SourceCell, State, Trace
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.spec import Spec, parse_spec
from harmolog.primitives.engine.steps.map import MapColumn
from harmolog.primitives.engine.steps.step import Stage
from harmolog.primitives.tables.column_words import is_missing
from harmolog.server.audit.bundle import origins
from harmolog.server.audit.bundle.bundle import Bundle
from harmolog.server.audit.bundle.manifest import ORIGINS, OUTPUT
from harmolog.server.audit.bundle.proof import Proof
from harmolog.server.audit.bundle.redaction import REDACTED, WHOLE
from harmolog.server.audit.bundle.replaying import Replayed
from harmolog.server.privacy.disclosure import WITHHELD
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.kinds.registry import typed
from harmolog.server.runs.kinds.value import ValueDecision
from harmolog.server.runs.stored import StoredOutput

Origin = Mapping[str, list[int]]
_STATES = {"accepted": State.FILLED, "unmatched": State.LEFT_OUT, "open": State.OPEN}


class BundledOutput(StoredOutput):
    """It has no connection."""

    has_blocks = False

    def __init__(self, bundle: Bundle) -> None:
        self.bundle, self.run, self.node = bundle, bundle.run, bundle.nodes[bundle.output.id]
        self.require_held("Explaining or comparing a bundle")

    @property
    def stale(self) -> bool:
        return self.bundle.manifest.stale

    @cached_property
    def datasets(self) -> dict[str, Dataset]:
        return self.bundle.datasets

    @cached_property
    def makers(self) -> list[list[str]]:
        return list(self.bundle.nodes[self.output.spec].attributes["steps"])

    @cached_property
    def decisions(self) -> list[RunDecision]:
        return [typed(found) for id, found in self.bundle.decisions.items() if id in self.node.attributes["cells"]]

    def members(self, **wanted: Collection[str]) -> list[RunDecision]:
        return [d for d in self.decisions if all(getattr(d, name) in texts for name, texts in wanted.items())]

    @cached_property
    def made(self) -> dict[str, MadeTable]:
        return make_tables(self.spec, self.table(), self.node.attributes.get("waiting", ()))

    def _row(self, node_id: str, part: Part, row: int) -> pa.Table:
        return self.table(part).slice(row, 1)


class ReplayedOutput(BundledOutput):
    """With the sources, each cell is traced as in the database."""

    def __init__(self, bundle: Bundle, replayed: Replayed) -> None:
        super().__init__(bundle)
        self.replayed, self.spec = replayed, replayed.spec
        self._origins = replayed.made.origins.slice()
        self._sources = {name: cells.slice() for name, cells in replayed.tables.items()}
        for id, (value, target) in replayed.locked.values.items():
            bundle.decisions[id] = bundle.decisions[id].model_copy(update={"value": value, "target": target})

    def table(self, part: Part = "cells") -> pa.Table:
        return self._origins if part == "origins" else self.replayed.made.cells

    def source_table(self, dataset: str) -> pa.Table:
        return self._sources[dataset]

    def source_row(self, dataset: str, row: int) -> Mapping[str, str]:
        return dict(self.source_table(dataset).slice(row, 1).to_pylist()[0])


class InferredOutput(BundledOutput):
    """Without the sources, a cell is traced backward to all that the decisions allow.

    The bundle does not say which of those a row held, since that would tell more of its patient than the output does.
    """

    def __init__(self, bundle: Bundle) -> None:
        super().__init__(bundle)
        self.undetermined = False
        """Whether an empty cell was traced that can be empty for several causes."""
        self._counts: dict[tuple[str, str], int] = {}

    @cached_property
    def spec(self) -> Spec:
        return parse_spec(self.bundle.spec_text.replace(REDACTED, WHOLE, 1))

    @cached_property
    def _layout(self) -> Layout:
        return self.spec.layout()

    @cached_property
    def _tables(self) -> dict[Part, pa.Table]:
        rows = origins.from_text(self.bundle.table(ORIGINS, list(self.datasets)))
        return {"origins": rows, "cells": self.bundle.table(OUTPUT, list(self.output.columns))}

    def table(self, part: Part = "cells") -> pa.Table:
        return self._tables[part]

    def source_row(self, dataset: str, row: int) -> Mapping[str, str]:
        return defaultdict(lambda: WITHHELD)

    def on_values(self, attribute: str) -> list[RunDecision]:
        """The decisions on single values that govern any of its cells."""
        own = (d for d in self.decisions if isinstance(d, ValueDecision) and d.attribute == attribute)
        return [decision for decision in own if self.node.attributes["cells"][decision.id]]

    def trace(self, row: int, attribute: str) -> Trace:
        """`mapped` holds the ids of decisions, since a withheld value names none."""
        (origin,) = self._row("", "origins", row).to_pylist()
        own, causes = self._backward(row, attribute, origin)
        self.undetermined |= not own.result and len(causes) > 1
        inputs = [self._backward(row, name, origin)[0] for name in self._inputs(attribute, origin)]
        return Trace.of(own.result, own.state, [own, *inputs], [])

    def _inputs(self, attribute: str, origin: Origin) -> list[str]:
        """The other attributes that it is computed from."""
        fill, maps = self._layout.fill(self._stack(origin), attribute), self.spec.maps.values()
        read = set(fill.columns if fill else ()) - {step.reads()[0] for step in maps if step.attribute == attribute}
        return list(dict.fromkeys(step.attribute for step in maps if step.reads()[0] in read))

    def _stack(self, origin: Origin) -> list[str]:
        return self._layout.stack_of(next(name for name, rows in origin.items() if rows))

    def _backward(self, row: int, attribute: str, origin: Origin) -> tuple[Trace, set[State]]:
        """With each state that the cell can be in."""
        text = self.table()[attribute][row].as_py()
        maps = {i: step for i, step in self.spec.maps.items() if step.attribute == attribute and origin[step.dataset]}
        around = list(self._around(attribute, origin))
        combined = any(rows[1:] for rows in origin.values()) or any(self._is_list(step) for step in maps.values())
        giving = [d for d in self.on_values(attribute) if _gives(d, text) or (combined and self._lost(d, text, around))]
        mapped = [(i, d) for i, s in maps.items() for d in giving if (d.dataset, d.column) == (s.dataset, s.column)]
        unlisted = combined or not mapped or not self._accounted_for(attribute, text, giving)
        steps = sorted([*(i for i in maps if unlisted or i in dict(mapped)), *around])
        others = self._causes_of_empty(steps) if unlisted and not text else set()
        causes = {_STATES[d.effect] for _, d in mapped} | others
        values = [(maps[i], d.value or WITHHELD) for i, d in mapped]
        told = others == {State.EMPTY} or (text and self._is_copied(attribute, steps))
        values += [(step, text if told else WITHHELD) for step in maps.values() if unlisted]
        sources = list(dict.fromkeys(cell for step, value in values for cell in self._cells(step, value, origin)))
        state = State.FILLED if text else max(causes)
        return Trace(text, state, sources, steps, [(index, decision.id) for index, decision in mapped]), causes

    def decisions_behind(self, traces: Iterable[Trace]) -> list[str]:
        """A question leaves its cells empty, so none stands behind one that is filled."""
        ids = []
        for found in traces:
            own = [*(id for _, id in found.mapped), *(id for index in found.steps for id in self.makers[index])]
            ids += [id for id in own if not found.result or self.bundle.decisions[id].effect != "open"]
        return list(dict.fromkeys(ids))

    def _is_list(self, step: MapColumn) -> bool:
        return self.spec.standard.by_name[step.attribute].many

    def _lost(self, decision: RunDecision, text: str, around: list[int]) -> bool:
        """Whether its target can have been among several that made the cell, and yet not be in it."""
        chosen = any(self.spec.steps[index].stage == Stage.CHOICES for index in around)
        return chosen or not text or not decision.target or is_missing(decision.target)

    def _accounted_for(self, attribute: str, text: str, giving: list[RunDecision]) -> bool:
        """Whether decisions on single values made every cell with this text, and none was converted or copied."""
        if (attribute, text) not in self._counts:
            self._counts[attribute, text] = pc.sum(pc.equal(self.table()[attribute], text)).as_py()
        governed = (self.node.attributes["cells"][d.id] for d in giving if (d.target or "") == text)
        return bool(sum(governed) == self._counts[attribute, text])

    def _around(self, attribute: str, origin: Origin) -> Iterator[int]:
        """The steps, other than maps, that can bear on a cell."""
        stack, checks = self._stack(origin), self.spec.checks
        for index, step in enumerate(self.spec.steps):
            touched = checks[index].attributes if index in checks else step.feeds(self._layout)
            in_row = not step.reads() or any(name.dataset in stack for name in step.reads())
            if index not in self.spec.maps and in_row and (step.changes_rows or attribute in touched):
                yield index

    def _causes_of_empty(self, steps: list[int]) -> set[State]:
        """Beside an empty source, a question or a step that works on the mapped cells can have emptied one."""
        made = [(self.spec.steps[index], self.bundle.decisions[id]) for index in steps for id in self.makers[index]]
        withheld = any(step.withheld for index, step in self.spec.maps.items() if index in steps)
        asking = withheld or any(decision.effect == "open" for _, decision in made)
        emptying = any(step.stage > Stage.PRECEDENCE and decision.effect != "open" for step, decision in made)
        return {State.EMPTY, *[State.OPEN] * asking, *[State.LEFT_OUT] * emptying}

    def _is_copied(self, attribute: str, steps: list[int]) -> bool:
        """Whether a filled cell is its source's very text."""
        others = (self.spec.steps[index] for index in steps if index not in self.spec.maps)
        rewritten = any(attribute in step.feeds(self._layout) for step in others)
        return self.spec.standard.by_name[attribute].takes_any_text and not rewritten

    def _cells(self, step: MapColumn, value: str, origin: Origin) -> Iterator[SourceCell]:
        """Behind a computed column stand other cells than the value that was decided."""
        layout, (read,) = self._layout, step.reads()[:1]
        computed = any(read in made for made in layout.made_from.values())
        for name in layout.read:
            if name not in layout.made and read in layout.made_of([name]):
                rows = origin[name.dataset]
                yield from (SourceCell(name.dataset, at, name.column, WITHHELD if computed else value) for at in rows)


def _gives(decision: RunDecision, text: str) -> bool:
    """A list's cell is made of several targets, and one that is withheld may be any text."""
    return (decision.target or "") in ({text, WITHHELD, *filter(None, text.split("|"))} if text else {""})


def output_in(proof: Proof) -> BundledOutput:
    return ReplayedOutput(proof.bundle, proof.replayed) if proof.replayed else InferredOutput(proof.bundle)
