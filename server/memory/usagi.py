"""A file that Usagi saved or exported, or a source_to_concept_map, as decisions on codes."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime

from harmolog.lineage.decisions.decision import Context, Decision
from harmolog.lineage.graph.batch import new_id
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.coding import NO_CONCEPT
from harmolog.primitives.standards.standard import Attribute, Standard
from harmolog.primitives.tables.table import Table
from harmolog.primitives.wording import counted

Row = dict[str, str]

# Headers, without case and underscores, as Usagi's saved file spells them.
_SAME = {"targetconceptid": "conceptid", "targetdomainid": "domainid", "sourcecodedescription": "sourcename"}
_MAPS_TO = ("", "MAPS_TO", "EVENT")
_ID = re.compile(r"([0-9]{1,10})(?:\.0)?")
_MILLISECONDS = re.compile(r"([0-9]{1,14})(?:\.0)?")
_SOURCE_CODE = re.compile(rb"source[_ ]?code\b", re.IGNORECASE)


def is_usagi(content: bytes) -> bool:
    """A workbook is a zip, which SSSOM never is."""
    start = content[:4096].replace(b"\0", b"")
    return content.startswith(b"PK\x03\x04") or (bool(_SOURCE_CODE.search(start)) and b"predicate_id" not in content)


def read_usagi(
    table: Table, name: str, standard: Standard, attribute: Attribute | None
) -> tuple[list[Decision], list[str]]:
    """One decision for each code, with all its concepts, and notes."""
    if not any(each.coding for each in ([attribute] if attribute else standard.attributes)):
        raise InputError(
            f"{name} maps to OMOP concepts, which {attribute.name if attribute else standard.name} does not take."
        )
    headers = [re.sub("[ _]", "", header.lower()) for header in table.cells.column_names]
    cells = table.cells.rename_columns([_SAME.get(header, header) for header in headers])
    if not {"sourcecode", "conceptid"} <= set(cells.column_names):
        raise InputError(f"{name} is no file of Usagi's: it needs sourceCode, and conceptId or target_concept_id.")
    codes: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for number, cell in enumerate(cells.to_pylist(), start=1):
        row = defaultdict(str, {header: text.strip() for header, text in cell.items()}, place=f"{name}, row {number}")
        if not row["sourcecode"] or not (id := _ID.fullmatch(row["conceptid"] or NO_CONCEPT)):
            raise InputError(f"Nothing was imported. {row['place']} needs a source code, and a number as its concept.")
        row["conceptid"] = str(int(id[1]))
        codes[row["sourcecode"], row["sourcename"], row["sourcevocabularyid"]].append(row)
    decisions = [_decision(rows, standard, attribute) for rows in codes.values()]
    return decisions, _notes(decisions, list(codes.values()))


def _decision(rows: Sequence[Row], standard: Standard, attribute: Attribute | None) -> Decision:
    rows = [row for row in rows if not row["invalidreason"]] or rows
    ids = {row["conceptid"] for row in rows if row["mappingtype"].upper() in _MAPS_TO} - {NO_CONCEPT}
    first, target = rows[0], "|".join(sorted(ids, key=int)) or NO_CONCEPT
    approved = all(map(_is_approved, rows))
    return Decision(
        id=new_id("decision"),
        kind="value",
        value=first["sourcecode"],
        attribute=(attribute or _attribute(standard, target, first["domainid"])).name,
        target=target,
        status="accepted",
        by="user" if approved else "rule",
        unreviewed=not approved,
        author=first["statussetby"] or first["createdby"] or "an unnamed author",
        reason=" ".join(
            filter(None, (first["equivalence"].capitalize() + "." * bool(first["equivalence"]), first["comment"]))
        ),
        time=_time(first["statusseton"]),
        context=Context(
            standard=standard.name,
            standard_version=standard.version,
            description=first["sourcename"],
            source=first["place"],
        ),
    )


def _is_approved(row: Row) -> bool:
    """A source_to_concept_map has no status: Usagi exports the approved rows to it."""
    plain = row["mappingtype"].upper() in _MAPS_TO and not row["invalidreason"]
    return plain and row.get("mappingstatus", "APPROVED").upper() == "APPROVED"


def _attribute(standard: Standard, target: str, domain: str) -> Attribute:
    """The one that lists the concept or takes only its domain, or else that of events."""
    coded = [(each, each.coding) for each in standard.attributes if each.coding]
    own = [a for a, coding in coded if domain in coding.domains or (target != NO_CONCEPT and target in a.values)]
    return (own or [a for a, coding in coded if coding.domain] or [coded[0][0]])[0]


def _time(milliseconds: str) -> datetime | None:
    """None stands for now."""
    seconds = int(found[1]) / 1000 if (found := _MILLISECONDS.fullmatch(milliseconds)) else 0
    return datetime.fromtimestamp(seconds, UTC) if 0 < seconds < datetime.now(UTC).timestamp() else None


def _notes(decisions: Sequence[Decision], codes: Sequence[Sequence[Row]]) -> list[str]:
    notes = ["Only the approved mappings are precedents."] * any(decision.unreviewed for decision in decisions)
    if more := sum(any(row["mappingtype"].upper() not in _MAPS_TO for row in rows) for rows in codes):
        notes.append(
            f"Of {counted(more, 'code')} that also map to a value or unit, only the event's concept is suggested."
        )
    return notes
