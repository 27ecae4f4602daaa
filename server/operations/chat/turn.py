"""Taking a turn: the rules do what they understand, and a model, if there is one, gets the rest."""

from collections.abc import Sequence

from harmolog.server.errors import REFUSALS
from harmolog.server.llm.client import ModelFailed, configured_model
from harmolog.server.operations.chat import intents, matching, reasons, showing, tables
from harmolog.server.operations.chat.answering import Context
from harmolog.server.operations.chat.desk import Desk
from harmolog.server.operations.chat.intents import Answering, Intent, Unclear
from harmolog.server.operations.chat.planner import converse
from harmolog.server.operations.chat.understanding import understand
from harmolog.server.operations.chat.words import has

ABILITIES = [
    ("load cohort.csv and keep Age, Race and Grade", "Read a table, and choose its columns"),
    ("match them to GDC, and fix what looks wrong", "Match the columns; a model, if there is one, reviews them"),
    ("yes", "Take what my last reply proposed"),
    ("alternatives for Age, then: use the second one", "List candidates, and pick one"),
    ("map Grade to tumor_grade; Age is in years; leave out Race", "Answer or correct a column, a value or a unit"),
    ("undo", "Take back your last answer"),
    ("find the value mappings", "Show how values are mapped"),
    ("questions", "Show what is open"),
    ("save as harmonized.csv", "Write the output; a .json file gets the spec"),
    ("why did FIGO grade 1 become G1?", "Explain a value, a column or a row"),
    ("how many decisions did each person make?", "Query the record"),
]
_LEAD_TO_QUESTIONS = (
    intents.Match | intents.Review | intents.ShowValues | intents.ShowQuestions | intents.Undo | Answering
)


def take_turn(desk: Desk) -> None:
    """A refusal ends the turn, and is part of the reply. What was done before it stands."""
    try:
        wanted = understand(desk.words, _context(desk))
        if unclear := [intent.words for intent in wanted if isinstance(intent, Unclear)]:
            _beyond_the_rules(desk, unclear)
        else:
            _do_all(desk, wanted)
    except REFUSALS as error:
        desk.refuse(str(error).replace(f"{desk.source}: ", ""))
    if desk.failed:
        # A slip in answering should not cost the person the list that they were choosing from.
        desk.asked = desk.asked or [asked.model_copy(update={"proposal": None}) for asked in desk.last_asked]


def _beyond_the_rules(desk: Desk, unclear: Sequence[str]) -> None:
    """Whatever else can make sense of a message is tried here, the surest first."""
    if not has("order", desk.words) and reasons.ask_the_record(desk):
        return None
    if model := configured_model():
        try:
            return converse(desk, model)
        except ModelFailed as failure:
            desk.refuse(f"The model could not help. {failure}")
    else:
        desk.refuse(f"I did not understand {unclear[0][:200]!r}, so I did nothing.")
    return _help(desk)


def _context(desk: Desk) -> Context:
    if desk.focus.run is None or any(dataset.erased for dataset in desk.datasets()):
        return Context(columns=[column for dataset in desk.datasets() for column in dataset.columns])
    state = desk.state()
    columns = [
        *(c for dataset in state.datasets.values() for c in dataset.columns),
        *(c for _, c in state.all_columns()),
    ]
    values = list(reasons.sources_of_values(state))
    return Context(columns, list(state.decisions.values()), state.standard, desk.last_asked, values)


def _do_all(desk: Desk, wanted: Sequence[Intent]) -> None:
    """Answers are about what was there when the person wrote, so they go first, and together."""
    answers = [intent for intent in wanted if isinstance(intent, Answering)]
    # In "Looks good, save it", with nothing proposed, the praise is no answer and no slip either.
    praise = answers == [intents.Agree()] and len(wanted) > 1 and not any(a.proposal for a in desk.last_asked)
    if intents.Undo() in wanted:
        matching.undo(desk)
    if answers and not praise:
        matching.answer(desk, answers)
    for intent in wanted:
        if not isinstance(intent, Answering | intents.Undo | Unclear):
            _do(desk, intent, alone=len(wanted) == 1)
    if not desk.asked and desk.focus.run and any(isinstance(intent, _LEAD_TO_QUESTIONS) for intent in wanted):
        showing.ask(desk, desk.state())


def _do(desk: Desk, intent: intents.Asking, *, alone: bool) -> None:  # noqa: C901 - one line for each request
    match intent:
        case intents.Load():
            tables.load(desk, intent)
        case intents.Keep():
            tables.keep(desk, intent)
        case intents.Save():
            tables.save(desk, intent)
        case intents.Match():
            matching.match(desk, intent)
        case intents.Review():
            matching.review(desk, again=alone)
        case intents.ShowValues():
            matching.show_values(desk, intent)
        case intents.Alternatives():
            matching.alternatives(desk, intent)
        case intents.ShowQuestions():
            showing.ask(desk, desk.state())
        case intents.Why():
            reasons.why(desk, intent)
        case intents.Decline():
            desk.say('I recorded nothing. Say "map X to Y", or ask for "alternatives for X".', public=True)
        case intents.Help():
            _help(desk)


def _help(desk: Desk) -> None:
    desk.show("This is what I can do:", ("Say, for example", "To"), ABILITIES)
