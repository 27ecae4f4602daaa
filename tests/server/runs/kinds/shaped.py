"""What every step owes a curator."""

from harmolog.primitives.applying import apply_spec
from harmolog.primitives.engine.spec import parse_spec
from tests.server.runs.deliveries import questions


def mapping(*names):
    return "".join(f"column,{name},,{name}\n" for name in names)


def asked(view):
    return [(question.kind, question.value) for question in questions(view)]


def lasts(curator, view, table, folder):
    """The spec replays to the same bytes, and a next delivery that is the same asks nothing and gives them too."""
    written, source, out = curator.export(view), folder / "cohort.csv", folder / "out.csv"
    source.write_text(table)
    applied = apply_spec(
        parse_spec(curator.export(view, "spec")), [source], ["cohort"], out, partial=False, for_spreadsheet=False
    )
    assert (applied.open, out.read_bytes()) == ([], written)
    later = curator.run(table + "\n")
    assert (asked(later), curator.export(later)) == ([], written)
