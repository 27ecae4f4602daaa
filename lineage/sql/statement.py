"""The first look at a query: one SELECT that calls only allowed functions, and the tables and columns that it names.

It exists to refuse early and clearly. Nothing is safe because of it: see `guard`.
"""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches

import sqlglot
from sqlglot import TokenType, exp
from sqlglot.errors import ParseError, SqlglotError

from harmolog.lineage.sql.errors import SYNTAX_ERROR, UNDEFINED_TABLE, QueryRefused
from harmolog.lineage.sql.guard import ALLOWED_FUNCTIONS
from harmolog.lineage.sql.tables import Table

_VIEWS_SCHEMA = "harmolog_views"
_ONLY_SELECT = "A query can only read: write one SELECT statement."
# The library would log the text of a statement that it does not know.
logging.getLogger("sqlglot").setLevel(logging.ERROR)


@dataclass(frozen=True)
class Statement:
    text: str
    """What Postgres is given. Every character is where it was in the query, so that positions hold."""
    tables: frozenset[str]
    aliases: frozenset[str]
    """The names that it gives its own WITH queries."""
    names: frozenset[str]
    """Every identifier in it."""
    every_column: bool
    """Whether it can read columns without naming them."""

    def reads(self, offered: Iterable[Table]) -> list[Table]:
        """Those of the tables that it names, each with only the columns that it needs."""
        known = {table.name: table for table in offered}
        if unknown := sorted(self.tables - self.aliases - set(known)):
            near = "".join(f" Did you mean {name}?" for name in get_close_matches(unknown[0], known, 1))
            listed = ", ".join(sorted({*known, "output"}))
            raise QueryRefused(f"There is no table {unknown[0]!r}.{near} A query may read: {listed}.", UNDEFINED_TABLE)
        named = [table for table in known.values() if table.name in self.tables]
        return named if self.every_column else [table.narrowed(self.names) for table in named]


def parse_statement(query: str) -> Statement:
    tree = _only_select(query)
    for function in tree.find_all(exp.Func):
        _require_allowed(function, query)
    tables = [table for table in tree.find_all(exp.Table) if isinstance(table.this, exp.Identifier)]
    return Statement(
        text=_bare(query),
        tables=frozenset(map(_table_name, tables)),
        aliases=frozenset(_folded(cte.args["alias"].this) for cte in tree.find_all(exp.CTE)),
        names=frozenset(map(_folded, tree.find_all(exp.Identifier))) | frozenset(re.findall(r"\w+", query.lower())),
        every_column=_reads_unnamed_columns(tree, tables),
    )


def _only_select(query: str) -> exp.Query | exp.Values:
    try:
        trees = [tree for tree in sqlglot.parse(query, "postgres") if tree and not isinstance(tree, exp.Semicolon)]
    except (SqlglotError, RecursionError) as error:
        raise _unreadable(error, query) from None
    if len(trees) > 1:
        raise QueryRefused(f"There are {len(trees)} statements here. {_ONLY_SELECT}")
    tree = trees[0] if trees else None
    if not isinstance(tree, exp.Query | exp.Values) or tree.find(exp.DML, exp.DDL, exp.Into, exp.Lock, exp.Command):
        raise QueryRefused(_ONLY_SELECT)
    return tree


def _unreadable(error: Exception, query: str) -> QueryRefused:
    if not (isinstance(error, ParseError) and error.errors and error.errors[0].get("line")):
        return QueryRefused("The query cannot be read as SQL. Check its quotes and parentheses.", SYNTAX_ERROR)
    line, column, near = (error.errors[0][key] for key in ("line", "col", "highlight"))
    position = sum(map(len, query.splitlines(keepends=True)[: line - 1])) + max(column - len(near), 0) + 1
    return QueryRefused(f"Syntax error near {near!r}, at character {position}. {_ONLY_SELECT}", SYNTAX_ERROR, position)


def _require_allowed(function: exp.Func, query: str) -> None:
    """The library renames the functions that it knows, so names are read from the text. CASE and the like have none."""
    start, end = function.meta.get("start"), function.meta.get("end")
    if isinstance(function, exp.Anonymous):
        name = function.name
    elif start is None or end is None:
        return
    else:
        name = query[start : end + 1].strip('"')
    if name.lower() not in ALLOWED_FUNCTIONS | {"array", "row", "all", "any", "some", "exists"}:
        position = None if start is None else start + 1
        raise QueryRefused(
            f"A query may not call {name}(). docs/how-to/ask.md says which functions it may.", position=position
        )


def _folded(identifier: exp.Identifier) -> str:
    return identifier.name if identifier.quoted else identifier.name.lower()


def _table_name(table: exp.Table) -> str:
    parts = [_folded(part) for part in table.parts if isinstance(part, exp.Identifier)]
    return ".".join(parts).removeprefix(f"{_VIEWS_SCHEMA}.")


def _reads_unnamed_columns(tree: exp.Query | exp.Values, tables: list[exp.Table]) -> bool:
    whole_rows = {table.alias_or_name.lower() for table in tables}
    return (
        any(not isinstance(star.parent, exp.Count) for star in tree.find_all(exp.Star))
        or any(join.method for join in tree.find_all(exp.Join))
        or any(table.alias_column_names for table in tables)
        or any(column.name.lower() in whole_rows for column in tree.find_all(exp.Column))
    )


def _bare(query: str) -> str:
    """Blanks the semicolons, and the views' schema, since the query reads copies that are in no schema."""
    tokens, characters = sqlglot.tokenize(query, "postgres"), list(query)
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        if token.token_type is TokenType.SEMICOLON:
            characters[token.start] = " "
        elif token.text.lower() == _VIEWS_SCHEMA and following and following.token_type is TokenType.DOT:
            characters[token.start : following.end + 1] = " " * (following.end + 1 - token.start)
    return "".join(characters)
