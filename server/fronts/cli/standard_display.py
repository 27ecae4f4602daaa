"""Standards, for people."""

from harmolog.lineage.decisions.sentences import outcome_of
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.wording import counted
from harmolog.server.fronts.cli.terminal import print_table, say
from harmolog.server.memory.staleness import Stale
from harmolog.server.operations.sources import AddedStandard, StandardView

_VALUES_SHOWN = 4


def print_standard(view: StandardView) -> None:
    say(f"{view.name} {view.version}: {len(view.attributes):,} of {counted(view.attribute_count, 'attribute')}", "bold")
    print_table(
        ("Attribute", "Type", "Unit", "Permits"), ((a.name, a.type, a.unit, _permits(a)) for a in view.attributes)
    )
    if len(view.attributes) == 1:
        (attribute,) = view.attributes
        say(attribute.description)
        for value in attribute.values:
            label = f" ({attribute.labels[value]})" if value in attribute.labels else ""
            say(f"  {value}{label}{' (deprecated)' if value in attribute.deprecated_values else ''}")


def _permits(attribute: Attribute) -> str:
    more = len(attribute.values) - _VALUES_SHOWN
    values = " | ".join(attribute.values[:_VALUES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
    bounds = (("from", attribute.minimum), ("to", attribute.maximum))
    return values or " ".join(f"{word} {bound:g}" for word, bound in bounds if bound is not None)


def print_added(added: AddedStandard) -> None:
    standard = added.standard
    say(f"Added {standard.name} {standard.version}, with {counted(standard.attribute_count, 'attribute')}.")
    if added.stale.total:
        say(f"It makes {counted(added.stale.total, 'decision')} stale. They are kept, and their outputs still replay.")
        print_stale(added.stale)
        say(f"To list a project's again: harmolog memory stale {standard.name}")


def print_stale(stale: Stale) -> None:
    rows = ((s.decision.id, s.decision.dataset, outcome_of(s.decision), s.problem) for s in stale.decisions)
    print_table(("Id", "Dataset", "Decision", "Why it is stale"), rows)
