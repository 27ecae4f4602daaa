"""Whether a table is a codebook, and what each of its columns holds. Headers tell that, or else the cells."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.readers.code_lists import items, pairs, plain_codes
from harmolog.primitives.tables.column_words import header_words, is_missing, names_identifier
from harmolog.primitives.units.units import listed_unit
from harmolog.primitives.wording import quoted

Roles = dict[str, list[int]]
"""The positions of the columns that have each role."""

HOW_TO_NAME = (
    "Head the column of names 'variable', and the others 'label', 'type', 'unit', 'values', 'minimum', 'maximum', "
    "'missing' or 'required'. Head a column to ignore 'notes'."
)
_NAME = re.compile(r"[^\W\d][\w.]*")
_FILLERS, _NEGATIVE = re.compile(r"(?:(?:9{1,9}[78]?|88{1,9})(?:[,;] ?|$))+"), re.compile(r"(?:.*[,;] ?)?-\d")
_RANGE = re.compile(r"-?[\d.]+ ?(?:-|–|to) ?[\d.]+")


@cache
def words() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("codebook.toml").read_text("utf-8"))


def _first_with_word(section: str, text: str) -> str | None:
    # A lone `N` is a type, and that of `Y/N` is none.
    said = [word for word in header_words(text) if section == "headers" or len(word) > 1 or len(text) == 1]
    found = {word.removesuffix("s") for word in said} | set(said)
    return next((key for key, known in words()[section].items() if found.intersection(known)), None)


def type_named(text: str) -> str | None:
    """What follows a bracket or a comma counts only where the rest names no type: `Number (years)`."""
    if re.fullmatch(r"date\W{1,3}time", text.lower()):
        return "datetime"
    return _first_with_word("types", re.split("[(,]", text)[0]) or _first_with_word("types", text)


def role_named(header: str) -> str | None:
    plain = re.sub(r"\(.*\)", "", header).strip() or header
    role: str | None = words()["phrases"].get(" ".join(header_words(plain)))
    return role or _first_with_word("headers", plain)


def find_roles(headers: Sequence[str], columns: Sequence[Sequence[str]]) -> Roles | None:
    """None for a table of data. `columns` has the filled cells of each."""
    named = list(map(_role_believed, headers, columns))
    roles: Roles = defaultdict(list)
    for index, (role, cells) in enumerate(zip(named, columns, strict=True)):
        shown = _role_shown(cells) if role in (None, "name", "node", "format", "unit", "label") else None
        # `Units` may head codes as well, and `Domain` ranges. Any other header that says something is believed.
        trusted = role and not (shown == "values" and role != "label") and not (shown == "type" and role == "format")
        roles[(role if trusted else shown) or "unknown"].append(index)
    if not _is_codebook(headers, columns, roles):
        return None
    roles["name"] = [_name_column(headers, columns, roles)]
    roles["label"] = roles["label"] or [index for index in roles["unknown"] if _is_prose(columns[index])][:1]
    return roles


def _role_believed(header: str, cells: Sequence[str]) -> str | None:
    """`Type` may say what a variable is about, and `Missing` count its empty cells."""
    role = role_named(header) if cells else "empty"
    if role == "type" and _share(cells, type_named) < 1 / 4:
        return "other"
    return "other" if header_words(header) == ["missing"] and not _are_missing_codes(cells) else role


def _are_missing_codes(cells: Sequence[str]) -> bool:
    """No count is negative or has a label, and few columns of counts hold only nines and eights."""
    cells = [plain_codes(cell) for cell in cells if not is_missing(cell)]
    return any(_NEGATIVE.match(cell) or _lists_codes(cell) for cell in cells) or all(map(_FILLERS.fullmatch, cells))


def _share(cells: Sequence[str], test: Callable[[str], object]) -> float:
    return sum(bool(test(cell)) for cell in cells) / len(cells) if cells else 0


def _lists_codes(cell: str) -> bool:
    return len(pairs(items(cell))) > ("=" not in cell)


def _is_type(cell: str) -> bool:
    return len(cell) > 2 and len(cell.partition("(")[0].split()) < 3 and bool(type_named(cell))


def _is_prose(cells: Sequence[str]) -> bool:
    return _share(cells, lambda cell: " " in cell) > 1 / 3


def _role_shown(cells: Sequence[str]) -> str | None:
    cells = [cell for cell in cells if not is_missing(cell)]
    if _share(cells, _lists_codes) >= 1 / 3 or _share(cells, _RANGE.fullmatch) > 2 / 3:
        return "values"
    if _share(cells, _is_type) > 2 / 3:
        return "type"
    return "unit" if _share(cells, listed_unit) > 2 / 3 else None


def _is_codebook(headers: Sequence[str], columns: Sequence[Sequence[str]], roles: Roles) -> bool:
    """Data can have the same headers: `patient_id, variable, value, unit`, or `name, type, description`."""
    typed = any(_share(columns[index], type_named) > 1 / 2 for index in roles["type"])
    cells = {cell for index in roles["values"] for cell in columns[index]}
    coded = any(len(pairs(items(cell))) > 1 for cell in cells)
    of_variables = any(header_words(headers[index]) != ["name"] for index in roles["name"])
    of_people = any(
        names_identifier(headers[index]) and role_named(headers[index]) is None for index in range(len(headers))
    )
    if len(roles["unknown"]) > 2 * (len(headers) - len(roles["unknown"])):
        return False
    if of_people or not roles["name"]:
        return typed and (coded or bool(roles["label"] and len(roles["unknown"]) < 3 and not of_people))
    return typed or coded or (of_variables and bool(roles["label"] or len(roles["values"]) > 1))


def _name_column(headers: Sequence[str], columns: Sequence[Sequence[str]], roles: Roles) -> int:
    """Of `Item`, `Variable` and `Field`, one may number the rows and one describe them."""
    found = roles["name"]
    if len(found) != 1:
        found = [index for index in found or roles["unknown"] if _share(columns[index], _NAME.fullmatch) > 0.8]
        fullest = max((len(columns[index]) for index in found), default=0)
        found = [index for index in found if len(columns[index]) == fullest]
    if len(found) != 1:
        which = (
            f"which of {quoted(headers[i] for i in found or roles['name'])}"
            if found or roles["name"]
            else "which column"
        )
        raise InputError(f"It looks like a codebook, but {which} holds the variables' names is in doubt. {HOW_TO_NAME}")
    roles["unknown"] = [index for index in (*roles["name"], *roles["unknown"]) if index != found[0]]
    return found[0]
