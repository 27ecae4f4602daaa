"""An output's columns under cBioPortal's names, with age and survival in its own coding."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.column_words import header_words, is_missing
from harmolog.primitives.units.units import convert_unit, is_time, same_unit
from harmolog.primitives.wording import counted


@cache
def rules() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("cbioportal.toml").read_text("utf-8"))


@dataclass(frozen=True)
class Column:
    attribute: Attribute
    cells: pa.ChunkedArray

    @property
    def is_number(self) -> bool:
        return self.attribute.type in ("integer", "number") and not self.attribute.many

    def shown(self) -> Self:
        """The portal has no place for a legend, so a numeric code gives way to its label. Decimals get a point."""
        values, labels = self.attribute.values, self.attribute.labels
        if self.is_number:
            return replace(self, cells=pc.replace_substring(self.cells, ",", "."))
        texts = {code: labels.get(code, code) for code in values}
        if (
            not labels
            or not all(re.fullmatch(r"-?\d+", code) for code in labels)
            or len({*texts.values()}) < len(values)
        ):
            return self
        return replace(self, cells=pc.coalesce(self.recoded(texts), self.cells))

    def recoded(self, texts: Mapping[str, str]) -> pa.ChunkedArray:
        at = pc.index_in(self.cells, pa.array(texts.keys(), pa.string()))
        return pc.take(pa.array(texts.values(), pa.string()), at)

    def in_unit(self, unit: str) -> pa.Array | None:
        """Its numbers, if they are spans of time in a known unit."""
        if not (self.is_number and self.attribute.unit and is_time(self.attribute.unit)):
            return None
        known = pc.if_else(pc.is_in(pc.utf8_lower(self.cells), pa.array(rules()["null"])), None, self.cells)
        numbers = known.combine_chunks().cast(pa.float64())
        return pc.multiply(numbers, float(convert_unit(Fraction(1), self.attribute.unit, unit)))

    def is_in(self, unit: str) -> bool:
        """With no unit, a column under one of the portal's names is taken to mean what the portal does."""
        return self.is_number and same_unit(self.attribute.unit or unit, unit)


def portal_name(name: str) -> str:
    plain = "_".join(re.findall("[A-Z0-9_]+", name.upper()))
    return plain if re.match("[A-Z]", plain) else f"X_{plain}"


def own_sources() -> set[str]:
    """The names from which age and survival are made, and which are therefore the patient's."""
    parts = ("status", "time", "event", "censored")
    return {name for each in rules()["survival"].values() for part in parts for name in each.get(part, ())} | {
        *rules()["age"]["from"]
    }


def with_own_columns(columns: Mapping[str, Column], notes: list[str]) -> dict[str, Column]:
    """A column whose name the portal keeps for something else becomes `NAME_AS_GIVEN`, so that none is lost."""
    made = dict(_age(columns))
    for prefix, survival in rules()["survival"].items():
        made |= _survival(prefix, survival, columns, notes)
    names = {*columns, *made}
    for name, column in columns.items():
        if name in made and made[name].cells.equals(column.cells):
            continue
        if name in made or not _may_stand(name, column, names):
            notes.append(f"cBioPortal has rules of its own for {name}, so {column.attribute.name} is {name}_AS_GIVEN.")
            name = f"{name}_AS_GIVEN"
        made[name] = column
    return made


def _may_stand(name: str, column: Column, names: set[str]) -> bool:
    prefix, _, last = name.rpartition("_")
    if name in rules()["banned"] or name in ("PATIENT_ID", "SAMPLE_ID") or name == "AGE":
        return name == "AGE" and column.is_in("years")
    if prefix in rules()["survival"] and last in ("STATUS", "MONTHS"):
        return last == "MONTHS" and column.is_in("months")
    is_survival = last == "STATUS" and f"{prefix}_MONTHS" in names
    texts = pc.unique(column.cells).to_pylist() if is_survival else []
    return all(text[:2] in ("0:", "1:") or text.lower() in rules()["null"] for text in texts)


def _found(columns: Mapping[str, Column], names: list[str]) -> list[Column]:
    return [columns[name] for name in names if name in columns]


def _age(columns: Mapping[str, Column]) -> Iterator[tuple[str, Column]]:
    if "AGE" in columns and columns["AGE"].is_in("years"):
        return
    for column in _found(columns, rules()["age"]["from"]):
        if (years := column.in_unit("years")) is not None:
            # An age that was turned into whole days lies up to a day short of its birthday.
            whole = pc.floor(pc.add(years, 1 / 365.25)) if column.attribute.unit == "days" else pc.floor(years)
            yield "AGE", _made("Age", f"In completed years, from {column.attribute.name}", whole, "number")
            return


def _survival(
    prefix: str, survival: Mapping[str, Any], columns: Mapping[str, Column], notes: list[str]
) -> dict[str, Column]:
    given = next(iter(_found(columns, survival["status"])), None)
    if given is None:
        return {}
    name, title = given.attribute.name, survival["title"]
    texts = {text: given.attribute.labels.get(text, text) for text in pc.unique(given.cells).to_pylist()}
    codes = {text: code for text, meaning in texts.items() if (code := _status(meaning, survival["codes"]))}
    if unread := sum(text not in codes and not is_missing(meaning) for text, meaning in texts.items()):
        words = " or ".join(repr(words[0]) for words in survival["codes"].values())
        notes.append(
            f"{prefix}_STATUS is empty for {counted(unread, 'value')} of {name} that cannot be read as {words}."
        )
    if not codes:
        return {}
    status, nulls = given.recoded(codes), {text: text for text in texts if text.lower() in rules()["null"]}
    made = {f"{prefix}_STATUS": _made(f"{title} Status", f"From {name}", given.recoded(codes | nulls), "text")}
    own = columns.get(f"{prefix}_MONTHS")
    if own and own.is_in("months"):
        return made
    months, sources = _months(survival, columns, status)
    if months is not None:
        made[f"{prefix}_MONTHS"] = _made(f"{title} (Months)", f"From {sources}", months, "number")
    if lacking := pc.count(status if months is None else status.filter(months.is_null())).as_py():
        notes.append(
            f"{prefix}_MONTHS is unknown for {counted(lacking, 'patient')} with a status, whom plots leave out."
        )
    return made


def _status(meaning: str, codes: Mapping[str, list[str]]) -> str | None:
    """A bare 0 or 1 is not read, since studies use each for either."""
    words = " ".join(header_words(meaning))
    return next((code for code, known in codes.items() if words in known or meaning.lower() == code.lower()), None)


def _months(survival: Mapping[str, Any], columns: Mapping[str, Column], status: pa.ChunkedArray) -> tuple[Any, str]:
    """A patient who died on an unknown day gets none: the last visit would be taken for that day."""
    spans = {
        part: {
            c.attribute.name: months for c in _found(columns, survival.get(part, [])) if (months := c.in_unit("months"))
        }
        for part in ("time", "event", "censored")
    }
    if spans["time"]:
        sources, months = next(iter(spans["time"].items()))
    elif spans["event"] or spans["censored"]:
        unknown = pa.nulls(len(status), pa.float64())
        event, censored = (pc.max_element_wise(unknown, *spans[part].values()) for part in ("event", "censored"))
        months = pc.if_else(pc.starts_with(status, "1"), event, censored)
        sources = ", ".join([*spans["event"], *spans["censored"]])
    else:
        return None, ""
    return pc.if_else(pc.less(months, 0), None, pc.round(months, 2)), sources


def _made(title: str, description: str, cells: pa.Array | pa.ChunkedArray, type: str) -> Column:
    attribute = Attribute.model_validate({"name": title, "type": type, "description": description})
    return Column(attribute, pa.table([cells.cast(pa.string()).fill_null("")], [title])[title])
