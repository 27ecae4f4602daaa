"""A table of synonyms: in each row a term, and other names for it."""

from collections import defaultdict
from pathlib import Path

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.vocabularies.source import Entry, VocabularySource, numbered
from harmolog.primitives.tables.read import read_table
from harmolog.primitives.wording import quoted

_CODES, _NAMES = ("code", "id"), ("name", "term", "label")


def read_synonyms(path: Path, name: str, sha256: str) -> VocabularySource:
    """A term may take several rows, and a cell hold several synonyms as `A|B`."""
    cells = read_table(path).cells
    columns = {header.strip().casefold(): cells[header].to_pylist() for header in cells.column_names}
    others = [columns.pop(header) for header in list(columns) if "synonym" in header]
    codes = [columns.pop(header) for header in _CODES if header in columns]
    if not columns or not (others or codes):
        raise InputError(
            "It is no Athena download or OBO file. A table needs a column of terms and one named `synonym` or `code`, "
            f"and this has {quoted(cells.column_names)}."
        )
    names: list[str] = next(filter(any, [*(columns[h] for h in _NAMES if h in columns), *columns.values()]), [])
    found: dict[tuple[str, str], list[str]] = defaultdict(list)
    for row, term in enumerate(names):
        code, parts = codes[0][row] if codes else "", (part for column in others for part in column[row].split("|"))
        if not term.strip():
            raise InputError(f"Row {row + 1} under the header has no term.")
        found[code.strip(), term.strip()] += filter(None, map(str.strip, parts))
    entries = [Entry(name, code, term, synonyms) for (code, term), synonyms in found.items()]
    return VocabularySource("table", name, "", sha256, lambda: numbered(entries))
