"""The model planner of a conversation: a tool-calling loop with a bounded prompt."""

from importlib.resources import files

from harmolog.server.agent.outlines import outline_run, without_cells, without_lookalikes
from harmolog.server.llm.client import Budget, Message, ModelFailed, ModelSettings, Reply, call_model
from harmolog.server.llm.sizes import bounded_json
from harmolog.server.operations.chat import showing
from harmolog.server.operations.chat.desk import Desk
from harmolog.server.operations.chat.toolbox import Toolbox, definitions
from harmolog.server.operations.chat.words import file_names

_STEPS = 10
_PARALLEL_CALLS = 8
_LONGEST_MEMORY = 1000
# Characters of tool results in one prompt: as a rule, and after the server has said that it is too long.
_ROOM, _LITTLE_ROOM = 30_000, 3_000
_FORGOTTEN = '{"error":"This result was dropped to save room. Ask again, for less, if you need it."}'


def converse(desk: Desk, model: ModelSettings) -> None:
    toolbox, budget = Toolbox(desk, model), Budget()
    desk.heard = _masked(desk)
    steps: list[Message] = [{"role": "user", "content": desk.heard}]
    for _ in range(_STEPS):
        desk.work.caller.progress(f"Asking {model.name}")
        reply = _ask(desk, model, steps, budget)
        desk.evidence.append(reply.result)
        if not reply.tool_calls:
            return _finish(desk, toolbox, reply)
        steps += [reply.message(), *_results(toolbox, reply)]
    raise ModelFailed("budget", f"It used its {_STEPS} steps for one message without coming to an end.")


def _masked(desk: Desk) -> str:
    """The words can quote any of the project's datasets, whichever is in focus, or a file that is yet to be loaded."""
    state, stored = desk.state() if desk.focus.run else None, desk.stored()
    words = without_cells(desk.work.connection, stored, state, desk.words)
    if named := file_names(desk.words):
        columns = [column for dataset in stored for column in dataset.columns]
        return without_lookalikes(words, {word for name in (*named, *columns) for word in name.split()})
    return words


def _results(toolbox: Toolbox, reply: Reply) -> list[Message]:
    """The API wants a result for every call, so those beyond the limit get a refusal."""
    results = []
    for index, call in enumerate(reply.tool_calls):
        content = bounded_json({"error": f"At most {_PARALLEL_CALLS} tools can be called at once."})
        if index < _PARALLEL_CALLS:
            toolbox.desk.work.caller.progress(f"{toolbox.model.name} calls {call.name[:80]}")
            content = toolbox.use(call, reply.result)
        results.append({"role": "tool", "tool_call_id": call.id, "content": content})
    return results


def _ask(desk: Desk, model: ModelSettings, steps: list[Message], budget: Budget) -> Reply:
    def ask(messages: list[Message]) -> Reply:
        return call_model(desk.work, model, "chat", [_briefing(desk), *messages], tools=definitions(), budget=budget)

    try:
        return ask([*_memory(desk), *_within(steps, _ROOM)])
    except ModelFailed as failure:
        if failure.fault != "overlong":
            raise
    return ask(_within(steps, _LITTLE_ROOM))


def _briefing(desk: Desk) -> Message:
    """It names no column, since text from a file has no place among the instructions."""
    now = outline_run(desk.state()).model_dump(exclude={"datasets"}) if desk.focus.run else {"run": None}
    now |= {"tables_loaded": len(desk.focus.datasets), "columns_kept": len(desk.focus.columns) or "all"}
    instructions = files(__package__).joinpath("instructions.txt").read_text()
    return {"role": "system", "content": f"{instructions}\nWhere things stand: {bounded_json(now)}"}


def _memory(desk: Desk) -> list[Message]:
    """A reply keeps both sides of its turn in the form that a model may read."""
    messages = []
    for said in desk.history:
        if said.message.role == "agent" and said.for_model:
            heard = said.heard or "(A request that the rules carried out.)"
            messages.append({"role": "user", "content": heard[:_LONGEST_MEMORY]})
            messages.append({"role": "assistant", "content": said.for_model[:_LONGEST_MEMORY]})
    return messages


def _within(steps: list[Message], room: int) -> list[Message]:
    """Keeps the newest results that fit."""
    kept = []
    for message in reversed(steps):
        size = len(message["content"]) if message["role"] == "tool" else 0
        kept.append(message if size <= room else message | {"content": _FORGOTTEN})
        room -= size if size <= room else 0
    return kept[::-1]


def _finish(desk: Desk, toolbox: Toolbox, reply: Reply) -> None:
    """The model's words are marked as its own, and what a "yes" would agree to always comes after them."""
    desk.say(f"{toolbox.model.name}: {reply.text.strip()}")
    desk.for_model.insert(0, reply.text.strip())
    if toolbox.proposed is not None and desk.focus.run:
        showing.ask(desk, desk.state(), toolbox.proposed or None)
