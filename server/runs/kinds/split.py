"""Cells that hold several values, as a list or as rows. It runs in `primitives/engine/steps/split.py`."""

from collections.abc import Iterator
from typing import Literal

from harmolog.primitives.engine.conversion import BAR
from harmolog.primitives.engine.names import written_names
from harmolog.primitives.engine.steps.split import SEPARATORS
from harmolog.primitives.matching.shapes import list_separator, parallel_lists
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.kinds.proposing import Proposal, ProposedStep
from harmolog.server.runs.kinds.value import ValueDecision
from harmolog.server.runs.state import RunState


class SplitDecision(ProposedStep):
    kind: Literal["split"]

    label = "Split"
    asks = "Split {column} at {value}?"
    reported = "Split {column} at {value} into {target}"
    form = {
        "column": ("Columns", "drug | dose"),
        "value": ("Separator", "|"),
        "target": ("Into a list or rows", "rows"),
    }
    does = "Take the cells apart, and ask about each value once."
    of_codes = frozenset()

    @classmethod
    def proposals(cls, state: RunState, dataset: str) -> Iterator[Proposal]:
        taken: set[str] = set()
        for mapping in (m for m in state.mappings() if m.dataset == dataset and m.column not in taken):
            attribute = mapping.attribute_in(state.standard)
            asked = [d.source for d in ValueDecision.under(state, mapping) if d.status == "open"]
            if attribute.many and (
                separator := list_separator(state.profile(dataset, mapping.column), asked, attribute)
            ):
                why = f"Its cells seem to be lists, and {attribute.name} takes a list."
                yield Proposal(written_names([mapping.column]), _written(separator), "list", why)
            elif not attribute.many and not attribute.identifier and (asked or attribute.takes_any_text):
                for separator, columns in _parallel(state, mapping):
                    taken.update(columns)
                    why = f"These hold lists of equal length, as if each value were a row. {attribute.name} takes one."
                    yield Proposal(written_names(columns), _written(separator), "rows", why)


def _parallel(state: RunState, mapping: RunDecision) -> Iterator[tuple[str, list[str]]]:
    dataset = mapping.dataset
    for separator in (BAR, ";"):
        lists = [
            c for c in state.columns(dataset) if any(separator in text for text in state.profile(dataset, c).counts)
        ]
        if mapping.column in lists and lists[1:]:
            columns = parallel_lists(state.prepared().tables[dataset].select(lists), mapping.column, separator)
            if columns[1:]:
                yield separator, columns
                return


def _written(separator: str) -> str:
    return separator.strip() or next(name for name, each in SEPARATORS.items() if each == separator)
