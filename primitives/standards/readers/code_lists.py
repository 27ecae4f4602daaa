"""What a codebook's cell says of the values allowed: codes with labels, a plain list, a range or a format of dates."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.documents import Schema
from harmolog.primitives.tables.column_words import is_missing
from harmolog.primitives.units.numbers import parse_number
from harmolog.primitives.units.units import listed_unit

_WHOLE = r"-?\d+"
_CODE = rf"{_WHOLE}|[A-Z.][A-Z\d]{{0,3}}"
_EQUALS = r"(?<![<>])="
_PAIRS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"(?P<code>[^=<>(]+?)\s*(?:=>(?= [^\W\d])|=|->|→)\s*(?P<label>.+)",
        rf"(?P<code>{_CODE}|['\"].+?['\"])\s*:(?!\d\d)\s*(?P<label>.+)",
        rf"[(\[]?(?P<code>{_WHOLE})(?:[)\]]|[.,](?!\d)|\s*[-–—](?!\s*\d+\s*$)(?:\s|(?!\d)))\s*(?P<label>.+)",
        rf"(?P<code>{_CODE})(?:,|\s[-–—])\s(?P<label>.*\D.*)",
        rf"(?P<label>.+?)\s*[(\[](?P<code>{_WHOLE})[)\]]",
        rf"(?P<code>{_WHOLE})\s+(?!(?:or|to|and)\b)(?P<label>['\"]?[^\W\d].*)",
    )
]
# With no separator of its own, a list breaks before whatever starts like a pair.
_BREAKS = [
    re.compile(pattern)
    for pattern in (
        r"\s*\|\s*",
        r"\s*;\s*",
        rf",\s*(?=[^,=]{{1,60}}{_EQUALS})",
        rf"(?<=[^\s=])[\s/(]+(?=(?:{_CODE})\s*{_EQUALS})",
        rf",?\s+(?=['\"]?(?:{_CODE})['\"]?:|\(?\d+\)\s|\d+\s+['\"])",
        rf",\s*(?={_WHOLE}(?:\.\s|\s*[-–]\s*[^\W\d]|\s[^\W\d]))",
        r"(?<=\d[)\]]),\s*",
    )
]
_NUMBERED = re.compile(r"\d+\.\s")
_NUMBER = r"[-+]?\d{1,20}(?:[.,]\d{1,20})*"
_SPAN = re.compile(
    rf"(?:(?:range|from|between|min\w*)\W*?)?[\[(]?\s*(?P<low>{_NUMBER})\s*"
    rf"(?:-|to|and|\.{{2,3}}|…|,?\s*max\w*\W*?|,(?=\s*{_NUMBER}\s*\]))\s*(?P<high>{_NUMBER})\s*[\])]?(?P<unit>\D.*)?",
    re.IGNORECASE,
)
_LIMIT = re.compile(rf"(?P<sign>[<>]=?|min\w*|max\w*)[\s:.]*(?P<number>{_NUMBER})(?P<unit>\D.*)?", re.IGNORECASE)
_SIDES = {
    ">=": "minimum",
    "min": "minimum",
    ">": "exclusiveMinimum",
    "<=": "maximum",
    "max": "maximum",
    "<": "exclusiveMaximum",
}
_SIGNS = str.maketrans({"≥": ">=", "≤": "<=", "–": "-", "—": "-", "−": "-"})
# The longest first, in English and as German, French, Spanish and Italian forms write them.
_DATE_PARTS = {
    "%H:%M:%S": "hh:mm:ss",
    "%H:%M": "hh:mm",
    "%Y": "yyyy|jjjj|aaaa",
    "%y": "yy",
    "%b": "mmm|mon",
    "%m": "mm?",
    "%d": "dd?|tt|jj|gg",
}
_DATE_PART = "|".join(_DATE_PARTS.values())
_DATE_PARTS_IN_A_ROW = rf"(?:{_DATE_PART})(?:(?:[-/. T]|, )?(?:{_DATE_PART})){{0,3}}"
_DATE_FORMAT = re.compile(
    rf"\b(?P<before>\w{{1,20}}[-/])??(?P<form>{_DATE_PARTS_IN_A_ROW})\b(?P<after>[-/:]\w+)?", re.IGNORECASE
)
_REMARK = re.compile(r"(?:e\.? ?g\b|i\.e\b|for example|example|such as|see\b|any\b|free\b)", re.IGNORECASE)
_OR = r"(?i)(?<!\bn)\s*/\s*|/(?!a\b)| or "
"""Not the slash of `N/A`."""
_MOST_WORDS = 5


@dataclass
class Allowed:
    codes: dict[str, str] = field(default_factory=dict)
    """Each with its label, which may be empty."""
    bounds: Schema = field(default_factory=dict)
    """In the words of JSON Schema."""
    unit: str = ""

    def add(self, code: str, label: str = "") -> None:
        if self.codes.get(code) not in (None, "", label) and label:
            raise InputError(f"The code {code!r} stands for both {self.codes[code]!r} and {label!r}. Correct one.")
        self.codes[code] = label or self.codes.get(code, "")

    def add_range(self, text: str) -> bool:
        """Whether the text is a range, such as `0-100`, `30 to 200 kg` or `>= 18`."""
        text = re.sub(r"^(\d+) ?(?:\+|or more|and over)", r">=\1", text.translate(_SIGNS).strip())
        if span := _SPAN.fullmatch(text):
            self.bounds |= {"minimum": bound(span["low"]), "maximum": bound(span["high"])}
            limits = [span]
        else:
            parts = re.split(r"\s*(?:,\s|\band\b|&)\s*", text)
            limits = [found for part in parts if (found := _LIMIT.fullmatch(part))]
            if len(limits) < len(parts):
                return False
            self.bounds |= {_SIDES[limit["sign"].lower()[:3]]: bound(limit["number"]) for limit in limits}
        self.unit = listed_unit((limits[-1]["unit"] or "").strip(" ()[],")) or self.unit
        return True

    def add_cell(self, text: str, *, numeric: bool = False) -> None:
        """In the cell of a `numeric` variable, `0-10; 99` is a range and a code. In another's it is two values."""
        parts = items(text)
        found = pairs(parts)
        if not found and not numeric and len(listed := _plain_list(parts)) > 1:
            for value in listed:
                self.add(value)
            return
        for index, part in enumerate(parts):
            if index in found:
                self.add(*found[index])
            elif not self.add_range(part):
                self._add_rest(part, coded=bool(found) and not numeric, numeric=numeric, alone=len(parts) == 1)

    def _add_rest(self, text: str, *, coded: bool, numeric: bool, alone: bool) -> None:
        listed = _plain_list([text]) or [text]
        if all(parse_number(value) is not None or (is_missing(value) and not alone) for value in listed):
            for value in listed:
                self.add(value)
        elif unit := unit_in(text):
            self.unit = unit
        elif coded or (numeric and re.search(r"\b\d", text) and not _REMARK.match(text)):
            raise InputError(
                f"Cannot tell what {text!r:.80} allows. Write codes as '1=Male; 2=Female', and a range as '0 to 100'."
            )


def items(text: str) -> list[str]:
    """The cell's lines, each split at the first kind of separator that it has."""
    lines = re.sub(r"^\((?=[^()]*\)$)|^\{|\}$|\}\s*\{|\\n", "\n", text.strip()).splitlines()
    parts = (part.strip(" \t,•") for line in lines for part in _broken(line))
    return [_balanced(part) for part in parts if part]


def _broken(line: str) -> list[str]:
    if _NUMBERED.match(line) and not re.search("[|;]", line):
        return re.split(rf",?\s+(?={_NUMBERED.pattern})", line)
    for separator in _BREAKS:
        if len(parts := separator.split(line)) > 1:
            several = len(re.findall(_EQUALS, line)) > len(parts)
            return [piece for part in parts for piece in _broken(part)] if several else parts
    return [line]


def _balanced(text: str) -> str:
    return text.removesuffix(")") if "(" not in text else text


def pairs(parts: Sequence[str]) -> dict[int, tuple[str, str]]:
    """The code and label of those parts that have them, by their index, in the notation that most of them use."""
    return max((_pairs_in(notation, parts) for notation in _PAIRS), key=len)


def _pairs_in(notation: re.Pattern[str], parts: Sequence[str]) -> dict[int, tuple[str, str]]:
    matches = {index: match for index, part in enumerate(parts) if (match := notation.fullmatch(part))}
    found = {index: (_bare(match["code"]), _bare(match["label"])) for index, match in matches.items()}
    if notation is _PAIRS[0]:
        return {index: (label, code) for index, (code, label) in found.items()} if _reversed(found) else found
    # `1 year; 2 years` counts something, and `1, 2, 3` lists codes.
    counts = any(listed_unit(label) or not re.search(r"[^\W\d]|[<>+-]", label) for _, label in found.values())
    distinct = notation is not _PAIRS[-1] or len({label for _, label in found.values()}) == len(found)
    return found if len(found) * 2 >= len(parts) > 1 and distinct and not counts else {}


def _reversed(found: dict[int, tuple[str, str]]) -> bool:
    """As in `Male=1; Female=2`."""
    if all(re.fullmatch(_WHOLE, left) for left, _ in found.values()):
        return False
    return all(re.fullmatch(_WHOLE, b) or (re.fullmatch(_CODE, b) and len(b) < len(a)) for a, b in found.values())


def _plain_list(parts: list[str]) -> list[str]:
    """`Male, Female` or `Yes/No`, but not a sentence that has a comma."""
    if not parts or _REMARK.match(parts[0]):
        return []
    if len(parts) > 1:
        return list(map(_bare, parts))
    text = parts[0].strip("[]")
    if listed_unit(text) or date_format(text) or is_missing(text):
        return []
    listed = list(map(_bare, re.split(r",\s*(?:or )?(?![^()]*\))" if "," in text else _OR, text)))
    # A phrase starts with a capital and goes on without: `Surname, first name`.
    is_phrase = listed[0][:1].isupper() and listed[-1][:1].islower() and " " in "".join(listed)
    return listed if not is_phrase and all(0 < len(value.split()) <= _MOST_WORDS for value in listed) else []


def _bare(text: str) -> str:
    text = " ".join(text.split())
    return text[1:-1] if len(text) > 1 and text[0] in "'\"“‘" and text[-1] in "'\"”’" else text


def plain_codes(text: str) -> str:
    """`-99`, as a word processor or a column of floats writes it."""
    return re.sub(r"(?<=\d)\.0+\b", "", text.translate(_SIGNS))


def unit_in(text: str) -> str | None:
    """The unit that is all of the text, or ends it in brackets."""
    return listed_unit(re.sub(r"^in ", "", re.split(r"[(\[]", text)[-1].rstrip(")]")))


def bound(text: str) -> float:
    """`1,000` may be one or a thousand."""
    text = text.translate(_SIGNS).strip()
    number = None if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text) else parse_number(text.replace(",", "."))
    if number is None:
        raise InputError(f"Its bound {text!r:.40} is not plainly a number. Write it with no separator of thousands.")
    return float(number)


def date_format(text: str, *, of_date: bool = False) -> str | None:
    """`DD/MM/YYYY` in the directives of `strftime`. `YYYY-NNN` is none, and is refused where it is said `of_date`."""
    for found in _DATE_FORMAT.finditer(text):
        form = re.sub(_DATE_PART, lambda part: _directive(part[0]), found["form"], flags=re.IGNORECASE)
        if "%Y" in form or "%H" in form or ("%y" in form and re.search("%[mb]", form)):
            if not (found["before"] or found["after"] or form.count("%Y") > 1):
                return form
            if of_date:
                raise InputError(f"Cannot read all of its format {found[0]!r:.80}. Write it as DD/MM/YYYY HH:MM is.")
    return None


def _directive(part: str) -> str:
    return next(name for name, spellings in _DATE_PARTS.items() if re.fullmatch(spellings, part.lower()))
