"""What a table says of itself as a whole: what its rows stand for, who its patients are, and their disease."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache, lru_cache
from itertools import chain
from pathlib import PurePath
from types import MappingProxyType
from typing import Literal

from pydantic import BaseModel, ConfigDict

from harmolog.primitives.matching.data import data_file
from harmolog.primitives.matching.language.headers import vocabulary, wording
from harmolog.primitives.matching.language.meanings import depends_on_column, is_missing_word, means
from harmolog.primitives.matching.language.unit_words import named_units
from harmolog.primitives.matching.language.words import Words, header_words, words
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import ColumnProfile
from harmolog.primitives.units.units import convert_unit

Subject = Literal["patient", "relative", "donor", "infant", "event", "sample"]

_PATIENTS = {"patient", "recipient"}
_ADULT = 18
_ADULT_CM = 150
_NEARLY_ALL = 0.9
_ENOUGH_ROWS = 0.2
"""The share of a column that must name some organ, and of a table that must be of the wrong sex, to count."""
_STRAY_ROWS = 0.05


class TableContext(BaseModel):
    """It quotes headers and words of our own lists, and never a cell. The default says nothing against any match."""

    model_config = ConfigDict(frozen=True)

    name: str = ""
    """The table's, without its extension."""
    subject: Subject = "patient"
    """What a row stands for."""
    subject_evidence: str = ""
    organs: tuple[str, ...] = ()
    """The organs of the table's diseases, commonest first. Empty where it does not say."""
    organ_evidence: str = ""
    men: float = 0
    """The share of the rows that are known to be men."""
    women: float = 0
    children: bool = False
    may_be_children: bool = False
    """Whether no column of ages or of heights shows the patients to be adults."""
    groups: dict[str, str] = {}
    """For each column that stands under a group header, that header."""

    @property
    def is_about_other_people(self) -> bool:
        """A sample's or an event's row still gives the patient's sex. A relative's does not."""
        return self.subject != "patient" and "has" not in data_file("context")["subjects"][self.subject]


NO_CONTEXT = TableContext()


def table_context(
    name: str, columns: Sequence[ColumnProfile], groups: Mapping[str, str] = MappingProxyType({})
) -> TableContext:
    """`name` is the file's or the dataset's, and may be empty. The profiles hold the descriptions."""
    title = header_words(PurePath(name).stem.replace("-", " "))
    own = [column for column in columns if vocabulary().shifting.isdisjoint(wording(groups.get(column.name, "")).words)]
    organs, organ_evidence = next(_organs(title, own), ((), ""))
    sexes = next((column for column in own if wording(column.name).gist == {"gender"}), None)
    signs = chain(_subjects(title, columns), _second_persons(own) if _varies(sexes) else ())
    subject, subject_evidence = next(signs, ("patient", ""))
    ages = [age for age in map(_median_age, own) if age is not None]
    return TableContext(
        name=PurePath(name).stem,
        subject=subject,
        subject_evidence=subject_evidence,
        organs=organs,
        organ_evidence=organ_evidence,
        men=_share(sexes, "male"),
        women=_share(sexes, "female"),
        children=_holds(title, _header_list("of_children")) or any(0 <= age < _ADULT for age in ages),
        may_be_children=not any(age >= _ADULT for age in ages) and not any(map(_holds_heights_of_adults, own)),
        groups=dict(groups),
    )


def disagreement(then: TableContext, now: TableContext) -> str | None:
    """How a table's disease differs from an earlier table's. None if they agree, or if either does not say."""
    if not then.organs:
        return None
    other = _against_organs(then.organs, now, now.organs[:1], filled=1)
    return other and f"the earlier table was about the {_listed(then.organs)}, and {other}"


def against_attribute(column: ColumnProfile, attribute: Attribute, context: TableContext) -> str | None:
    """How the table's organ or sex speaks against an attribute that is for some diseases only, as FIGO's stage is."""
    organs = organs_of(attribute)
    other = organs and _against_organs(organs, context, context.organs, 1 - column.empty / (column.rows or 1))
    return f"{attribute.name} is for the {_listed(organs)}, and {other}" if other else None


def organs_of(attribute: Attribute) -> list[str]:
    """The organs to which an attribute is tied, as a staging system is. Empty for most."""
    systems = data_file("context")["systems"]
    return [organ for word in header_words(attribute.bare_name) for organ in systems.get(word, ())]


def subject_of(column: ColumnProfile, context: TableContext) -> str:
    """The words for what the column speaks of, if the table's subject makes that something else than the patient."""
    if context.subject == "patient" or column.kind == "identifier":
        return ""
    facts, header = data_file("context")["subjects"][context.subject], wording(column.name)
    applies = "has" not in facts or header.gist <= set(wording(facts["has"]).words)
    return facts["as"] if applies else ""


@lru_cache(1 << 14)
def organs_in(text: str) -> frozenset[str]:
    said = words(text[:300].replace("_", " "))
    return frozenset(organ for organ, phrases in data_file("context")["organs"].items() if _holds(said, phrases))


def _against_organs(organs: Sequence[str], context: TableContext, found: Sequence[str], filled: float) -> str | None:
    if found and set(found).isdisjoint(organs):
        return f"this table is about the {_listed(context.organs)} ({context.organ_evidence})"
    for sex, others, share in (("women", "men", context.men), ("men", "women", context.women)):
        if set(organs) <= set(data_file("context")["only"][sex]) and filled + share - 1 >= _ENOUGH_ROWS:
            return f"{share:.0%} of this table's rows are {others}"
    return None


def _subjects(title: Words, columns: Sequence[ColumnProfile]) -> Iterator[tuple[Subject, str]]:
    """Each sign of another subject, other people first."""
    identifiers = [column for column in columns if column.kind == "identifier"]
    patient = next((each for each in identifiers if _PATIENTS & set(wording(each.name).words)), None)
    repeats = patient is not None and patient.distinct < patient.rows - patient.empty
    for subject, facts in data_file("context")["subjects"].items():
        for column in columns:
            if (_tells_kind(column, facts) or _lists_kinds(column, facts)) and not _has_both(columns, facts["as"]):
                yield subject, f"column {column.name!r} says which {facts['as']} each row is"
        for column in identifiers:
            if repeats and column.distinct == column.rows and _ends_in(header_words(column.name), facts["called"]):
                yield subject, f"patients repeat, and column {column.name!r} has a value of its own for each row"
        # Some archives call their patients donors or samples, and then have no other identifier.
        if patient and _ends_in(title, facts["called"]) and (repeats or subject != "sample"):
            yield subject, f"the table's name says {' '.join(title)!r}"


def _varies(column: ColumnProfile | None) -> bool:
    return column is not None and sum(not is_missing_word(text) for text in column.counts) > 1


def _second_persons(columns: Sequence[ColumnProfile]) -> Iterator[tuple[Subject, str]]:
    """Signs that a row is of two people, so that a plain `sex` may be the other's. A pedigree's rows are not."""
    headers = {column.name: header_words(column.name) for column in columns}
    ids = [column.name for column in columns if column.kind == "identifier"]
    for subject, facts in data_file("context")["subjects"].items():
        if "owners" not in facts or _has_both(columns, facts["as"]):
            continue
        owners, theirs = ([id for id in ids if _ends_in(headers[id], facts[key])] for key in ("owners", "owned"))
        if owners and len(owners) + len(theirs) == len(ids):
            yield subject, f"column {owners[0]!r} identifies someone whose sex would not vary"
        if theirs and any(owners or _PATIENTS.intersection(wording(id).words) for id in ids):
            yield subject, f"column {theirs[0]!r} identifies the {facts['as']}, beside someone else"
        if (told := [name for name, said in headers.items() if _holds(said, facts["facts"])])[1:]:
            yield subject, f"columns {told[0]!r} and {told[1]!r} tell of the {facts['as']}"


def _tells_kind(column: ColumnProfile, facts: Mapping[str, str]) -> bool:
    """Whether the column is `relative` holding Mother and Father, or `ae_term` holding words. `next_of_kin` is not."""
    header = tuple(word for word in header_words(column.name) if (word,) not in _phrases(_header_list("of_kind")))
    named = header in _phrases(facts["called"]) or (not header and "kinds" in facts)
    if not named or column.kind not in ("category", "text"):
        return False
    values = [text for text in column.counts if not is_missing_word(text)]
    kinds = [t for t in values if (_holds(words(t), facts["kinds"]) if "kinds" in facts else not depends_on_column(t))]
    return sum(column.counts[text] for text in kinds) > column.rows / 2


def _lists_kinds(column: ColumnProfile, facts: Mapping[str, str]) -> bool:
    """Whether nearly every row names one of several kinds, under any header that does not account for that."""
    # No list holds every adverse event, so fewer rows need to name a common one.
    listed, share = (facts["kinds"], _NEARLY_ALL) if "kinds" in facts else (facts["common"], 0.5)
    if column.kind not in ("category", "text") or _holds(header_words(column.name), _header_list("of_the_patient")):
        return False
    held = {text: _held(words(text[:300]), listed) for text in column.counts}
    rows = sum(column.counts[text] for text, kinds in held.items() if kinds)
    return len(set().union(*held.values())) > 1 and rows >= share * column.rows


def _has_both(columns: Sequence[ColumnProfile], subject: str) -> bool:
    """Whether `relative_sex` stands beside `sex`, which is then the patient's."""
    gists, said = {wording(column.name).gist for column in columns}, wording(subject).gist
    return any(gist | said in gists for gist in gists if gist.isdisjoint(said) and not gist <= vocabulary().vague)


def _organs(title: Words, columns: Sequence[ColumnProfile]) -> Iterator[tuple[tuple[str, ...], str]]:
    """What the cells say, then the table's name, then the descriptions."""
    telling = [column for column in columns if _tells_disease(header_words(column.name)) or _is_described_so(column)]
    counted = [(_organ_rows(column), column) for column in telling if column.kind in ("category", "text")]
    for rows, column in sorted(counted, key=lambda each: -each[0].total()):
        if rows and rows.total() >= _ENOUGH_ROWS * (column.rows - column.empty):
            common = (organ for organ, count in rows.most_common() if count >= _STRAY_ROWS * max(rows.values()))
            yield tuple(common), f"by column {column.name!r}"
    if organs := organs_in(" ".join(title)):
        yield tuple(sorted(organs)), "by its name"
    for column in columns:
        said = wording(column.description).words
        if "tumor" in said and _tells_disease(words(column.description)) and (organs := organs_in(column.description)):
            yield tuple(sorted(organs)), f"by the description of {column.name!r}"


def _tells_disease(header: Words) -> bool:
    return _holds(header, _header_list("of_disease")) and not _holds(header, _header_list("of_another_disease"))


def _is_described_so(column: ColumnProfile) -> bool:
    return _tells_disease(words(column.description[:300]))


def _organ_rows(column: ColumnProfile) -> Counter[str]:
    rows: Counter[str] = Counter()
    for text, count in column.counts.items():
        rows.update(dict.fromkeys(sorted(organs_in(text)), count))
    return rows


def _share(column: ColumnProfile | None, sex: str) -> float:
    if column is None or not column.rows:
        return 0
    meant = (text for text in column.counts if means(text, sex))
    return round(sum(column.counts[text] for text in meant) / column.rows, 2)


def _median_age(column: ColumnProfile) -> Fraction | None:
    """In years, if the column holds the patients' ages."""
    if column.median is None or not {"age"} <= wording(column.name).gist <= {"age", "diagnosis", "enrollment", "index"}:
        return None
    unit, *_ = *named_units(column.name, "years"), "years"
    return convert_unit(Fraction(column.median), unit, "years")


def _holds_heights_of_adults(column: ColumnProfile) -> bool:
    if column.median is None or wording(column.name).gist - {"baseline", "body"} != {"height"}:
        return False
    unit, *_ = *named_units(column.name, "cm"), "cm"
    return convert_unit(Fraction(column.median), unit, "cm") >= _ADULT_CM


def _ends_in(said: Words, phrases: str) -> bool:
    """The last word names the thing: `parent_sample_id` is of a sample, and `sample_parents_2024` of parents."""
    kept = tuple(
        word for word in said if len(word) > 1 and word.isalpha() and (word,) not in _phrases(_header_list("idle"))
    )
    return not _phrases(phrases).isdisjoint(kept[-length:] for length in (1, 2, 3))


def _holds(said: Words, phrases: str) -> bool:
    return bool(_held(said, phrases))


def _held(said: Words, phrases: str) -> frozenset[Words]:
    runs = (said[start : start + length] for length in (1, 2, 3) for start in range(len(said)))
    return _phrases(phrases).intersection(runs)


@cache
def _phrases(listed: str) -> frozenset[Words]:
    return frozenset(words(phrase) for phrase in listed.split(","))


def _header_list(name: str) -> str:
    return str(data_file("context")["headers"][name])


def _listed(organs: Sequence[str]) -> str:
    return " or ".join(filter(None, (", ".join(organs[:-1]), organs[-1])))
