"""Having a model write the SQL. It is shown the schema, examples and the question, and nothing that a query gives."""

import re
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.resources import files
from typing import TypeVar

from sqlmodel import col

from harmolog.lineage.decisions.lookup import IS_CURRENT, find_decisions
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.graph.reading import among
from harmolog.lineage.sql.errors import QueryRefused
from harmolog.lineage.sql.tables import Column, Table
from harmolog.primitives.standards.standard import Attribute
from harmolog.server.ask.answer import Declined
from harmolog.server.ask.examples import Example, built_in_examples, confirmed_examples
from harmolog.server.ask.prompts import Material, Prompt, examples_for, messages_for, repair_messages, sql_in
from harmolog.server.ask.quoting import literal
from harmolog.server.ask.scope import Scope
from harmolog.server.door.work import Work
from harmolog.server.llm.client import Budget, ModelSettings, Reply, call_model
from harmolog.server.privacy.disclosure import WITHHELD
from harmolog.server.privacy.discretion import Discretion
from harmolog.server.runs.kinds.categorical import CategoricalDecision, discretion
from harmolog.server.runs.loading import load_run

Answer = TypeVar("Answer")
_LISTED_VALUES = 25


def write_and_run(
    work: Work,
    model: ModelSettings,
    prompt: Prompt,
    question: str,
    material: Material,
    run: Callable[[str, Reply], Answer],
    reply_tokens: int = 8192,
) -> Answer:
    """A query that fails gets one repair."""
    shots, budget = examples_for(prompt, question, material.examples), Budget()
    messages = messages_for(prompt, question, material, shots)
    used = [shot.id for shot in shots if shot.id]

    def write(purpose: str) -> tuple[str, Reply]:
        reply = call_model(work, model, purpose, messages, max_reply_tokens=reply_tokens, budget=budget, used=used)
        if (sql := sql_in(reply.text)) is None:
            raise Declined(f"the model {model.name} found no query for it.")
        if WITHHELD in sql:
            raise Declined(
                "it quotes a patient's cell, which no model is shown. "
                f"Put the cell in the place of {WITHHELD}, and run this with `harmolog sql`:\n{sql}"
            )
        return sql, reply

    sql, reply = write("write_sql")
    try:
        return run(sql, reply)
    except QueryRefused as error:
        messages = messages + repair_messages(sql, error)
    sql, reply = write("repair_sql")
    try:
        return run(sql, reply)
    except QueryRefused as error:
        raise QueryRefused(f"The model's query failed twice. {error}\n{sql}", error.code, error.position) from None


def for_a_model(scope: Scope, text: str) -> str:
    """Without the identifiers, dates and free text that it quotes from any dataset in the scope."""
    connection = scope.work.connection
    text = Discretion.of(connection, scope.datasets).for_a_model(text)
    # A person can close to models a column that looks categorical.
    of_runs = among(DecisionRow.run, [run.id for run in scope.runs])
    said = find_decisions(connection, of_runs, col(DecisionRow.kind) == CategoricalDecision.name, IS_CURRENT)
    closing = {decision.run for decision in said if decision.target == "no"}
    for state in (load_run(connection, run) for run in scope.runs if run.id in closing):
        text = discretion(state).for_a_model(text)
    return text


def material_of(scope: Scope, question: str) -> Material:
    """For a question as `for_a_model` gives it."""
    tables = scope.views()
    if scope.has_rows:
        output, attributes = scope.output_table(), scope.attributes
        columns = tuple(_described(column, attributes.get(column.name), question) for column in output.columns)
        tables.append(replace(output, columns=columns))
    confirmed = confirmed_examples(scope.work.connection, [project.id for project in scope.projects])
    masked = [_without_texts(example, question, tables) for example in confirmed]
    # As one text, since each search reads every dataset. Postgres stores no NUL, so no question holds one.
    asked = for_a_model(scope, "\0".join(example.question for example in masked)).split("\0") if masked else []
    examples = [
        Example(_without_numbers(text), _without_numbers(example.sql), example.id)
        for text, example in zip(asked, masked, strict=True)
    ]
    return Material(tables, [*examples, *built_in_examples()], _invented_rows(tables))


def _described(column: Column, attribute: Attribute | None, question: str) -> Column:
    """The values are the standard's, and so tell nothing of the cells."""
    values = attribute.values if attribute else ()
    if len(values) > _LISTED_VALUES:
        values = tuple(value for value in values if value.casefold() in question.casefold())[:_LISTED_VALUES]
    listed = f"Values such as {', '.join(map(literal, values))}." if values else ""
    return replace(column, comment=f"{column.comment} {listed}".strip())


def _without_texts(example: Example, question: str, tables: Sequence[Table]) -> Example:
    """A confirmed pair can name a patient, so the texts of its SQL that are new to the prompt are hidden."""
    shown = " ".join([question, *(column.comment for table in tables for column in table.columns)]).casefold()
    hidden = [text for text in example.literals if not re.search(rf"(?<!\w){re.escape(text.casefold())}(?!\w)", shown)]
    masks, asked = {text: f"text_{number}" for number, text in enumerate(hidden, 1)}, example.question
    for text in sorted(masks, key=len, reverse=True):
        core = text.strip("%") or text
        asked = re.sub(rf"(?<!\w){re.escape(core)}(?!\w)", masks[text], asked, flags=re.IGNORECASE)
    return Example(asked, example.sql_with(masks), example.id)


def _without_numbers(text: str) -> str:
    return re.sub(r"\d{3,}", "100", text)


def _invented_rows(tables: Sequence[Table]) -> dict[str, list[tuple[str, ...]]]:
    cells = tomllib.loads(files(__package__).joinpath("samples.toml").read_text())
    by_name, by_type = cells["by_name"], cells["by_type"]
    return {
        table.name: list(
            zip(*(by_name.get(c.name) or by_type.get(c.type, by_type["text"]) for c in table.columns), strict=True)
        )
        for table in tables
    }
