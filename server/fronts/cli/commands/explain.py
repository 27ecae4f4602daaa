"""The command that explains a cell or a value, as a short tree."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from harmolog.primitives.wording import counted
from harmolog.server.fronts.cli import options
from harmolog.server.fronts.cli.session import open_session
from harmolog.server.fronts.cli.terminal import print_json, print_notes, print_unpadded, say, text, when

if TYPE_CHECKING:
    from rich.text import Text
    from rich.tree import Tree

    from harmolog.server.audit.trail import Source
    from harmolog.server.operations.explain import Explanation
    from harmolog.server.runs.story import Step

commands = Typer()
_FEW_SOURCES = 5
_ENDINGS = ("retraction", "erasure")


@commands.command()
def explain(
    run: Annotated[str | None, Argument(metavar="[RUN]", help="A run's id, or `latest`. None with --bundle.")] = None,
    *,
    column: Annotated[str, Option(metavar="NAME", help="A column of the source or of the output.")],
    value: Annotated[str | None, Option(metavar="TEXT", help="A value of the source or of the output.")] = None,
    row: Annotated[int | None, Option(help="A data row of the output, from 1.")] = None,
    table: options.Table = None,
    svg: Annotated[Path | None, Option(metavar="FILE", help="Also draw the steps, as SVG.")] = None,
    output_id: options.OutputId = None,
    receipt: Annotated[str | None, Option(metavar="ID", help="The output of this receipt, or of `latest`.")] = None,
    bundle: options.Bundle = None,
    source: options.Sources = None,
    key: options.Key = None,
    limit: options.Limit = 500,
    offset: options.Offset = 0,
    as_json: options.AsJson = False,
) -> None:
    """Say why a cell, a value or a column is what it is."""
    from harmolog.primitives.errors import InputError
    from harmolog.server.fronts.cli.outputs import download
    from harmolog.server.operations import explain as why

    if (run or svg or output_id) if bundle else (source or key or not run):
        raise InputError("Name a run or a --bundle. --svg and --output-id need a run, --source and --key a bundle.")
    if receipt and (bundle or row or table or svg or output_id):
        raise InputError("A receipt holds no rows, and names its own output. Give only --column and --value with it.")
    asked: dict[str, Any] = {
        "column": column,
        "value": value,
        "row": row,
        "table": table,
        "limit": limit,
        "offset": offset,
    }
    with open_session(use_token=not bundle) as session:
        if bundle:
            from harmolog.server.door.files import File
            from harmolog.server.operations.bundles import ExplainBundleRequest, explain_bundle

            asked |= {"file": File.at(bundle), "sources": list(map(File.at, source or ())), "key": key}
            explanation = session.perform(explain_bundle, ExplainBundleRequest(**asked))
        elif receipt:
            from harmolog.server.operations.receipts import ExplainReceiptRequest, explain_receipt

            named = ExplainReceiptRequest(run=run or "", receipt=receipt, column=column, value=value)
            explanation = session.perform(explain_receipt, named)
        else:
            request = why.ExplainRequest(run=run or "", output=output_id, **asked)
            explanation = session.perform(why.explain, request)
            if svg:
                download(session, why.draw_explanation, request, svg, run)
    print_json(explanation) if as_json else print_explanation(explanation, answerable=not bundle)


def print_explanation(explanation: "Explanation", *, answerable: bool = True) -> None:
    from rich.text import Text
    from rich.tree import Tree

    tree = Tree(Text(text(_headline(explanation)), "bold"), guide_style="dim")
    _Branches(explanation).add_output(tree, explanation.output)
    print_unpadded(tree)
    print_notes(explanation.notes, style="")
    if answerable and any(question.standing == "current" for question in explanation.questions):
        say(f"To answer: harmolog answer {explanation.run}")


def _headline(found: "Explanation") -> str:
    name = found.attribute or f"Column {found.column}"
    name += f" of table {found.table}" if found.table else ""
    whole = found.result is None and found.row is None
    place = f" in row {found.row:,}" if found.row else "" if whole else f" in {counted(found.cells, 'cell')}"
    return {
        "filled": f"{name} is a column of the output" if whole else f"{name} is {found.result!r}{place}",
        "empty": f"{name} is empty{place}, as its source is",
        "open": f"{name} is open{place}: it awaits an answer",
        "left-out": f"{name} is left out{place}",
        "undetermined": f"{name} is empty{place}, and only the source files tell for which of these causes",
        "erased": f"{name} is erased{place}: only who decided, and when, remains",
    }[found.status]


class _Branches:
    """Shows each step once, under the first that it led to."""

    def __init__(self, explanation: "Explanation") -> None:
        self.sources = explanation.sources
        self.steps = {step.id: step for step in explanation.steps}
        self.shown: set[str] = set()

    def add_output(self, tree: "Tree", id: str) -> None:
        output = self.steps[id]
        cells = [source for source in self.sources if source.run == output.run]
        for line in _source_lines(cells):
            tree.add(text(line))
        decisions = self._claim(output.causes)
        datasets = self._claim(self._datasets(output))
        receipts = self._claim(step.id for step in self.steps.values() if step.type == "receipt")
        for step in [*decisions, *datasets, *receipts]:
            self._add(tree, step, output.run)

    def _datasets(self, output: "Step") -> list[str]:
        """The datasets that the output's own run read."""
        own = (step for step in self.steps.values() if step.run == output.run and step.type in ("call", "decision"))
        return [id for step in own for id in step.causes if self.steps[id].type == "dataset"]

    def _claim(self, ids: Iterable[str]) -> "list[Step]":
        fresh = [self.steps[id] for id in dict.fromkeys(ids) if id not in self.shown]
        self.shown.update(step.id for step in fresh)
        return fresh

    def _add(self, tree: "Tree", step: "Step", run: str | None) -> None:
        branch = tree.add(_label(step))
        if step.type == "output":
            return self.add_output(branch, step.id)
        endings = [s.id for s in self.steps.values() if s.type in _ENDINGS and step.id in s.causes]
        causes = [id for id in step.causes if _worth_a_line(step, self.steps[id], run)]
        for cause in self._claim([*endings, *causes]):
            self._add(branch, cause, run)
        return None


def _worth_a_line(step: "Step", cause: "Step", run: str | None) -> bool:
    """Of a precedent, only the words on its own question are shown. --json has the rest."""
    if step.type in _ENDINGS or cause.type in ("standard", "vocabulary", "dataset"):
        return False
    if step.decision and step.run != run:
        same_question = cause.decision is not None and cause.decision.kind == step.decision.kind
        return cause.type in ("library", "import") or (same_question and cause.type == "decision")
    return True


def _label(step: "Step") -> "Text":
    from rich.text import Text

    facts = [when(step.time), *([f"version {step.version}"] if step.version else []), step.id]
    return Text.assemble(text(step.summary), "\n", (text(" · ".join(facts)), "dim"))


def _source_lines(cells: "Sequence[Source]") -> list[str]:
    rows: dict[tuple[str, str, str], list[int]] = {}
    for cell in cells:
        rows.setdefault((cell.value, cell.dataset, cell.column), []).append(cell.row)
    # A bundle without its sources gives each value that a cell can have held.
    sure = len({(cell.dataset, cell.column, cell.row) for cell in cells}) == len(cells)
    lines = [
        f"{'From' if sure else 'Perhaps from'} {value!r} in dataset {dataset}, column {column}, {_rows(numbers)}"
        for (value, dataset, column), numbers in rows.items()
    ]
    more = [f"And from {counted(len(lines) - _FEW_SOURCES, 'other value')}"] if len(lines) > _FEW_SOURCES else []
    return lines[:_FEW_SOURCES] + more


def _rows(numbers: Sequence[int]) -> str:
    more = f" and {len(numbers) - _FEW_SOURCES:,} more" if len(numbers) > _FEW_SOURCES else ""
    return f"row{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:_FEW_SOURCES]))}{more}"
