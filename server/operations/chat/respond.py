"""Responding to a message: its commands are carried out, and any other text goes to a model, if there is one."""

from collections.abc import Callable

from harmolog.primitives.errors import UnknownName
from harmolog.server.errors import REFUSALS
from harmolog.server.llm.client import ModelFailed, ModelSettings
from harmolog.server.operations.chat import answers, lookups, matching, showing, tables
from harmolog.server.operations.chat.commands import EXAMPLES, Command, commands_in
from harmolog.server.operations.chat.planner import converse
from harmolog.server.operations.chat.turn import Turn

_SHORT_HELP = 'Only "yes" accepts a proposal. You can say "questions", "map X to Y" or "save as FILE"; "help" has more.'
_ACTIONS: dict[str, Callable[..., None]] = {
    "help": lambda turn: turn.show("This is what I can do:", ("Say, for example", "To"), EXAMPLES),
    "load": tables.load,
    "keep": tables.keep,
    "drop": tables.drop,
    "save": tables.save,
    "match": matching.match,
    "review": matching.review,
    "questions": showing.ask,
    "mappings": showing.show_decisions,
    "alternatives": answers.alternatives,
    "answer": answers.answer,
    "unit": lambda turn, column, target: answers.answer(turn, f"the unit of {column}", target),
    "confirm": answers.confirm,
    "pick": answers.pick,
    "undo": answers.undo,
    "yes": answers.yes,
    "no": answers.no,
    "explain": lookups.why,
    "query": lookups.query,
}
_LEAD_TO_QUESTIONS = ("match", "review", "mappings", "yes")


def respond(turn: Turn, model: ModelSettings | None) -> None:
    """A refusal ends the turn, and is part of the reply. What was done before it stands."""
    turn.waiting = [asked for asked in turn.last_asked if asked.typed]
    try:
        if not _carry_out(turn, commands_in(turn.words), model):
            _other_text(turn, model)
    except REFUSALS as error:
        turn.refuse(str(error).replace(f"{turn.source}: ", ""))
    showing.finish(turn)


def _carry_out(turn: Turn, commands: list[Command], model: ModelSettings | None) -> bool:
    try:
        for command in commands:
            _ACTIONS[command.name](turn, **command.arguments)
    except UnknownName:
        # "Explain what you did" only looks like a command.
        if model and len(commands) == 1 and not turn.parts:
            return False
        raise
    if turn.focus.run and not turn.asked and any(command.name in _LEAD_TO_QUESTIONS for command in commands):
        showing.ask(turn)
    return bool(commands)


def _other_text(turn: Turn, model: ModelSettings | None) -> None:
    try:
        if model:
            return converse(turn, model)
        if turn.words.endswith("?"):
            return lookups.query(turn, turn.words)
        turn.refuse("I did not understand that, so I did nothing.")
    except ModelFailed as failure:
        turn.refuse(f"The model could not help. {failure}")
    except REFUSALS as error:
        turn.refuse(str(error))
    return turn.say(_SHORT_HELP)
