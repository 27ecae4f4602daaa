"""An output as a cBioPortal study: a file of patients, a file of samples, and their meta files.

A refusal is recorded, so it names rows by their number and quotes no cell.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.deliver.cbioportal_columns import Column, own_sources, portal_name, rules, with_own_columns
from harmolog.primitives.deliver.flat import coded, distinct
from harmolog.primitives.deliver.ids import ranks_in
from harmolog.primitives.deliver.typed import stand_ins_apart
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.column_words import header_words, names_identifier, word_list
from harmolog.primitives.tables.limits import check_held_shape
from harmolog.primitives.wording import counted

_BATCH_ROWS = 2**16
_ID = "^[A-Za-z0-9._-]{1,63}$"
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_LIKE_A_DATE = f"(?i)^({_MONTH}-[^-,.:;]*|[^-,.:;]*-{_MONTH})$"


@dataclass(frozen=True)
class Study:
    id: str
    cancer_type: str
    name: str
    description: str


def study_id(name: str) -> str:
    return re.sub("[^a-z0-9]+", "_", name.lower())[:63].strip("_") or "study"


class _Groups:
    """The rows of each identifier, in the order in which they first occur."""

    def __init__(self, ids: Column, level: str) -> None:
        self.ids, self.level = ids, level
        self.of_row = ids.cells.combine_chunks().dictionary_encode().indices.to_numpy()
        self.first = np.unique(self.of_row, return_index=True)[1]

    def is_constant(self, column: Column) -> bool:
        return bool(column.cells.equals(column.cells.take(self.first[self.of_row])))

    def merged(self, column: Column, advice: str) -> Column:
        """One cell for each. An empty one disagrees with nothing."""
        filled = np.flatnonzero(pc.not_equal(column.cells, "").to_numpy())
        groups, at = np.unique(self.of_row[filled], return_index=True)
        chosen = self.first.copy()
        chosen[groups] = filled[at]
        expected = chosen[self.of_row[filled]]
        differ = pc.not_equal(column.cells.take(filled), column.cells.take(expected)).to_numpy()
        if differ.any():
            count = counted(len(np.unique(expected[differ])), self.level)
            raise InputError(
                f"The rows of {count} disagree on {column.attribute.name}, such as rows "
                f"{expected[differ][0] + 1:,} and {filled[differ][0] + 1:,}, and cBioPortal takes one value. " + advice
            )
        return replace(column, cells=column.cells.take(chosen))


def cbioportal_files(
    cells: pa.Table, attributes: Mapping[str, Attribute], study: Study
) -> tuple[dict[str, bytes], list[str]]:
    """The files, and notes on what they hold otherwise than the output does."""
    if not cells.num_rows:
        raise InputError("The output has no rows, and cBioPortal takes no study without samples.")
    check_held_shape("A cBioPortal study", cells.num_rows, cells.num_columns)
    apart, described = stand_ins_apart(cells, attributes, staying=rules()["null"])
    notes = [
        f"The words that stand in the place of a value are in {portal_name(n)}."
        for n in described
        if n not in cells.column_names
    ]
    columns = [Column(attribute, apart[name]) for name, attribute in described.items()]
    patient, sample = _identifiers(columns)
    named = _named([column for column in columns if column is not patient and column is not sample])
    patients, identified = _Groups(patient, "patient"), sample is not patient
    if not identified:
        sample = _numbered_samples(patients, [c for name, c in named.items() if _level(name, c) == "sample"])
        made = "has one, with the patient's id" if sample is patient else "has them numbered, as ID-1 and ID-2"
        notes.append(f"No attribute identifies a sample, so each patient {made}.")
    samples = _Groups(sample, "sample")
    of_patients, of_samples = _divided(named, patients, samples, identified=identified)
    owners = samples.merged(patient, "Give each patient's samples their own ids.")
    tables = {
        "patient": {"PATIENT_ID": patients.merged(patient, "")} | with_own_columns(of_patients, notes),
        "sample": {"PATIENT_ID": owners, "SAMPLE_ID": samples.merged(sample, "")} | with_own_columns(of_samples, notes),
    }
    files = {"meta_study.txt": _meta_study(study)}
    for level, table in tables.items():
        data = f"data_clinical_{level}.txt"
        kind = {"genetic_alteration_type": "CLINICAL", "datatype": f"{level.upper()}_ATTRIBUTES", "data_filename": data}
        files[f"meta_clinical_{level}.txt"] = _meta({"cancer_study_identifier": study.id} | kind)
        files[data] = b"".join(_lines(table))
    return files, notes


def _identifiers(columns: list[Column]) -> tuple[Column, Column]:
    """Of patients and of samples. Where the output has only one, it serves as both."""
    ids = [
        c
        for c in columns
        if c.attribute.type in ("text", "integer") and (c.attribute.identifier or names_identifier(c.attribute.name))
    ]
    of_samples = [c for c in ids if _is_about(c, {*rules()["sample"]["nodes"]})]
    others = [c for c in ids if not any(c is each for each in of_samples)]
    of_patients = [c for c in others if _is_about(c, word_list("patients"))] or [
        c for c in others if c.attribute.identifier
    ]
    if not (found := of_patients or of_samples):
        raise InputError(
            "cBioPortal needs an id for each patient, and no attribute of the output is one. "
            "Map the column of identifiers to the standard's attribute for them, such as GDC's submitter_id."
        )
    patient = min(found, key=lambda column: not column.attribute.identifier)
    sample = min(of_samples or [patient], key=lambda column: not column.attribute.identifier)
    return _checked_ids(patient), _checked_ids(sample)


def _checked_ids(column: Column) -> Column:
    absent = pc.is_in(pc.utf8_lower(column.cells), pa.array(rules()["null"]))
    _refuse(column, absent, "is empty or NA", "Fill it, or drop those rows")
    odd = pc.invert(pc.match_substring_regex(column.cells, _ID))
    cause = "has more than 63 characters, or others than letters, digits, points, underscores and hyphens,"
    _refuse(column, odd, cause, "Change the ids with a transform")
    return column


def _numbered_samples(patients: _Groups, described: list[Column]) -> Column:
    """GDC has no attribute for a sample's id. Rows of a patient that describe a sample differently are several."""
    cells = [coded(column.cells.chunks).codes for column in described]
    samples = distinct([patients.of_row, *cells], len(patients.of_row))
    owners = patients.of_row[firsts := samples.first_rows()]
    says = np.any([np.zeros(len(firsts)), *(codes[firsts] for codes in cells)], axis=0)
    if np.bincount(owners[says]).max(initial=0) < 2:
        return patients.ids
    numbers = pa.array(ranks_in(owners)[samples.codes] + 1).cast(pa.string())
    return _checked_ids(replace(patients.ids, cells=pc.binary_join_element_wise(patients.ids.cells, numbers, "-")))


def _is_about(column: Column, things: set[str] | frozenset[str]) -> bool:
    """By its own name, and only where that names nothing, by its node: `donor_id` may stand in the node `sample`."""
    own = {word.removesuffix("s") for word in header_words(column.attribute.bare_name)}
    named = own & (word_list("patients") | {*rules()["sample"]["nodes"]})
    return bool(
        things
        & (
            named
            or set(
                header_words(column.attribute.node or "") if column.attribute.identifier or "submitter" in own else ()
            )
        )
    )


def _refuse(column: Column, wrong: pa.ChunkedArray, cause: str, advice: str) -> None:
    if count := pc.sum(wrong).as_py():
        raise InputError(
            f"{column.attribute.name} {cause} in {counted(count, 'row')}, first in row "
            f"{pc.index(wrong, True).as_py() + 1:,}, which cBioPortal refuses. {advice}."
        )


def _named(columns: list[Column]) -> dict[str, Column]:
    named: dict[str, Column] = {}
    for column in map(Column.shown, columns):
        name = portal_name(column.attribute.name)
        if name in named:
            both = f"{named[name].attribute.name!r} and {column.attribute.name!r}"
            raise InputError(f"In cBioPortal both {both} would be named {name}. Leave one out.")
        broken = pc.match_substring_regex(column.cells, "[\t\r\n]")
        _refuse(column, broken, "holds a tab or a line break", "Replace them with a transform")
        if "DATE" not in name:
            dates = pc.match_substring_regex(column.cells, _LIKE_A_DATE)
            _refuse(column, dates, "looks like a date that a spreadsheet made, as `3-Oct` does,", "Correct those cells")
        named[name] = column
    return named


def _divided(
    named: dict[str, Column], patients: _Groups, samples: _Groups, *, identified: bool
) -> tuple[dict[str, Column], dict[str, Column]]:
    """A column that no rule places is the patient's if it is the same in all rows of each."""
    of_patients, of_samples = {}, {}
    advice = "Settle that in the run, by answering `merge` to the identifier's question."
    advice += " If the rows are samples, map their ids too." * (not identified)
    for name, column in named.items():
        level = _level(name, column) or ("patient" if not identified or patients.is_constant(column) else "sample")
        if level == "patient":
            of_patients[name] = patients.merged(column, advice)
        else:
            of_samples[name] = samples.merged(column, advice)
    return of_patients, of_samples


def _level(name: str, column: Column) -> str | None:
    levels, node = ("patient", "sample"), (column.attribute.node or "").lower()
    found = [level for level in levels if name in rules()[level]["names"]] + ["patient"] * (name in own_sources())
    return next(iter(found + [level for level in levels if node in rules()[level]["nodes"]]), None)


def _lines(table: Mapping[str, Column]) -> Iterator[bytes]:
    headers = zip(*(_header(name, column) for name, column in table.items()), strict=True)
    yield "".join("#" + "\t".join(line) + "\n" for line in headers).encode() + "\t".join(table).encode() + b"\n"
    for batch in pa.table([column.cells for column in table.values()], list(table)).to_batches(_BATCH_ROWS):
        yield ("\n".join(pc.binary_join_element_wise(*batch.columns, "\t").to_pylist()) + "\n").encode()


def _header(name: str, column: Column) -> tuple[str, str, str, str]:
    """Its display name, description, type and priority. None of them may read as empty."""
    if name in ("PATIENT_ID", "SAMPLE_ID"):
        title = f"{name.partition('_')[0].title()} Identifier"
        return title, f"From {_one_line(column.attribute.name)}", "STRING", "1"
    attribute = column.attribute
    title = _one_line(attribute.name.replace("_", " "))
    title = f"{title} (value)" if title.lower() in rules()["null"] else title[0].upper() + title[1:]
    description = _one_line(attribute.description)
    description = title if description.lower() in rules()["null"] else description
    unit = f" ({attribute.unit})" if attribute.unit and attribute.unit not in description.lower() else ""
    return (
        title[:255],
        (description + unit)[:2048],
        "NUMBER" if column.is_number and name not in rules()["strings"] else "STRING",
        "1",
    )


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _meta_study(study: Study) -> bytes:
    for option, text in (("study", study.id), ("cancer type", study.cancer_type)):
        if not re.fullmatch("[a-z0-9_]{1,63}", text):
            raise InputError(f"The {option} {text!r} must be 1 to 63 lower-case letters, digits or underscores.")
    named = {"name": _one_line(study.name)[:255], "description": _one_line(study.description)[:1024]}
    ids = {"type_of_cancer": study.cancer_type, "cancer_study_identifier": study.id}
    return _meta(ids | named | {"add_global_case_list": "true"})


def _meta(fields: Mapping[str, str]) -> bytes:
    return "".join(f"{key}: {value}\n" for key, value in fields.items()).encode()
