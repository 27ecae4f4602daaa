"""A list from indicator columns, such as REDCap's checkboxes."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field

from harmolog.primitives.engine.conversion import BAR
from harmolog.primitives.engine.lists import joined
from harmolog.primitives.engine.names import ColumnName, Names
from harmolog.primitives.engine.rows import encode
from harmolog.primitives.engine.steps.cellwise import CellwiseStep
from harmolog.primitives.engine.summaries import ticked
from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.buffers import from_numpy, text_scalar
from harmolog.primitives.tables.table import Table
from harmolog.primitives.wording import quoted

_STEM = re.compile(r".*(?:[_:=./]|\s-)\s*", re.DOTALL)


class Gather(CellwiseStep):
    """Replaces indicator columns with `column`, which lists those that are ticked.

    A cell that is neither ticked nor unticked is listed with its text, as `Asthma: unknown`, to be decided as a value.
    """

    step: Literal["gather"] = "gather"
    labels: tuple[tuple[str, str], ...] = Field(min_length=1)
    """Each indicator column, and the value that it stands for."""
    column: str

    answer_kind = "gather"

    @classmethod
    def parse(cls, names: Names, column: str, value: str, target: str) -> Self:
        columns = names.several(column)
        if not columns or not value:
            raise InputError(
                "A gather needs the indicator columns in `column` (`asthma | gout`, or `meds___*`), and a name for "
                "their list in `value`."
            )
        return cls(dataset=names.dataset, labels=labels_of(columns, {}), column=names.new(value))

    def fitted(self, table: Table) -> Self:
        for column, _ in self.labels:
            codes = set(table.cells[column].unique().to_pylist())
            if {"1", "2"} <= codes and "0" not in codes:
                raise InputError(
                    f"{column!r} is coded 1 and 2, and either may be yes. Gather a transform of it, such as "
                    f'[{column}] = "1".'
                )
        return self.model_copy(update={"labels": labels_of(list(dict(self.labels)), table.descriptions)})

    def sentence(self) -> str:
        return f"List in {self.column!r} which of {quoted(dict(self.labels))} of {self.dataset} are ticked."

    def reads(self) -> list[ColumnName]:
        return self.own(*(column for column, _ in self.labels))

    def makes(self) -> list[ColumnName]:
        return self.own(self.column)

    def takes_away(self) -> list[ColumnName]:
        return self.reads()

    def compute(self, columns: Sequence[pa.Array]) -> list[pa.Array]:
        rows, texts = [], []
        for (_, text), cells in zip(self.labels, columns, strict=True):
            codes, values = encode(pa.chunked_array([cells]))
            label = text_scalar(text)
            others = pc.binary_join_element_wise(label, pc.replace_substring(values, BAR, "/"), text_scalar(": "))
            rows.append(np.flatnonzero(~ticked(values, "unticked")[codes]))
            texts.append(
                pc.if_else(from_numpy(ticked(values, "ticked")), label, others).take(from_numpy(codes[rows[-1]]))
            )
        return [joined(np.concatenate(rows), pa.concat_arrays(texts), len(columns[0]))]


def labels_of(columns: Sequence[str], descriptions: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    """What tells the columns apart: `Aspirin` of `meds_Aspirin` and of `Medicines (choice=Aspirin)`.

    Their descriptions are used where those begin alike, as a dictionary's do, or the names differ only in a code.
    """
    named, said = _own_words(columns), [descriptions.get(column, "") for column in columns]
    described = _own_words(said) if all(said) and len(set(said)) == len(said) else []
    coded = described and (any(label.isdigit() for label in named) or (described != said and "___" in columns[0]))
    labels = described if coded else [label.replace("_", " ").strip() for label in named]
    return tuple((column, label.replace(BAR, "/") or column) for column, label in zip(columns, labels, strict=True))


def stem_of(header: str) -> str:
    """What the indicators of one question would share."""
    return found[0] if (found := _STEM.match(header)) else ""


def _own_words(texts: Sequence[str]) -> list[str]:
    stem = stem_of(
        "".join(a for a, _ in takewhile(lambda pair: pair[0] == pair[1], zip(min(texts), max(texts), strict=False)))
    )
    bracketed = stem.count("(") > stem.count(")")
    return [text[len(stem) :].removesuffix(")" * bracketed) for text in texts]
