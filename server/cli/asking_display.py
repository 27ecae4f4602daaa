"""A query's result on a terminal."""

from harmolog.server.asking.answer import QueryResult
from harmolog.server.cli.terminal import counted, print_json, print_table, say


def print_answer(result: QueryResult, as_json: bool) -> None:
    if as_json:
        return print_json(result)
    if result.by != "user":
        say(f"{result.sql}\n", "dim")
    print_table(result.columns, result.rows)
    for line in (counted(len(result.rows), "row"), *result.notes):
        say(line, "dim")
