"""An ontology in the OBO format."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import fastobo

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.vocabularies.source import Entry, VocabularySource, numbered

# A broad or a narrow synonym names something else.
_SCOPES = ("EXACT", "RELATED")


def read_obo(path: Path, name: str, sha256: str) -> VocabularySource:
    with _refusing():
        header = _clauses(fastobo.iter(str(path), threads=1).header())
    return VocabularySource("obo", name, _first(header, "data-version"), sha256, lambda: numbered(_entries(path)))


def _entries(path: Path) -> Iterator[Entry]:
    with _refusing():
        for frame in fastobo.iter(str(path), threads=1):
            if isinstance(frame, fastobo.term.TermFrame):
                clauses, (prefix, _, local) = _clauses(frame), str(frame.id).partition(":")
                synonyms = [each.synonym.desc for each in clauses["synonym"] if each.synonym.scope in _SCOPES]
                name = clauses["name"][0].name.strip() if clauses["name"] else ""
                retired = _first(clauses, "is_obsolete") == "true"
                yield Entry(
                    prefix * bool(local), local or prefix, name, synonyms, _first(clauses, "namespace"), retired
                )


def _clauses(frame: Any) -> dict[str, list[Any]]:
    found = defaultdict(list)
    for clause in frame:
        found[clause.raw_tag()].append(clause)
    return found


def _first(clauses: dict[str, list[Any]], tag: str) -> str:
    return str(clauses[tag][0].raw_value()) if clauses[tag] else ""


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except SyntaxError as error:
        fault = "lacks its line break, or goes on too far" if error.msg == "expected EOL" else f"has {error.msg[:200]}"
        raise InputError(f"It is damaged, cut short or no OBO: line {error.lineno} {fault}.") from None
