"""Retractions, for people."""

from harmolog.lineage.decisions.sentences import outcome_of
from harmolog.server.cli.terminal import counted, print_table, say
from harmolog.server.operations.retraction import Retraction


def print_retraction(retraction: Retraction) -> None:
    say(f"{'Would withdraw' if retraction.dry_run else 'Withdrew'} {counted(len(retraction.decisions), 'decision')}:")
    print_table(
        ("Id", "Dataset", "By", "Decision"), ((d.id, d.dataset, d.by, outcome_of(d)) for d in retraction.details)
    )
    if retraction.outputs:
        say("\nOutputs that applied them:")
        rows = ((o.run, o.output + ("" if o.latest else " (older)"), f"{o.cells:,}") for o in retraction.outputs)
        print_table(("Run", "Output", "Cells"), rows)
    if retraction.stale_runs and not retraction.dry_run:
        say(f"\nThe question is open again in {counted(len(retraction.stale_runs), 'run')}. Next: harmolog refresh")
