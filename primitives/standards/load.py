"""Loading a standard from whatever holds it. The format is told from the content."""

import hashlib
from collections import Counter
from pathlib import Path

from pydantic import ValidationError

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.built_in import NAMES, built_in
from harmolog.primitives.standards.constraints import checker
from harmolog.primitives.standards.documents import inside
from harmolog.primitives.standards.readers import (
    bdi_kit,
    codebook,
    frictionless,
    gdc_dictionary,
    json_schema,
    linkml,
    native,
    omop_fields,
    redcap,
    table,
)
from harmolog.primitives.standards.source import Source, open_source
from harmolog.primitives.standards.standard import Attribute, Standard
from harmolog.primitives.standards.tables import check_tables
from harmolog.primitives.tables.table import Table

MAX_ATTRIBUTES = 100_000
READERS = (native, gdc_dictionary, linkml, bdi_kit, frictionless, json_schema, redcap, omop_fields, codebook, table)
"""Tried in this order. `table` takes any table, so it stays last."""


def load_standard(source: str | Path, *, name: str | None = None, version: str | None = None) -> Standard:
    """`source` is the text "gdc" or "omop", or the path of a dictionary, schema or table.

    The name defaults to the path's stem, and the version to the source's own, or else a hash of its attributes.
    """
    if isinstance(source, str) and source.casefold() in NAMES:
        own = built_in(source.casefold())
        return _named(own, name or own.name, version) if name or version else own
    path, refusal = Path(source), f"Cannot use {source} as a standard."
    try:
        if not str(source).strip() or not path.exists():
            raise InputError("There is no such file or folder. Give 'gdc', 'omop', or a dictionary, schema or table.")
        stem = path.resolve().name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem
        return _named(_read(open_source(path)), name or stem, version)
    except OSError as error:
        raise InputError(f"Cannot read the standard {path}: {error.strerror or error}.") from None
    except RecursionError:
        raise InputError(f"{refusal} It is nested too deeply.") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{refusal} At {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
    except InputError as error:
        raise InputError(f"{refusal} {error}") from None
    except UnicodeError:
        raise InputError(f"{refusal} It holds text that is not valid Unicode. Save it again as UTF-8.") from None


def standard_from_table(cells: Table, name: str) -> Standard:
    """A REDCap dictionary's fields, or any other table's own columns and categories."""
    return _named(_read(Source(table=cells)), name, None)


def _read(source: Source) -> Standard:
    for reader in READERS:
        found: Standard | None = reader.read(source)
        if found is not None:
            return found
    raise InputError(
        "It is none of: the GDC dictionary, a Frictionless Table Schema ('fields') or data package ('resources'), "
        "a JSON Schema ('properties'), a LinkML schema ('classes'), "
        "a list of REDCap fields, or a Harmolog standard ('attributes'). "
        "If it holds a table's rows, save them as CSV."
    )


def _named(standard: Standard, name: str, version: str | None) -> Standard:
    """Checks what must hold whatever the format."""
    if not 0 < len(standard.attributes) <= MAX_ATTRIBUTES:
        raise InputError(f"It defines {len(standard.attributes):,} attributes; it needs 1 to {MAX_ATTRIBUTES:,}.")
    for repeated, uses in Counter(attribute.name for attribute in standard.attributes).items():
        if uses > 1:
            raise InputError(f"It defines attribute {repeated!r} {uses} times. Give each its own name.")
    for number, attribute in enumerate(standard.attributes, start=1):
        _check(attribute, number)
    check_tables(standard.tables)
    try:
        stored = standard.model_dump_json(exclude_defaults=True)
    except ValueError:
        raise InputError("It holds half of a Unicode surrogate pair. Save it again as UTF-8.") from None
    if r"\u0000" in stored.replace(r"\\", ""):
        raise InputError("It holds the NUL character, which cannot be stored. Remove it.")
    # Of what it says and not of the file, so that a dictionary saved another way is the same version.
    said = standard.model_dump_json(exclude={"name", "version", "credit"}, exclude_defaults=True)
    version = version or standard.version or hashlib.sha256(said.encode()).hexdigest()[:12]
    return standard.model_copy(update={"name": name, "version": version})


def _check(attribute: Attribute, number: int) -> None:
    if not attribute.name.strip():
        raise InputError(f"Attribute {number} has no name. Give it one.")
    if attribute.type == "category" and not attribute.values:
        raise InputError(f"Attribute {attribute.name!r} is a category with no permissible values. List them.")
    low, high = attribute.minimum, attribute.maximum
    if low is not None and high is not None and low > high:
        raise InputError(f"Attribute {attribute.name!r} has its minimum, {low:g}, above its maximum, {high:g}.")
    with inside(f"Attribute {attribute.name!r}"):
        checker(attribute.constraints)
