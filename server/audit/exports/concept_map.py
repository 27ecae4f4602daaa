"""An output's codes and concepts, as OMOP's source_to_concept_map. Like the output, it holds source values."""

import io
from collections.abc import Iterator

import pyarrow as pa

from harmolog.primitives.engine.steps.concepts import Code, MapConcepts
from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.write import write_stream
from harmolog.primitives.wording import counted
from harmolog.server.audit.exports.format import ExportRequest, Format, Rendered
from harmolog.server.door.work import Work
from harmolog.server.runs.codes import LOCAL
from harmolog.server.runs.kinds.vocabulary import VocabularyDecision, code_names, concepts_of
from harmolog.server.runs.loading import load_run
from harmolog.server.runs.state import RunState
from harmolog.server.runs.stored import StoredOutput

# Each field with its length, in the order of the field list.
_FIELDS = {"source_code": 50, "source_concept_id": 10, "source_vocabulary_id": 20, "source_code_description": 255}
_FIELDS |= {"target_concept_id": 10, "target_vocabulary_id": 20, "valid_start_date": 10, "valid_end_date": 10}
_FIELDS |= {"invalid_reason": 1}
_ALWAYS = ("1970-01-01", "2099-12-31", "")


def _render(work: Work, request: ExportRequest) -> Rendered:
    stored = StoredOutput.find(work, request.run, request.output)
    steps = {(s.dataset, s.column, s.attribute): s for s in stored.spec.steps if isinstance(s, MapConcepts)}
    looked_up = [
        (d, steps[d.dataset, d.column, d.mapped.attribute])
        for d in stored.decisions
        if isinstance(d, VocabularyDecision)
    ]
    if not looked_up:
        raise InputError(f"Run {stored.run.id} maps no codes to concepts. A run with --target omop does.")
    state = load_run(work.connection, stored.run)
    rows = sorted({row for decision, step in looked_up for row in _rows(state, decision, step)})
    columns = {name: [row[at][:length] for row in rows] for at, (name, length) in enumerate(_FIELDS.items())}
    cells, sink = pa.table(columns, pa.schema(dict.fromkeys(_FIELDS, pa.string()))), io.BytesIO()
    write_stream(cells, sink, "csv", for_spreadsheet=request.for_spreadsheet)
    waiting = sum(len(step.open) for _, step in looked_up)
    notes = [f"Left out until they are answered: {counted(waiting, 'code')}."] * bool(waiting)
    return Rendered(sink.getvalue(), [stored.node.id], notes)


def _rows(state: RunState, decision: VocabularyDecision, step: MapConcepts) -> Iterator[tuple[str, ...]]:
    codes, names = [*step.values, *step.left_out], code_names(state, decision)
    ids = [*(int(id) for code in codes for id in step.concepts(code)), *(code.concept for code in step.codes.values())]
    terms = concepts_of(state, decision).by_id(ids)
    for code in codes:
        own = terms.get(step.codes.get(code, Code()).concept)
        vocabulary = own.vocabulary if own else step.dataset if step.unit == LOCAL else step.unit or ""
        source = code, str(own.id if own else 0), vocabulary, names.get(code) or (own.name if own else "")
        for id in step.concepts(code):
            yield *source, id, terms[int(id)].vocabulary if int(id) else "None", *_ALWAYS


FORMATS = {"source_to_concept_map": Format(".source_to_concept_map.csv", "text/csv", _render)}
