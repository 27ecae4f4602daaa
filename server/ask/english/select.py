"""Writing a SELECT. Names reach it only through `literal` and `identifier`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from sqlglot.dialects.postgres import Postgres

from harmolog.server.ask.english.terms import Terms

_RESERVED = {
    "user",
    "both",
    "check",
    "column",
    "do",
    "group",
    "order",
    "leading",
    "trailing",
    "primary",
    "to",
    "variadic",
}
_SIGNS = {"ABOVE": ">", "BELOW": "<", "AT_LEAST": ">=", "AT_MOST": "<=", "EQUAL": "=", "OR_MORE": ">=", "OR_LESS": "<="}
COMPARING = "ABOVE|BELOW|AT_LEAST|AT_MOST|EQUAL"


@dataclass
class Select:
    source: str
    columns: list[str] = field(default_factory=list)
    where: list[str] = field(default_factory=list)
    distinct: bool = False
    group: list[str] = field(default_factory=list)
    having: str = ""
    order: list[str] = field(default_factory=list)
    first: int | None = None
    """Rows that tie with the last of these are given too."""

    def __str__(self) -> str:
        clauses = {
            "SELECT DISTINCT" if self.distinct else "SELECT": _listed(self.columns),
            "FROM": self.source,
            "WHERE": " AND ".join(dict.fromkeys(self.where)),
            "GROUP BY": _listed(self.group),
            "HAVING": self.having,
            "ORDER BY": _listed(self.order),
            "FETCH FIRST": f"{self.first} ROWS WITH TIES" if self.first else "",
        }
        return " ".join(f"{keyword} {text}" for keyword, text in clauses.items() if text)


def _listed(parts: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(filter(None, parts)))


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    plain = re.fullmatch(r"[a-z_][a-z0-9_]*", name) and name not in _RESERVED
    return name if plain and name.upper() not in Postgres.Tokenizer.KEYWORDS else '"' + name.replace('"', '""') + '"'


def one_of(column: str, texts: Sequence[str]) -> str:
    return f"{column} = {literal(texts[0])}" if len(texts) == 1 else f"{column} IN ({', '.join(map(literal, texts))})"


def sign(tag: str) -> str:
    return _SIGNS[tag]


def percent(part: str, whole: str = "count(*)") -> str:
    return f"round(100.0 * {part} / nullif({whole}, 0), 1) AS percent"


def take_how_many(terms: Terms, superlatives: str) -> int:
    """The 5 of "the last 5 runs" and of "the 5 largest datasets"; or 1."""
    for pattern in (f"{superlatives} number", f"number {superlatives}"):
        for found in terms.find(pattern):
            number = next(term for term in found if term.tag == "number")
            if number.text.isdigit() and 0 < int(number.text) < 10_000:
                terms.remove(number)
                return int(number.text)
    return 1
