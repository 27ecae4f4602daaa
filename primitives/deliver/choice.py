"""Which of a standard's tables, and of their columns, an output has."""

from collections.abc import Collection

from harmolog.primitives.checks.tables import telling_defaults
from harmolog.primitives.engine.spec import Spec
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.standard import Standard
from harmolog.primitives.standards.tables import OutputTable, TableColumn


def require_tables(standard: Standard) -> None:
    if not standard.tables:
        raise InputError(
            f"Standard {standard.name} {standard.version} has no tables to make a submission of. The GDC dictionary "
            "and a data package of several resources have; if an earlier release stored it, add it again."
        )


def with_tables(spec: Spec, standard: Standard) -> Spec:
    """`standard` is the whole one. An optional table stays where the spec gives it, or one below it, a value."""
    filled, defaulted = spec.filled(), [step.attribute for step in spec.defaults.values()]
    # `Not Reported` alone must not bring a sample or a test into being.
    given, telling = {*filled, *defaulted}, telling_defaults(spec, standard).keys()
    kept: list[OutputTable] = []
    for whole in reversed(standard.tables):
        table = _keyed(_joined(whole, filled), filled)
        table = table.model_copy(update={"columns": _columns(table, standard, given)})
        is_parent = any(table.name == below.parent for below in kept)
        if table.optional and set(filled).isdisjoint(table.own) and not telling.isdisjoint(table.own):
            kept.append(table.model_copy(update={"every_row": True}))
        elif not table.optional or is_parent or not set(filled).isdisjoint(table.own):
            kept.append(table)
    return spec.model_copy(update={"tables": tuple(_within(table, kept) for table in reversed(kept))})


def _within(table: OutputTable, kept: Collection[OutputTable]) -> OutputTable:
    """A foreign key to a table that is not made refers to rows that the repository already has."""
    names = {other.name for other in kept}
    return table.model_copy(update={"references": tuple(each for each in table.references if each.table in names)})


def _columns(table: OutputTable, standard: Standard, given: set[str]) -> tuple[TableColumn, ...]:
    """Those that it lists and needs, and then the other attributes of its node that have a value."""
    listed = [
        c
        for c in table.columns
        if standard.columns == "all" or c.required or not c.attributes or given & {*c.attributes}
    ]
    others = given.difference(table.reads)
    own = (a for a in standard.attributes if a.node == table.name and a.name in others and not a.system)
    return *listed, *(TableColumn(name=attribute.bare_name, attributes=(attribute.name,)) for attribute in own)


def _keyed(table: OutputTable, filled: Collection[str]) -> OutputTable:
    """Under a parent, a table's own key is used only where the source has it, and then it tells the rows apart."""
    if not (table.parent and table.key):
        return table
    return table.model_copy(update={"merges": "key"} if set(table.key) <= set(filled) else {"key": ()})


def _joined(table: OutputTable, filled: Collection[str]) -> OutputTable:
    """A foreign key that no column fills takes the cells of the key that it refers to, from the same flat row."""
    pairs = (
        pair
        for each in table.references
        if each.table != table.name
        for pair in zip(each.attributes, each.to, strict=True)
    )
    theirs = {own: other for own, other in pairs if own not in filled and other in filled}

    def renamed(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(theirs.get(name, name) for name in names)

    columns = tuple(each.model_copy(update={"attributes": renamed(each.attributes)}) for each in table.columns)
    references = tuple(each.model_copy(update={"attributes": renamed(each.attributes)}) for each in table.references)
    return table.model_copy(update={"key": renamed(table.key), "columns": columns, "references": references})
