"""Commands for tables that stay where they are."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from harmolog.primitives.wording import counted
from harmolog.server.fronts.cli import options
from harmolog.server.fronts.cli.session import perform
from harmolog.server.fronts.cli.terminal import print_json, print_notes, say

if TYPE_CHECKING:
    from harmolog.server.operations.receipts import RecordedReceipt

commands, receipts = Typer(), Typer(no_args_is_help=True, help="Record what a spec made of data elsewhere.")
commands.add_typer(receipts, name="receipts")


@commands.command()
def profile(
    source: Annotated[Path, Argument(metavar="FILE", help="A file, or a folder of them.")],
    out: options.Out,
    key: Annotated[str | None, Option(metavar="COLUMN", help="Draw rows by it, so that profiles can join.")] = None,
    most: Annotated[int, Option(min=1, help="How many values of a column are sure to occur.")] = 10_000,
    as_json: options.AsJson = False,
) -> None:
    """On Spark, pick rows of a large table that hold all its distinct values, for a run to decide on."""
    from harmolog.primitives.engine.spark.session import spark_session

    with spark_session() as spark:
        from harmolog.primitives.lake.profile import profile_on_spark

        done = profile_on_spark(spark, source, out, key=key, most=most)
    if as_json:
        return print(json.dumps(asdict(done), indent=2))
    print_notes(done.notes, style="")
    return say(f"Wrote {done.rows:,} of {counted(done.source_rows, 'row')} to {out}.")


@receipts.command("add")
def add(run: options.RunId, file: Annotated[Path, Argument(metavar="FILE")], as_json: options.AsJson = False) -> None:
    """Record the receipt that `apply --receipt` wrote with a run's spec."""
    from harmolog.server.door.files import File
    from harmolog.server.operations.receipts import AddReceiptRequest, add_receipt

    added = perform(add_receipt, AddReceiptRequest(run=run, file=File.at(file)))
    if as_json:
        return print_json(added)
    say(f"Recorded {_line(added)}")
    return print_notes(added.notes)


@receipts.command("list")
def list_(run: options.RunId, as_json: options.AsJson = False) -> None:
    """List a run's receipts. --json gives all that they hold."""
    from harmolog.server.door.requests import RunRequest
    from harmolog.server.operations.receipts import list_receipts

    found = perform(list_receipts, RunRequest(run=run))
    if as_json:
        return print_json(found)
    for each in found.receipts:
        say(_line(each))
    return None if found.receipts else say("The run has no receipt.")


def _line(each: "RecordedReceipt") -> str:
    return f"{each.id}: {'a draft of ' * each.draft}{counted(each.rows, 'row')}, by the spec of {each.output}."
