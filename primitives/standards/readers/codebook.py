"""A study's codebook: a row for each variable, and perhaps further rows for its codes."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.documents import Schema, inside
from harmolog.primitives.standards.properties import property_attribute
from harmolog.primitives.standards.readers.code_lists import (
    Allowed,
    bound,
    date_format,
    items,
    pairs,
    plain_codes,
    unit_in,
)
from harmolog.primitives.standards.readers.codebook_columns import Roles, type_named, words
from harmolog.primitives.standards.readers.codebook_sheets import Row, open_codebook
from harmolog.primitives.standards.source import Source
from harmolog.primitives.standards.standard import Attribute, Standard, qualified
from harmolog.primitives.standards.stated_units import with_stated_unit
from harmolog.primitives.tables.column_words import is_missing, names_identifier
from harmolog.primitives.units.numbers import parse_number
from harmolog.primitives.units.times import time_bound

_MOST_LEVELS = 100
_NUMERIC = ("integer", "number", "continuous")
_TIMES = {"date": "%Y-%m-%d", "datetime": "%Y-%m-%d %H:%M:%S", "time": "%H:%M"}


@dataclass(frozen=True)
class _Variable:
    roles: Roles
    rows: list[Row]
    listed: dict[str, str]
    """Its codes and labels from another sheet."""

    def cells(self, *roles: str) -> list[str]:
        """The distinct texts under these roles. A dash or `n/a` says nothing."""
        found = (row[index] for role in roles for index in self.roles[role] for row in self.rows)
        return [cell for cell in dict.fromkeys(found) if not is_missing(cell)]

    def cell(self, role: str) -> str:
        return next(iter(self.cells(role)), "")

    @property
    def name(self) -> str:
        return self.rows[0][self.roles["name"][0]]


def read(source: Source) -> Standard | None:
    sheets, lists = open_codebook(source)
    if not sheets:
        return None
    attributes = []
    for sheet in sheets:
        for rows in _variables(sheet.rows, sheet.roles):
            listed = next((lists[key] for key in sheet.keys(rows[0]) if key in lists), {})
            variable = _Variable(sheet.roles, rows, listed)
            with inside(f"Variable {variable.name!r}"):
                attributes.append(_attribute(variable).model_copy(update={"node": variable.cell("node") or sheet.name}))
    if attributes and attributes[0].type in ("text", "integer") and names_identifier(attributes[0].name):
        attributes[0] = attributes[0].model_copy(update={"identifier": True})
    uses = Counter(attribute.name for attribute in attributes)
    # Forms only tell repeated names apart: as nodes they would excuse an output from what is required.
    kept = [a if uses[a.name] > 1 else a.model_copy(update={"node": None}) for a in attributes]
    return Standard(name="", version="", attributes=tuple(qualified(kept)), columns="own")


def _variables(rows: list[Row], roles: Roles) -> list[list[Row]]:
    """The rows of each. A row with no name, or with the one above, goes on with that variable."""
    (at,) = roles["name"]
    found: list[list[Row]] = []
    for row, below in zip_longest(rows, rows[1:]):
        has_codes = below and not below[at] and any(below[index] for index in roles["values"])
        if found and (not row[at] or all(row[i] in ("", found[-1][0][i]) for i in (at, *roles["node"]))):
            found[-1].append(row)
        elif row[at] and (has_codes or not _is_heading(row, at)):
            found.append([row])
    return found


def _is_heading(row: Row, at: int) -> bool:
    """`Demographics` or a footnote, alone in its row, but not a variable of which only the name is given."""
    # A heading that is merged across the sheet stands in every cell, and a label may repeat the name.
    alone = set(row) <= {row[at], ""} and row.count(row[at]) != 2
    return alone and not re.fullmatch(r"[a-z]+|\w*[_\d]\w*", row[at])


def _attribute(variable: _Variable) -> Attribute:
    declared = _declared(variable)
    meaning = _meanings_column(variable)
    first = variable.rows[0]
    labels = [first[i] for i in variable.roles["label"] if i != meaning or not first[variable.roles["values"][0]]]
    description = ": ".join(
        dict.fromkeys(" ".join(label.split()) for label in labels if label not in ("", variable.name))
    )
    about = {
        "description": description,
        "required": variable.cell("required").lower() in words()["cells"]["yes"],
        "identifier": declared == "identifier",
    }
    said = [*variable.cells("type", "format", "values", "unit"), description * (declared not in _NUMERIC)]
    form = date_format(" | ".join(said), of_date=declared in _TIMES)
    if declared in _TIMES or (form and form != "%Y" and declared != "category"):
        fields = _time_fields(variable, form or _TIMES[declared or ""], stated=bool(form) or declared != "date")
        return Attribute.model_validate(about | fields | {"name": variable.name})
    allowed = _allowed(
        variable, meaning, numeric=declared in _NUMERIC or (not declared and bool(variable.cell("unit")))
    )
    unit = variable.cell("unit") or allowed.unit or unit_in(variable.cell("type").partition("(")[2]) or ""
    attribute = _typed(variable, declared, allowed, unit, description).model_copy(update=about)
    several = any(word in f"{variable.cell('type')} {description}".lower() for word in words()["cells"]["several"])
    if several and attribute.type == "category" and set(attribute.values) != {"0", "1"}:
        return attribute.model_copy(update={"many": True})
    return with_stated_unit(attribute, unit)


def _declared(variable: _Variable) -> str | None:
    """The most telling of its types, as where one column says `Num` and another `Nominal`."""
    found = {type_named(cell) for cell in variable.cells("type", "format") if not pairs(items(cell))}
    for index in variable.roles["type"]:
        given = {type_named(row[index]) for row in variable.rows if row[index]}
        if len(given) > 1:
            raise InputError("It stands on several rows, with different types. Give each variable its own name.")
    text = variable.cell("type")
    if (
        text
        and not any(found)
        and not date_format(text)
        and not re.search("[/=]", text)
        and not variable.cells("values")
    ):
        raise InputError(f"Its type {text!r} is not known. Write text, integer, number, category, boolean or date.")
    return next((kind for kind in words()["types"] if kind in found), None)


def _meanings_column(variable: _Variable) -> int | None:
    """Where each code has a row or a line, the column in which their labels stand."""
    roles = variable.roles
    for at in roles["values"][:1]:
        coded = [row for row in variable.rows if row[at]]
        if any(pairs(items(row[at])) for row in coded):
            return None
        codes = sum(len(row[at].splitlines()) for row in coded)
        beside = [index for role in ("values", "label", "unknown") for index in roles[role] if index != at]
        for index in sorted(beside, key=lambda index: (index != at + 1, -index)):
            labels = {line for row in coded for line in row[index].splitlines()}
            own = index in roles["values"] or (index == at + 1 and len(roles["label"]) > 1)
            if len(labels) >= max(codes - 1, 1 if own else 2) and (codes > 1 or (own and " " not in coded[0][at])):
                return index
    return None


def _allowed(variable: _Variable, meaning: int | None, *, numeric: bool) -> Allowed:
    allowed, columns = Allowed(dict(variable.listed)), [] if variable.listed else variable.roles["values"]
    for index in (index for index in columns if index != meaning):
        filled = [row for row in variable.rows if row[index]]
        if meaning is not None and index == columns[0]:
            for row in filled:
                _add_labelled(allowed, row[index], row[meaning], numeric=numeric)
        elif (text := "\n".join(dict.fromkeys(row[index] for row in filled))) and not is_missing(text):
            allowed.add_cell(text, numeric=numeric)
    # Codes also stand after the label or the type: `Sex (1=male, 2=female)`, `Yes/No`.
    for cell in [] if allowed.codes or allowed.bounds else variable.cells("type", "format", "label", "note", "unknown"):
        if (found := re.search(r"(?<![^\s(\[])-?\w{1,3} ?=[^=]+=.*", cell, re.DOTALL)) and not allowed.codes:
            allowed.add_cell(found[0].rstrip("]."), numeric=numeric)
    if not allowed.codes and re.fullmatch(r"\w+(/\w+)+", text := variable.cell("type").rpartition("(")[2].rstrip(")")):
        allowed.add_cell("" if type_named(text) else text)
    allowed.bounds |= {side: bound(text) for side in ("minimum", "maximum") if (text := variable.cell(side))}
    return allowed


def _add_labelled(allowed: Allowed, codes: str, labels: str, *, numeric: bool) -> None:
    lines, meanings = codes.splitlines(), labels.splitlines()
    if len(lines) > 1 and len(lines) != len(meanings):
        raise InputError(f"It has {len(lines)} codes beside {len(meanings)} labels. Give each code one label.")
    for code, label in zip(lines, meanings if len(lines) > 1 else [labels], strict=True):
        if not (numeric and allowed.add_range(code)):
            allowed.add(code.strip(), " ".join(label.split()))


def _missing_codes(variable: _Variable) -> dict[str, str]:
    allowed = Allowed()
    for cell in variable.cells("missing"):
        allowed.add_cell(plain_codes(cell))
    return {code: label or "Missing" for code, label in allowed.codes.items()}


def _typed(variable: _Variable, declared: str | None, allowed: Allowed, unit: str, description: str) -> Attribute:
    name, bounds, missing = variable.name, allowed.bounds, _missing_codes(variable)
    codes = allowed.codes | {code: label for code, label in missing.items() if code not in allowed.codes}
    absent = {code for code, label in codes.items() if _says_absent(label or code)} | missing.keys()
    meant = codes.keys() - absent
    levels = _levels(bounds)
    if declared == "category" and levels:
        codes = dict.fromkeys(levels, "") | codes
    elif declared == "boolean" and not meant:
        codes = dict.fromkeys(levels or ("true", "false"), "") | codes
    elif not meant or _measures(declared, meant, bounds, unit):
        stated = with_stated_unit(Attribute(name=name, type="number", description=description)).unit
        if declared in _NUMERIC or (not declared and (bounds or unit or stated)):
            plain = property_attribute(name, {"type": "integer" if declared == "integer" else "number", **bounds})
            kept = [code for code in codes if code in absent or not _within(code, plain)]
            return plain.model_copy(update={"values": tuple(kept), "labels": _labels(codes, kept)})
        longest = variable.cell("longest")
        return Attribute(name=name, type="text", constraints={"maxLength": int(bound(longest))} if longest else {})
    return Attribute(name=name, type="category", values=tuple(codes), labels=_labels(codes, list(codes)))


def _measures(declared: str | None, codes: set[str], bounds: Schema, unit: str) -> bool:
    """Whether the codes only label some of its numbers, as `0=No pain; 10=Worst pain` does."""
    if declared not in (*_NUMERIC, None) or codes >= set(_levels(bounds) or [""]):
        return False
    return bool(bounds) or (len(codes) == 1 and (bool(unit) or declared == "continuous"))


def _says_absent(label: str) -> bool:
    """`None` is an answer: no children, no pain."""
    return label.lower() != "none" and all(map(is_missing, re.split(r"(?<=\w\w)\s*/\s*| or ", label)))


def _levels(bounds: Schema) -> list[str]:
    low, high = bounds.get("minimum", 0.5), bounds.get("maximum", 0.5)
    whole = low % 1 == high % 1 == 0 and high - low < _MOST_LEVELS
    return [str(level) for level in range(int(low), int(high) + 1)] if whole else []


def _within(code: str, attribute: Attribute) -> bool:
    number, low, high = parse_number(code), attribute.minimum, attribute.maximum
    return number is not None and (low is None or number >= low) and (high is None or number <= high)


def _labels(codes: dict[str, str], kept: list[str]) -> dict[str, str]:
    return {code: codes[code] for code in kept if codes[code] not in ("", code)}


def _time_fields(variable: _Variable, form: str, *, stated: bool) -> Schema:
    """A date whose format is not stated stays as precise as its source, unless it has bounds to meet."""
    spans = (
        re.fullmatch(r"(\d[\d/.-]{7,9})\s+(?:to|-|–)\s+(\d[\d/.-]{7,9})", cell) for cell in variable.cells("values")
    )
    low, high = next((span.groups() for span in spans if span), (variable.cell("minimum"), variable.cell("maximum")))
    earliest, latest = (time_bound(text if re.search(r"\d", text) else "", form) for text in (low, high))
    codes = _missing_codes(variable) | dict(
        pair for cell in variable.cells("values") for pair in pairs(items(cell)).values()
    )
    return {
        "type": "date" if "%y" in form.lower() else "text",
        "time_format": form if stated or earliest or latest else None,
        "earliest": earliest,
        "latest": latest,
        "values": tuple(codes),
        "labels": codes,
    }
