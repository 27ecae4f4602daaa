"""Starting a run, and having a model review it."""

from harmolog.primitives.errors import InputError
from harmolog.primitives.matching.methods import METHOD_NAMES
from harmolog.server.agent.review.agenda import reviews
from harmolog.server.llm.settings import configured_model
from harmolog.server.operations import runs
from harmolog.server.operations.chat.commands import unquoted
from harmolog.server.operations.chat.showing import show_decisions
from harmolog.server.operations.chat.turn import Turn
from harmolog.server.runs.view import RunView
from harmolog.server.sources.standards import BUILT_IN


def match(turn: Turn, standard: str = "", method: str = "") -> None:
    """Goes on with the run in focus, unless another standard or method is asked for."""
    standard, method = unquoted(standard), method.lower()
    standard = standard.lower() if standard.lower().partition("@")[0] == BUILT_IN else standard
    if method and method not in METHOD_NAMES:
        turn.say(f"There is no method {method} here; the methods are {', '.join(METHOD_NAMES)}.")
        method = ""
    state = turn.state() if turn.focus.run else None
    if state and standard in ("", state.target.name) and method in ("", state.run.method):
        view = turn.work.perform(runs.resume, runs.ResumeRequest(run=state.run.id))
    else:
        view = _start(turn, standard or (f"{state.target.name}@{state.target.version}" if state else BUILT_IN), method)
    turn.focus_on_run(view.run)
    state = turn.state()
    # Without the embedding model, another method runs than the one that the run asks for.
    used = next((call["method"] for call in state.calls.values() if "method" in call), state.run.method)
    turn.say(
        f"Matched to {state.target.name} {state.target.version} with the method {used}, as {view.run}.", public=True
    )
    turn.tell(view.notes)
    show_decisions(turn, "column")


def _start(turn: Turn, standard: str, method: str) -> RunView:
    if not turn.focus.datasets:
        raise InputError('No table is loaded yet. Say, for example, "load cohort.csv".')
    file = turn.files.find(standard) if turn.files and "." in standard else None
    request = runs.StartRequest(
        datasets=list(turn.focus.datasets),
        columns=list(turn.focus.columns),
        project=turn.project,
        target=BUILT_IN if file else standard,
        target_file=file,
        method=method or runs.StartRequest().method,
    )
    return turn.work.perform(runs.run, request)


def review(turn: Turn) -> None:
    run, model = turn.state().run.id, configured_model()
    if model is None:
        turn.say("No model is configured, so the rules alone checked the matches. What they doubt, I ask.", public=True)
        return
    # Asked for by itself, it also tries a model whose review of this run has stopped before.
    view = runs.go_on(turn.work, run, runs.Goal().planner("never" if turn.parts or turn.evidence else "always"))
    turn.tell(view.notes)
    if any(review["reviewed"] for review in reviews(turn.state())):
        made = view.decided_by.get("llm", 0)
        turn.say(f"Model {model.name} reviewed the matches, and corrected or settled {made:,}.", public=True)
