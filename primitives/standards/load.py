"""Loading a standard from whatever holds it. The format is told from the content."""

from pathlib import Path

from pydantic import ValidationError

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.contents import Contents, as_standard
from harmolog.primitives.standards.files import document_at, folder_at
from harmolog.primitives.standards.formats import document_contents, folder_contents
from harmolog.primitives.standards.gdc import gdc
from harmolog.primitives.standards.standard import Standard
from harmolog.primitives.standards.tabular import table_contents
from harmolog.primitives.tables.read import read_table
from harmolog.primitives.tables.table import Table


def load_standard(source: str | Path, *, name: str | None = None, version: str | None = None) -> Standard:
    """`source` is the text "gdc", or the path of a dictionary, schema or table.

    The name defaults to the path's stem, and the version to the source's own, or else a hash of its attributes.
    """
    if isinstance(source, str) and source.casefold() == "gdc":
        built_in = gdc()
        if not name and not version:
            return built_in
        return as_standard(Contents(built_in.attributes, built_in.version, built_in.credit), name or "gdc", version)
    path = Path(source)
    try:
        _check_present(source)
        return as_standard(_contents(path), name or _stem(path), version)
    except OSError as error:
        raise InputError(f"Cannot read the standard {path}: {error.strerror or error}.") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            f"Cannot use {path} as a standard. At {'.'.join(map(str, first['loc']))}: {first['msg']}."
        ) from None
    except InputError as error:
        raise InputError(f"Cannot use {path} as a standard. {error}") from None


def standard_from_table(table: Table, name: str) -> Standard:
    """A REDCap dictionary's fields, or any other table's own columns and categories."""
    return as_standard(table_contents(table), name)


def _check_present(source: str | Path) -> None:
    if not str(source).strip() or not Path(source).exists():
        raise InputError("There is no such file or folder. Give 'gdc', or the path of a dictionary, schema or table.")


def _contents(path: Path) -> Contents:
    if folder := folder_at(path):
        return folder_contents(folder)
    if (document := document_at(path)) is not None:
        return document_contents(document)
    return table_contents(read_table(path))


def _stem(path: Path) -> str:
    return path.resolve().name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem
