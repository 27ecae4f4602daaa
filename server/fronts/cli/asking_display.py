"""A query's result on a terminal."""

from harmolog.primitives.wording import counted
from harmolog.server.ask.answer import Declined, QueryResult
from harmolog.server.fronts.cli.terminal import print_json, print_table, say
from harmolog.server.operations.asking import ConfirmedQuery, Queries


def print_answer(result: QueryResult, as_json: bool) -> None:
    if as_json:
        print_json(result)
        return
    if result.reading:
        say(f"Read as: {result.reading}")
    if result.by != "user":
        say(f"{result.sql}\n", "dim")
    print_table(result.columns, result.rows)
    if result.by == "llm":
        say("A model wrote this query. Read it before you rely on the rows.", "dim")
    for line in (counted(len(result.rows), "row"), *result.notes):
        say(line, "dim")


def print_offers(declined: Declined, as_json: bool) -> None:
    """The error's own message lists them for a person."""
    if as_json:
        print_json(declined.refusal)


def print_queries(found: Queries, as_json: bool) -> None:
    if as_json:
        print_json(found)
        return
    print_table(("Name", "Gives", "Example"), ((q.name, q.description, q.example) for q in found.queries))
    say("Narrow any of them by a dataset, column, value, person or time.", "dim")


def print_confirmed(pair: ConfirmedQuery, as_json: bool) -> None:
    if as_json:
        print_json(pair)
    else:
        say(f"Confirmed as {pair.id}." if pair.sql else "The question has no confirmed query any more.")
