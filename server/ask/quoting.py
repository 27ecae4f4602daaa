"""Names reach SQL only through these."""

import re

from sqlglot.dialects.postgres import Postgres

# Reserved in Postgres, and no keywords to sqlglot.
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


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    plain = re.fullmatch(r"[a-z_][a-z0-9_]*", name) and name not in _RESERVED
    return name if plain and name.upper() not in Postgres.Tokenizer.KEYWORDS else '"' + name.replace('"', '""') + '"'
