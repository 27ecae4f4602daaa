"""Answers files: reading one, and writing a run's questions as one."""

from collections.abc import Sequence

import pyarrow as pa

from harmolog.lineage.decisions.decision import Decision
from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.read import read_table
from harmolog.server.door.files import File
from harmolog.server.runs.answers import UNANSWERED, Answer

_REQUIRED = ("kind", "column", "value", "target")
_FIELDS = (*_REQUIRED, "dataset", "attribute", "reason", "question")
_GUIDANCE = ("rows", "suggestion", "other_candidates", "why_asked")


def read_answers(file: File) -> tuple[list[Answer], list[str]]:
    """The answers, and notes on what was ignored."""
    with file.on_disk() as path:
        cells = read_table(path, name=file.name).cells
    cells = cells.rename_columns([name.strip().lower() for name in cells.column_names])
    if missing := [name for name in _REQUIRED if name not in cells.column_names]:
        raise InputError(
            f"{file.name} is not an answers file: it lacks {', '.join(missing)}. Its header must have "
            f"{','.join(_REQUIRED)}, and has {','.join(cells.column_names[:12])}."
        )
    if len(set(cells.column_names)) < cells.num_columns or any(f"{name} (2)" in cells.column_names for name in _FIELDS):
        raise InputError(f"{file.name} has two columns of one name: {','.join(cells.column_names)}. Remove one.")
    rows = cells.select([name for name in _FIELDS if name in cells.column_names]).to_pylist()
    answers = [
        Answer(**row, source=f"{file.base_name}, row {number} under the header")
        for number, row in enumerate(rows, start=1)
        if any(cell.strip() for cell in row.values())
    ]
    unknown = [name for name in cells.column_names if name not in (*_FIELDS, *_GUIDANCE)]
    return answers, [f"Ignored in {file.base_name}: column {', '.join(unknown)}."] if unknown else []


def questions_table(questions: Sequence[Decision]) -> pa.Table:
    """Each target is `?`, because an empty one would mean "leave out" in a row that nobody looked at."""
    rows = [
        {
            "kind": question.kind,
            "dataset": question.dataset,
            "column": question.column,
            "value": question.value,
            "attribute": question.attribute,
            "target": UNANSWERED,
            "reason": "",
            "rows": str(question.rows),
            "suggestion": " ".join(candidate.target for candidate in question.candidates[:1]),
            "other_candidates": " | ".join(candidate.target for candidate in question.candidates[1:5]),
            "why_asked": question.reason,
            "question": question.id,
        }
        for question in questions
    ]
    names = ("kind", "dataset", "column", "value", "attribute", "target", "reason", *_GUIDANCE, "question")
    return pa.table({name: pa.array([row[name] or "" for row in rows], pa.string()) for name in names})
