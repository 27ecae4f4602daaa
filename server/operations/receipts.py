"""The record of a spec that was applied to data which stays where it is, and what that can explain."""

import hashlib
from collections.abc import Iterator, Sequence

from harmolog.lineage.graph.reading import StoredNode, read_payload
from harmolog.lineage.queries.runs import nodes_of_run
from harmolog.primitives.engine.cells import Trace
from harmolog.primitives.engine.conversion import BAR
from harmolog.primitives.engine.steps.map import MapColumn
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.lake.receipt import Receipt, parse_receipt, spec_sha256
from harmolog.primitives.wording import counted
from harmolog.server.audit.trail import Trail
from harmolog.server.door.access import enter_run
from harmolog.server.door.files import File
from harmolog.server.door.operation import Effect, Result, Role, operation
from harmolog.server.door.requests import RunRequest
from harmolog.server.door.work import Work
from harmolog.server.errors import NotFound
from harmolog.server.operations.explain import CellStatus, Explanation, changes_since, resolve
from harmolog.server.runs.stored import StoredOutput
from harmolog.server.sources.spelling import meant

_LARGEST = 256 * 2**20


class AddReceiptRequest(RunRequest):
    file: File
    """As `apply --receipt` wrote it."""


class RecordedReceipt(Result):
    id: str
    run: str
    output: str
    """The run's output whose spec was applied."""
    sha256: str
    rows: int
    draft: bool
    """Whether cells or checks were left open."""


class Receipts(Result):
    holds_rows = True

    receipts: list[RecordedReceipt]
    contents: dict[str, Receipt]
    """By id, for those that are not erased."""


class AddedReceipt(RecordedReceipt):
    notes: list[str]


class ExplainReceiptRequest(RunRequest):
    receipt: str
    """A receipt's id, or `latest`."""
    column: str
    value: str | None = None


@operation(Effect.WRITES, "POST /runs/{run}/receipts", role=Role.CURATOR)
def add_receipt(work: Work, request: AddReceiptRequest) -> AddedReceipt:
    """Record what a run's spec made of data elsewhere: hashes and counts of its files, and the results of checks."""
    enter_run(work, request.run)
    receipt = _read(request.file)
    stored = _maker(work, request.run, receipt)
    sha256 = hashlib.sha256(receipt.model_dump_json().encode()).hexdigest()
    for node in nodes_of_run(work.connection, stored.run.id, "receipt"):
        if node.attributes["sha256"] == sha256:
            return AddedReceipt(id=node.id, run=stored.run.id, notes=["It was recorded already."], **node.attributes)
    draft = bool(receipt.open or receipt.open_cells)
    facts = {"output": stored.node.id, "sha256": sha256, "rows": receipt.rows, "draft": draft}
    record = work.add("receipt", facts, payload={"receipt": receipt.model_dump(mode="json")})
    record.link("wasGeneratedBy", work.activity.id).link("wasDerivedFrom", stored.output.spec)
    record.link("wasAttributedTo", work.batch.agent(work.project_id, work.caller.person))
    notes = ["The run's decisions have changed since this spec."] * stored.stale
    return AddedReceipt.model_validate({"id": record.id, "run": stored.run.id, "notes": notes, **facts})


def _read(file: File) -> Receipt:
    try:
        with file.on_disk() as path, path.open("rb") as stream:
            return parse_receipt(stream.read(_LARGEST), file.name)
    except OSError as error:
        raise InputError(f"Cannot read the receipt {file.name}: {error.strerror}.") from error


def _maker(work: Work, run_id: str, receipt: Receipt) -> StoredOutput:
    newest = StoredOutput.find(work, run_id)
    for node in sorted(nodes_of_run(work.connection, newest.run.id, "output"), key=lambda node: -node.seq):
        if spec_sha256((stored := StoredOutput(work.connection, newest.run, node)).spec) == receipt.spec_sha256:
            return stored
    raise InputError(
        f"The receipt is of a spec that run {newest.run.id} never had. Name the run whose spec was applied, unedited."
    )


@operation(Effect.READS, "GET /runs/{run}/receipts", role=Role.VIEWER)
def list_receipts(work: Work, request: RunRequest) -> Receipts:
    """List a run's receipts, oldest first."""
    stored = StoredOutput.find(work, request.run)
    nodes = _nodes(work, stored.run.id)
    return Receipts(
        receipts=[RecordedReceipt(id=node.id, run=stored.run.id, **node.attributes) for node in nodes],
        contents={} if stored.erased else {node.id: _contents(work, node) for node in nodes},
    )


def _nodes(work: Work, run_id: str) -> list[StoredNode]:
    return sorted(nodes_of_run(work.connection, run_id, "receipt"), key=lambda node: node.seq)


def _contents(work: Work, node: StoredNode) -> Receipt:
    return Receipt.model_validate(read_payload(work.connection, node.id)["receipt"])


@operation(Effect.READS, "GET /runs/{run}/receipts/{receipt}/explain", role=Role.VIEWER)
def explain_receipt(work: Work, request: ExplainReceiptRequest) -> Explanation:
    """Explain a value or a column of a receipt's output: its decisions and its count, but no rows."""
    node = _find(work, request)
    stored, receipt, trail = StoredOutput.named(work, node.attributes["output"]), _contents(work, node), Trail(work)
    column, attributes = resolve(stored, request.column)
    maps = {
        i: s for i, s in stored.spec.maps.items() if s.attribute in attributes and column in (s.attribute, s.column)
    }
    found = [] if request.value is None else _listed(stored, maps, column, request.value)
    attributes = list(dict.fromkeys(maps[index].attribute for index, _ in found)) or attributes
    found = [(index, text) for index, text in found if maps[index].attribute == attributes[0]]
    trail.follow_columns(stored, attributes[:1] if found else attributes, column)
    trail.apply(stored, stored.decisions_behind([Trace(mapped=found)]))
    trail.entities.append(node.id)
    applied = [decision for decision in stored.decisions if decision.id in trail.applied[stored.node.id]]
    status, result = _outcome(receipt, maps, found) if found else ("filled" if attributes else "left-out", None)
    cells = sum(receipt.usage.get(index, {}).get(text, 0) for index, text in found)
    return Explanation(
        run=stored.run.id,
        output=stored.node.id,
        stale=stored.stale,
        column=column,
        attribute=next(iter(attributes), None),
        row=None,
        status=status,
        result=result,
        cells=cells if found else receipt.rows * len(attributes),
        sources=[],
        questions=[decision for decision in applied if decision.effect == "open" and decision.empties_cells],
        steps=trail.steps(),
        notes=[
            *_counts(receipt, maps, found, request.value),
            *_limits(node.id, receipt, attributes, counts=bool(found)),
            *changes_since(trail, applied),
        ],
    )


def _find(work: Work, request: ExplainReceiptRequest) -> StoredNode:
    run = enter_run(work, request.run)
    nodes = _nodes(work, run.id)
    if not nodes:
        raise InputError(f"Run {run.id} has no receipt. Record one: harmolog receipts add {run.id} FILE")
    if found := [node for node in nodes if request.receipt in (node.id, "latest")]:
        return found[-1]
    raise NotFound("receipt", request.receipt, [node.id for node in nodes], place=f"run {run.id}")


def _listed(stored: StoredOutput, maps: dict[int, MapColumn], column: str, typed: str) -> list[tuple[int, str]]:
    """The map steps and source values that are meant. Under the output's name, what they became is tried first."""
    pairs = [(index, text) for index, step in maps.items() for text in (*step.values, *step.left_out, *step.open)]
    became = {(i, text): [made, *made.split(BAR)] for i, step in maps.items() for text, made in step.values.items()}
    ways = [{pair: [pair[1]] for pair in pairs}, became]
    for way in reversed(ways) if column in stored.output.columns else ways:
        if texts := meant(typed, {text for own in way.values() for text in own}):
            return [pair for pair, own in way.items() if set(own) & set(texts)]
    if maps and all(stored.spec.standard.by_name[step.attribute].type == "category" for step in maps.values()):
        raise UnknownName(
            "value", typed, {t for way in ways for own in way.values() for t in own}, place=f"column {column}"
        )
    return []


def _outcome(receipt: Receipt, maps: dict[int, MapColumn], found: Sequence[tuple[int, str]]) -> tuple[CellStatus, str]:
    if made := [maps[i].values[text] for i, text in found if text in maps[i].values and i not in receipt.withheld]:
        return "filled", made[0]
    return "open" if any(i in receipt.withheld or text in maps[i].open for i, text in found) else "left-out", ""


def _counts(
    receipt: Receipt, maps: dict[int, MapColumn], found: Sequence[tuple[int, str]], value: str | None
) -> Iterator[str]:
    for index, step in maps.items():
        if index in receipt.withheld:
            yield f"An assumption failed, so the cells from column {step.column} were left empty, and not counted."
    for index, text in found:
        if index not in receipt.withheld:
            cells, step = counted(receipt.usage.get(index, {}).get(text, 0), "cell"), maps[index]
            yield f"From {text!r} in dataset {step.dataset}, column {step.column}: {cells}."
    if value is not None and not found:
        yield f"No decision names {value!r}, so the receipt cannot show if it occurs. This is the whole column."


def _limits(id: str, receipt: Receipt, attributes: Sequence[str], *, counts: bool) -> Iterator[str]:
    files = counted(sum(map(len, receipt.inputs.values())), "file")
    yield (
        f"This rests on {id}, which gives the hashes of {files} that the record does not hold. It cannot show rows or "
        "source cells, and `verify` cannot replay it. The dataset above is the one that the decisions were made on."
    )
    if counts:
        yield "Cells are counted as they were mapped, before any merge, formula or check changed them."
    for check in (check for check in receipt.checks if set(check.attributes) & set(attributes)):
        if rows := check.emptied + check.dropped + check.rows * (check.status == "open"):
            yield f"The check {check.name!r} emptied or dropped {counted(rows, 'row')}, which may be among these."
