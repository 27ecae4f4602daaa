"""SSSOM/TSV: a block of YAML behind `#`, then a table with one mapping in each row."""

import io
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

import yaml

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.documents import parse_yaml
from harmolog.primitives.tables.encoding import decode
from harmolog.primitives.tables.formats.delimited import find_separator
from harmolog.primitives.tables.formats.records import Dialect, read_rows
from harmolog.primitives.tables.table import Reading

Row = dict[str, str]
"""By slot. Empty cells are left out."""

BUILT_IN_PREFIXES = {
    "owl": "http://www.w3.org/2002/07/owl#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "semapv": "https://w3id.org/semapv/vocab/",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "sssom": "https://w3id.org/sssom/",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    "linkml": "https://w3id.org/linkml/",
}
SLOTS = (
    *("subject_id", "subject_label", "subject_category", "predicate_id", "predicate_modifier"),
    *("object_id", "object_label", "object_category", "mapping_justification", "author_id", "author_label"),
    *("subject_type", "object_type", "object_source", "object_source_version", "mapping_tool", "mapping_date"),
    *("confidence", "other", "comment"),
)
"""Those that are written, in the order of the specification."""

_FOR_EVERY_ROW = (
    *("subject_type", "object_type", "object_source", "object_source_version", "mapping_tool", "mapping_date"),
    *("creator_id", "creator_label"),
)
_SEPARATORS = "\t,;"


@dataclass(frozen=True)
class MappingSet:
    about: dict[str, str]
    """The metadata's plain slots."""
    prefixes: dict[str, str] | None
    """None where the file has no `curie_map`, as when its metadata is kept in another."""
    rows: dict[int, Row]
    """By the line on which each starts."""


def parse_sssom(content: bytes, name: str) -> MappingSet:
    text = decode(content, name)
    if "\0" in text:
        raise InputError(f"{name} is not text. Save the mappings as SSSOM/TSV, in UTF-8.")
    lines = io.StringIO(text, newline="").readlines()
    block = list(takewhile(lambda line: line.lstrip('"').startswith("#") or not line.strip(" \t,;\r\n"), lines))
    metadata = _metadata(block, name)
    curies = metadata.pop("curie_map", None)
    if not isinstance(curies, dict | None):
        raise InputError(f"In {name}, curie_map should give an IRI for each prefix.")
    about = {slot: _cell(value) for slot, value in metadata.items() if value and not isinstance(value, dict)}
    shared = {slot: about[slot] for slot in _FOR_EVERY_ROW if slot in about}
    rows = {line: shared | row for line, row in _rows(lines[len(block) :], len(block), name)}
    return MappingSet(about, None if curies is None else {str(k): _cell(v) for k, v in curies.items()}, rows)


def _cell(value: object) -> str:
    text = "|".join(map(str, value)) if isinstance(value, list) else str(value)
    return text.replace("\0", "")


def _metadata(block: Sequence[str], name: str) -> dict[str, object]:
    metadata = parse_yaml(textwrap.dedent("\n".join(map(_uncommented, block))), f"The metadata of {name}")
    return {str(slot): value for slot, value in metadata.items()} if isinstance(metadata, dict) else {}


def _uncommented(line: str) -> str:
    """A spreadsheet pads the metadata's lines with separators, and may quote them."""
    line = line.rstrip(f"{_SEPARATORS} \r\n")
    return (line[1:].removesuffix('"').replace('""', '"') if line.startswith('"') else line)[1:]


def _rows(lines: Sequence[str], before: int, name: str) -> Iterator[tuple[int, Row]]:
    dialect = Dialect(find_separator("".join(lines[:1]).encode(), Reading()))
    records = read_rows(name, ["".join(lines).encode()], dialect, before + 1)
    line, names = next(records, (before + 1, []))
    header = [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in names]
    if "predicate_id" not in header:
        raise InputError(
            f"{name} is not SSSOM: line {line} should be a header that names predicate_id, subject_id or "
            "subject_label, and object_id or object_label. Only lines that start with # may stand above it."
        )
    if repeated := [slot for slot in header if slot and header.count(slot) > 1]:
        raise InputError(f"{name}, line {line}: two columns are named {repeated[0]}. Remove one.")
    for line, cells in records:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(f"{name}, line {line}: {len(cells)} cells stand under {len(header)} headers.")
        # A literal is the cell's very text, and may be nothing but spaces.
        row = {s: c if s == "subject_label" else c.strip() for s, c in zip(header, cells, strict=False) if s}
        if any(cell.strip() for cell in cells):
            yield line, {slot: cell for slot, cell in row.items() if cell}


def write_sssom(about: Mapping[str, str], prefixes: Mapping[str, str], rows: Sequence[Row]) -> bytes:
    metadata = {"curie_map": dict(sorted(prefixes.items())), **about}
    block = yaml.safe_dump(metadata, sort_keys=False, width=10**6)
    required = {"subject_id", "predicate_id", "object_id", "mapping_justification"}
    slots = [slot for slot in SLOTS if slot in required or any(slot in row for row in rows)]
    table = ["\t".join(slots), *("\t".join(_quoted(row.get(slot, "")) for slot in slots) for row in rows)]
    return "".join(f"{line}\n" for line in [*(f"#{line}" for line in block.splitlines()), *table]).encode()


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if re.search(r'["\t\r\n]|^\s|\s$', cell) else cell
