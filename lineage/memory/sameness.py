"""When two questions are the same: only case, spacing and separators between words may differ.

The look-up table stores these keys, so a change here needs a migration that rebuilds it.
"""

import hashlib
import re
import unicodedata

from harmolog.lineage.decisions.decision import ANY_COLUMN, Decision

# A hyphen that touches only one of its neighbours is a sign (`ER- PR+`, `score -1`), and is not listed here.
_VALUE_SEPARATOR = re.compile(r"(?<=\w)(?:[-.,]+|\s+-+\s+|[.,]\s+)(?=\w)")
_HEADER_SEPARATOR = re.compile(r"(?<=\w)(?:[-.,/]+|\s+[-/]+\s+|[.,]\s+)(?=\w)")
_SIGN = re.compile(r"\+|(?<=\w)-(?![\w-])")
_TOKEN = re.compile(r"[^\W\d]+|\d+|\S")
_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)")
_ROMAN = re.compile(r"[ivx]+")
_PLAIN = str.maketrans("_\u2010\u2011\u2013", " ---")


def is_bare_code(value: str) -> bool:
    return _NUMBER.fullmatch(value.strip()) is not None


def fold_value(value: str) -> str:
    """Signs, digits and comparison marks count. A code is the same with a zero fraction (`1` and `1.0`)."""
    if is_bare_code(value):
        return re.sub(r"\.0{0,2}$", "", value.strip())
    return " ".join(_tokens(value, _VALUE_SEPARATOR))


def fold_header(header: str) -> str:
    """As `fold_value`, but words may also run together, since `TumorSize` is `tumor_size`."""
    tokens = _tokens(header, _HEADER_SEPARATOR)
    return "".join(f" {token} " if token.isdigit() or _ROMAN.fullmatch(token) else token for token in tokens)


def _tokens(text: str, separator: re.Pattern[str]) -> list[str]:
    def spaced(found: re.Match[str]) -> str:
        between_digits = found.string[found.start() - 1].isdigit() and found.string[found.end()].isdigit()
        return found.group() if between_digits or (signed and "-" in found.group()) else " "

    folded = unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold()).translate(_PLAIN)
    # Beside another sign, as in `ER-PR+`, any hyphen may be one.
    signed = _SIGN.search(folded) is not None
    return _TOKEN.findall(separator.sub(spaced, folded)) or [text]


def question_key(decision: Decision) -> str | None:
    """None for the kinds that hold for one run only."""
    if decision.column == ANY_COLUMN:
        return None
    if decision.kind == "column":
        parts = [fold_header(decision.column or "")]
    elif decision.kind == "value":
        parts = [decision.attribute or "", fold_value(decision.value or "")]
    elif decision.kind in ("unit", "rounding", "vocabulary", "identifier", "subject", "reading"):
        parts = [decision.attribute or "", fold_header(decision.column or "")]
    else:
        return None
    # A digest, because a value can be longer than an index entry. No cell can hold the NUL between the parts.
    return hashlib.sha256("\0".join([decision.kind, *parts]).encode()).hexdigest()[:32]
