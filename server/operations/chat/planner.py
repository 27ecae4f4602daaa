"""The model planner of a conversation: a tool-calling loop with a bounded prompt."""

from importlib.resources import files

from harmolog.server.agent.outlines import outline_run
from harmolog.server.llm.client import Budget, Message, ModelFailed, ModelSettings, Reply, call_model
from harmolog.server.llm.sizes import bounded_json
from harmolog.server.operations.chat import showing
from harmolog.server.operations.chat.commands import words_in
from harmolog.server.operations.chat.toolbox import Toolbox, definitions
from harmolog.server.operations.chat.turn import Turn
from harmolog.server.operations.tools import is_table_name
from harmolog.server.privacy.discretion import Discretion, without_lookalikes
from harmolog.server.runs.kinds.categorical import discretion

_STEPS = 10
_PARALLEL_CALLS = 8
_LONGEST_MEMORY = 1000
# Characters of tool results in one prompt: as a rule, and after the server has said that it is too long.
_ROOM, _LITTLE_ROOM = 30_000, 3_000
_FORGOTTEN = '{"error":"This result was dropped to save room. Ask again, for less, if you need it."}'


def converse(turn: Turn, model: ModelSettings) -> None:
    toolbox, budget = Toolbox(turn, model), Budget()
    turn.heard = _masked(turn)
    steps: list[Message] = []
    for _ in range(_STEPS):
        turn.work.caller.progress(f"Asking {model.name}")
        reply = _ask(turn, model, steps, budget)
        turn.evidence.append(reply.result)
        if not reply.tool_calls:
            return _finish(turn, toolbox, reply)
        steps += [reply.message, *_results(toolbox, reply)]
    raise ModelFailed("budget", f"It used its {_STEPS} steps for one message without coming to an end.")


def _masked(turn: Turn) -> str:
    """The words can quote any of the project's datasets, whichever is in focus, or a file that is yet to be loaded."""
    state, stored = turn.state() if turn.focus.run else None, turn.stored()
    in_run = {dataset.id for dataset in state.datasets.values()} if state else set()
    words = discretion(state).for_a_model(turn.words) if state else turn.words
    words = Discretion.of(turn.work.connection, (d for d in stored if d.id not in in_run)).for_a_model(words)
    if named := [word for word in words_in(turn.words) if is_table_name(word)]:
        columns = [column for dataset in stored for column in dataset.columns]
        return without_lookalikes(words, [*named, *columns])
    return words


def _results(toolbox: Toolbox, reply: Reply) -> list[Message]:
    """The API wants a result for every call, so those beyond the limit get a refusal."""
    results = []
    for index, call in enumerate(reply.tool_calls):
        content = bounded_json({"error": f"At most {_PARALLEL_CALLS} tools can be called at once."})
        if index < _PARALLEL_CALLS:
            toolbox.turn.work.caller.progress(f"{toolbox.model.name} calls {call.function.name[:80]}")
            content = toolbox.use(call, reply.result)
        results.append({"role": "tool", "tool_call_id": call.id, "content": content})
    return results


def _ask(turn: Turn, model: ModelSettings, steps: list[Message], budget: Budget) -> Reply:
    def ask(memory: str, room: int) -> Reply:
        messages = [_briefing(turn), {"role": "user", "content": memory + turn.heard}, *_within(steps, room)]
        return call_model(turn.work, model, "chat", messages, tools=definitions(), budget=budget)

    try:
        return ask(_memory(turn), _ROOM)
    except ModelFailed as failure:
        if failure.fault != "overlong":
            raise
    return ask("", _LITTLE_ROOM)


def _briefing(turn: Turn) -> Message:
    """It names no column, since text from a file has no place among the instructions."""
    now = outline_run(turn.state()).model_dump(exclude={"datasets"}) if turn.focus.run else {"run": None}
    now |= {"tables_loaded": len(turn.focus.datasets), "columns_kept": len(turn.focus.columns) or "all"}
    instructions = files(__package__).joinpath("instructions.txt").read_text()
    return {"role": "system", "content": f"{instructions}\nWhere things stand: {bounded_json(now)}"}


def _memory(turn: Turn) -> str:
    """Earlier turns are retold: some servers refuse an assistant's message that lacks the reasoning it came with."""
    earlier = [
        f"Curator: {said.heard[:_LONGEST_MEMORY] or '(a command)'}\nYou: {said.for_model[:_LONGEST_MEMORY]}\n"
        for said in turn.history
        if said.for_model
    ]
    return f"Earlier in this conversation:\n{''.join(earlier)}\nThe curator now says: " if earlier else ""


def _within(steps: list[Message], room: int) -> list[Message]:
    """Keeps the newest results that fit."""
    kept = []
    for message in reversed(steps):
        size = len(message["content"]) if message["role"] == "tool" else 0
        kept.append(message if size <= room else message | {"content": _FORGOTTEN})
        room -= size if size <= room else 0
    return kept[::-1]


def _finish(turn: Turn, toolbox: Toolbox, reply: Reply) -> None:
    """The model's words are marked as its own, and what a "yes" would agree to always comes after them."""
    turn.say(f"{toolbox.model.name}: {reply.text.strip()}")
    turn.for_model.insert(0, reply.text.strip())
    if toolbox.proposed is not None and turn.focus.run:
        showing.ask(turn, toolbox.proposed)
