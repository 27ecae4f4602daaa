"""A row of SSSOM as a decision."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, time
from urllib.parse import unquote

from harmolog.lineage.decisions.decision import Context, Decision
from harmolog.lineage.graph.batch import new_id
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.standard import Attribute, Standard
from harmolog.server.memory import sssom_terms as terms
from harmolog.server.memory.sssom_file import BUILT_IN_PREFIXES, Row
from harmolog.server.sources.spelling import permissible_value, value_target

_CURIE = re.compile(r"[A-Za-z_][\w.-]*:\S+")
_AUTHORS = ("author_label", "author_id", "reviewer_label", "reviewer_id", "creator_label", "creator_id")
_KEPT = (*terms.REFERENCES, "subject_type", "object_type", "mapping_tool", "mapping_date", "confidence")
# Below this, the mapping's own author thinks it more likely wrong than right.
_CONFIDENT = 0.5


@dataclass(frozen=True)
class ImportedRow:
    decision: Decision
    slots: Row
    """What the row said beyond the decision, for when it is exported again."""
    prefixes: dict[str, str]
    """The declared prefixes that those slots use."""


@dataclass
class RowReader:
    prefixes: dict[str, str] | None
    standard: Standard
    attribute: Attribute | None
    first_position: int
    """A header's attributes belong together where their positions and times are equal, so files must differ in it."""
    _subjects: dict[str, int] = field(default_factory=dict)

    def read(self, row: Row, source: str) -> ImportedRow:
        """Raises InputError, which says what is wrong with the row."""
        row = row | {"mapping_justification": _justification(row)}
        prefixes = self._checked_prefixes(row)
        row = _as_reviewed(self._lost_labels(row) | row)
        subject, rejection = _term(row, "subject"), _is_negated(row)
        exact = row["predicate_id"] in terms.EXACT
        confident = _score(row, "confidence", lowest=0) >= _CONFIDENT
        by_person = exact and confident and row["mapping_justification"] in terms.BY_A_PERSON
        of_column = row.get("object_type") in terms.PROPERTIES
        attribute, target = self._object(row, of_column=of_column, strict=by_person and not rejection)
        # "Not narrower than" and "different from" propose no target, so they are filed under no question.
        if (rejection and not exact) or row["predicate_id"] in terms.UNLIKE:
            of_column, attribute = False, None
        decision = Decision(
            id=new_id("decision"),
            kind="column" if of_column else "value",
            column=subject if of_column else row.get("subject_category"),
            value=None if of_column else subject,
            attribute=attribute,
            target=target,
            status="accepted" if target else "unmatched",
            by="user" if by_person else "rule",
            unreviewed=not by_person,
            author=_author(row),
            reason=row.get("comment", ""),
            time=_time(row, rejection=rejection),
            context=self._context(row, source, rejection=rejection),
        )
        return ImportedRow(decision, {slot: row[slot] for slot in _KEPT if slot in row}, prefixes)

    def _checked_prefixes(self, row: Row) -> dict[str, str]:
        if "predicate_id" not in row:
            raise InputError("it has no predicate_id, such as skos:exactMatch.")
        used = {}
        for slot, curie in ((s, c.strip()) for s in terms.REFERENCES if s in row for c in row[s].split("|")):
            prefix = curie.partition(":")[0]
            if not _CURIE.fullmatch(curie) or "://" in curie:
                raise InputError(f"{slot} is {curie!r}, and should be a CURIE: a prefix, a colon and a name.")
            if self.prefixes is not None and prefix not in BUILT_IN_PREFIXES:
                if prefix not in self.prefixes:
                    raise InputError(f"the prefix {prefix!r} of {slot} is not declared. Add it to curie_map.")
                used[prefix] = self.prefixes[prefix]
        return used

    def _lost_labels(self, row: Row) -> Row:
        """Harmolog's own ids end in their labels, which another tool may have taken for missing."""
        ends = {side: unquote(row.get(f"{side}_id", "").rpartition("/")[2]) for side in ("subject", "object")}
        own = self._own_standard(row)
        return {f"{side}_label": end for side, end in ends.items() if own and end in terms.READ_AS_MISSING}

    def _own_standard(self, row: Row) -> str | None:
        """The standard of a row that Harmolog wrote."""
        prefix, _, name = row.get("object_source", "").partition(":")
        return unquote(name) if (self.prefixes or {}).get(prefix) == terms.PREFIXES["standard"] else None

    def _object(self, row: Row, *, of_column: bool, strict: bool) -> tuple[str | None, str | None]:
        """The attribute and the target. With `strict`, a target that the standard lacks is an error."""
        label = None if row.get("object_id") == terms.NO_TERM else _term(row, "object")
        named = row.get("object_category")
        if self._own_standard(row):
            return label if of_column else named, label
        if of_column:
            name = self.standard.attribute(label).name if label and strict else label
            return name, name
        attribute = self.attribute or self.standard.by_name.get(named or "")
        if attribute is None or label is None:
            return attribute.name if attribute else None, label
        # A standard may list a term by its label, its CURIE or its bare code.
        spellings = filter(None, (label, row.get("object_id"), row.get("object_id", "").partition(":")[2]))
        target = next(filter(None, (permissible_value(spelling, attribute) for spelling in spellings)), None)
        return attribute.name, target or (value_target(label, attribute) if strict else label)

    def _context(self, row: Row, source: str, *, rejection: bool) -> Context:
        own = self._own_standard(row)
        pairs = (pair.partition("=") for pair in row.get("other", "").split("|")) if own else ()
        other = {name: unquote(text).replace("\0", "") for name, _, text in pairs}
        return Context(
            standard=(own or self.standard.name).replace("\0", ""),
            standard_version=row.get("object_source_version") if own else self.standard.version,
            description=other.get("description", ""),
            unit=other.get("unit"),
            source=source,
            position=self._subjects.setdefault(
                row.get("subject_id") or source, self.first_position + len(self._subjects)
            ),
            rejection=rejection,
        )


def _term(row: Row, side: str) -> str:
    label, id = row.get(f"{side}_label"), row.get(f"{side}_id")
    if not label and row.get(f"{side}_type") == terms.LITERAL:
        raise InputError(f"its {side} is a literal, whose text belongs in {side}_label.")
    if not (term := label or id):
        raise InputError(f"it has neither {side}_id nor {side}_label.")
    return term


def _justification(row: Row) -> str:
    old = row.get("match_type", "Unspecified")
    if "mapping_justification" not in row and old not in terms.MATCH_TYPES:
        raise InputError(f"match_type is {old!r}, and should be one of {', '.join(terms.MATCH_TYPES)}.")
    return row.get("mapping_justification") or terms.MATCH_TYPES[old]


def _is_negated(row: Row) -> bool:
    if row.get("predicate_modifier", "not").lower() != "not":
        raise InputError(f"predicate_modifier is {row['predicate_modifier']!r}, and should be Not or empty.")
    return "predicate_modifier" in row


def _time(row: Row, *, rejection: bool) -> datetime | None:
    """None stands for now. Within its day, a rejection comes last and an answer first, so that a tie is a question."""
    if "mapping_date" not in row:
        return None
    try:
        day = datetime.fromisoformat(row["mapping_date"])
    except ValueError:
        raise InputError(f"mapping_date is {row['mapping_date']!r}, and should be written like 2026-03-01.") from None
    moment = datetime.combine(day, time.max if rejection else time.min, UTC)
    return moment if moment < datetime.now(UTC) else None


def _score(row: Row, slot: str, *, lowest: int) -> float:
    text = row.get(slot, "1").replace(",", ".").replace("−", "-")
    if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text) or not lowest <= float(text) <= 1:
        raise InputError(f"{slot} is {row[slot]!r}, and should be a number from {lowest} to 1, or empty.")
    return float(text)


def _as_reviewed(row: Row) -> Row:
    """What stands of a row after its review. A reviewer's doubt leaves a suggestion, and dissent a rejection."""
    agreement = _score(row, "reviewer_agreement", lowest=-1)
    if agreement > 0:
        return row
    if agreement == 0:
        return row | {"mapping_justification": terms.UNSPECIFIED}
    authors = (*_AUTHORS[:2], "predicate_modifier", "confidence", "mapping_date")
    own = {slot: cell for slot, cell in row.items() if slot not in authors}
    own |= {"mapping_date": row["review_date"]} if "review_date" in row else {}
    if _is_negated(row):
        return own | {"mapping_justification": terms.UNSPECIFIED}
    return own | {"mapping_justification": terms.REVIEW, "predicate_modifier": "Not"}


def _author(row: Row) -> str:
    tool = () if row["mapping_justification"] in terms.BY_A_PERSON else ("mapping_tool",)
    return next((row[slot] for slot in (*_AUTHORS[:2], *tool, *_AUTHORS[2:]) if slot in row), "an unnamed author")
