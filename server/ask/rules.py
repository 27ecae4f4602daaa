"""Answering a question with no model."""

from harmolog.lineage.sql.names import names_in
from harmolog.lineage.sql.statement import parse_statement
from harmolog.primitives.errors import InputError
from harmolog.server.ask.answer import some_of
from harmolog.server.ask.english.output_names import OutputNames
from harmolog.server.ask.english.terms import Name
from harmolog.server.ask.english.tidying import Setting
from harmolog.server.ask.english.translation import Translator
from harmolog.server.ask.english.words import tags_in
from harmolog.server.ask.examples import Example, confirmed_examples, filled
from harmolog.server.ask.output import OUTPUT
from harmolog.server.ask.scope import Scope

_WHAT_CAN_BE_ASKED = """With no model, you can ask things like these, with your own names in place of the capitals:
  Who mapped COLUMN? When, and why?           What did VALUE become in DATASET?
  Which values became TARGET?                 Which columns were left out of DATASET?
  How many questions are open per dataset?    Which decisions did PERSON retract since 2026-01-31?
  Which decisions were not made by a person?  What did DATASET reuse from DATASET?
  Who started the latest run?                 Which datasets have the most rows?
  How many patients have VALUE per dataset?   What is the mean ATTRIBUTE by ATTRIBUTE?
For anything else, write the query with `harmolog sql`, or set HARMOLOG_MODEL."""


class Declined(InputError):
    """The rules are not sure what the question means."""


def translate(scope: Scope, question: str) -> Example:
    """By a pair that a person confirmed, whose id the result then has, or else by the rules."""
    connection, project_ids = scope.work.connection, [project.id for project in scope.projects]
    names = [Name(*pair) for pair in names_in(connection, project_ids, question)]
    if confirmed := filled(question, confirmed_examples(connection, project_ids), names):
        return confirmed
    translator = translator_for(scope, names)
    if sql := translator.sql(question):
        _require_every_dataset(scope, question, sql)
        return Example(question, sql, rivals=tuple(translator.rivals(question)))
    word = translator.unknown_word(question)
    cause = (
        f"{word!r} is neither a word that Harmolog knows nor a name in the record" if word else "its sense is in doubt"
    )
    raise Declined(f"The question was not answered: {cause}.\n{_WHAT_CAN_BE_ASKED}")


def _require_every_dataset(scope: Scope, question: str, sql: str) -> None:
    """A comparison or a total of datasets is wrong if one is left out. With a run named, it is about that run."""
    tags = tags_in(question)
    if scope.run or "RUN" in tags or OUTPUT not in parse_statement(sql).tables or scope.named_datasets:
        return
    if tags & {"DATASET", "ALL"} and (absent := scope.absent_datasets):
        raise Declined(
            f"The question was not answered: it would leave out {some_of(absent)}. Datasets are counted together only "
            "if each has an output, in one project and for one standard. Name a dataset, a project or a run."
        )


def translator_for(scope: Scope, names: list[Name]) -> Translator:
    setting = Setting(
        scope.work.caller.actor.name, scope.run.id if scope.run else None, scope.runs[0].id if scope.runs else None
    )
    stored = scope.output
    if stored is None or stored.erased:
        return Translator(names, setting)
    run = scope.parts[0].stored.run.id if len(scope.parts) == 1 else None
    return Translator(names, setting, OutputNames(run, scope.specs, scope.cells, scope.output_table()))
