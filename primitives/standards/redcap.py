"""The fields of a REDCap data dictionary."""

import html
import re
from dataclasses import dataclass, field

from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.table import Table

# Each part by its header in the downloaded file and in the API's export, without case, spaces or punctuation.
_HEADERS = {
    "name": ("variablefieldname", "fieldname"),
    "form": ("formname",),
    "type": ("fieldtype",),
    "label": ("fieldlabel",),
    "choices": ("choicescalculationsorsliderlabels", "selectchoicesorcalculations", "choicesorcalculations"),
    "note": ("fieldnote",),
    "validation": ("textvalidationtypeorshowslidernumber", "textvalidationtype"),
    "minimum": ("textvalidationmin",),
    "maximum": ("textvalidationmax",),
}
_FIXED_CHOICES = {"yesno": {"1": "Yes", "0": "No"}, "truefalse": {"1": "True", "0": "False"}}
_CHOICE_TYPES = ("radio", "dropdown", "select", "checkbox")
_BLOCK_TAG = re.compile(r"</?(?:br|p|div|li|ul|ol|tr|td|th|table|h[1-6]|hr)\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][a-zA-Z0-9:]*(?:\s[^<>]*=[^<>]*|\s*/?)>|<!--[^<>]*-->")


@dataclass(frozen=True)
class Field:
    """One row of the dictionary. `choices` gives the label of each code, for yes/no fields too."""

    name: str
    label: str
    type: str
    choices: dict[str, str] = field(default_factory=dict)
    form: str = ""
    note: str = ""
    validation: str = ""
    minimum: str = ""
    maximum: str = ""

    def checkbox_column(self, code: str) -> str:
        """The column of an export that says whether this choice was ticked."""
        return f"{self.name}___{re.sub(r'[^a-z0-9_]', '_', code.lower())}"


def is_redcap_dictionary(table: Table) -> bool:
    """True of a damaged one too, which would otherwise pass for a table of data."""
    parts = _columns(table).keys()
    return len(parts) >= 4 or ({"name", "type"} <= parts and bool({"form", "choices"} & parts))


def redcap_fields(table: Table) -> list[Field]:
    """The fields in the dictionary's order, with labels as plain text."""
    columns = _columns(table)
    if missing := [f"field_{part}" for part in ("name", "type", "label") if part not in columns]:
        raise InputError(
            f"The REDCap dictionary has no column for {' or '.join(missing)}. Download it from REDCap again."
        )
    fields: dict[str, Field] = {}
    rows = zip(*(table.cells.column(header).to_pylist() for header in columns.values()), strict=True)
    for number, cells in enumerate(rows, start=1):
        if any(cell.strip() for cell in cells):
            found = _field({part: cell.strip() for part, cell in zip(columns, cells, strict=True)}, number)
            if fields.setdefault(found.name, found) is not found:
                raise InputError(f"Row {number} of the REDCap dictionary repeats field {found.name!r}. Remove one.")
    return list(fields.values())


def _columns(table: Table) -> dict[str, str]:
    headers = {re.sub("[^a-z]", "", header.lower()): header for header in table.cells.column_names}
    return {part: headers[name] for part, names in _HEADERS.items() for name in names if name in headers}


def _field(row: dict[str, str], number: int) -> Field:
    if not row["name"] or not row["type"]:
        raise InputError(
            f"Row {number} of the REDCap dictionary lacks its field name or type. Fill it in or remove it."
        )
    kind = row["type"].lower()
    return Field(
        name=row["name"],
        label=_plain(row["label"]),
        type=kind,
        choices=_choices(row.get("choices", "")) if kind in _CHOICE_TYPES else dict(_FIXED_CHOICES.get(kind, {})),
        form=row.get("form", ""),
        note=_plain(row.get("note", "")),
        validation=row.get("validation", "").lower(),
        minimum=row.get("minimum", ""),
        maximum=row.get("maximum", ""),
    )


def _choices(text: str) -> dict[str, str]:
    """`1, Yes | 0, No`. A label may hold commas; a choice with no comma is its own label."""
    pairs = (choice.partition(",") for choice in re.split(r"\|" if "|" in text else r"\n|\\n", text))
    return {code.strip(): _plain(label) or code.strip() for code, _, label in pairs if code.strip()}


def _plain(text: str) -> str:
    return " ".join(html.unescape(_TAG.sub("", _BLOCK_TAG.sub(" ", text))).split())
