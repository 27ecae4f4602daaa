"""A query's result on a terminal."""

from harmolog.primitives.wording import counted
from harmolog.server.ask.answer import QueryResult
from harmolog.server.fronts.cli.terminal import print_json, print_table, say
from harmolog.server.operations.asking import ConfirmedQuery


def print_answer(result: QueryResult, as_json: bool) -> None:
    if as_json:
        print_json(result)
        return
    if result.by != "user":
        say(f"{result.sql}\n", "dim")
    print_table(result.columns, result.rows)
    if result.by == "llm":
        say("A model wrote this query. Read it before you rely on the rows.", "dim")
    for line in (counted(len(result.rows), "row"), *result.notes):
        say(line, "dim")


def print_confirmed(pair: ConfirmedQuery, as_json: bool) -> None:
    if as_json:
        print_json(pair)
    else:
        say(f"Confirmed as {pair.id}." if pair.sql else "The question has no confirmed query any more.")
