"""Memory, libraries and retractions, for people."""

from harmolog.lineage.decisions.sentences import outcome_of
from harmolog.primitives.wording import counted
from harmolog.server.fronts.cli.terminal import print_notes, print_remainder, print_table, say
from harmolog.server.memory.importing import Imported
from harmolog.server.operations.libraries import Libraries, Published, Subscription
from harmolog.server.operations.memory import Memory, MemoryEntry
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


def print_memory(memory: Memory, offset: int) -> None:
    if memory.entries:
        print_table(("Id", "Decision", "Role", "Author", "From", "Uses", "Used in"), map(_memory_row, memory.entries))
    print_remainder(memory.total, offset, len(memory.entries), "remembered decision")


def _memory_row(entry: MemoryEntry) -> tuple[object, ...]:
    decision, role = entry.decision, entry.role + (", stale" if entry.stale else "")
    datasets = list(dict.fromkeys(place.dataset for place in entry.used_in))
    used_in = ", ".join(datasets[:3]) + (" and more" if datasets[3:] else "")
    return decision.id, outcome_of(decision), role, decision.author, entry.origin, f"{entry.uses:,}", used_in


def print_imported(done: Imported) -> None:
    kinds = (("precedent", done.precedents), ("suggestion", done.suggestions), ("rejection", done.rejections))
    parts = [counted(count, noun) for noun, count in kinds] + (
        [f"{done.known:,} imported before"] if done.known else []
    )
    say(f"Read {counted(done.rows, 'row')}: {', '.join(parts)}.")
    print_notes(done.notes)


def print_libraries(found: Libraries) -> None:
    if not found.libraries:
        return say("There are no libraries.")
    rows = (
        (each.name, f"{each.mappings:,}", "publishes" if each.own else "subscribes" if each.subscribed else "")
        for each in found.libraries
    )
    return print_table(("Library", "Mappings", "This project"), rows)


def print_published(published: Published) -> None:
    say(f"Published {counted(len(published.copies), 'decision')} in library {published.library}.")
    if published.copies:
        rows = ((copy.id, outcome_of(copy), copy.author, copy.reason) for copy in published.copies)
        print_table(("Id", "Decision", "Author", "Reason"), rows)
    print_notes(published.notes)


def print_subscription(done: Subscription) -> None:
    say(f"Project {done.project} {'subscribes' if done.subscribed else 'does not subscribe'} to {done.library}.")
