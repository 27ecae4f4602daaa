"""Talking to the agent."""

from datetime import datetime
from typing import Annotated, Self

from pydantic import Field, InstanceOf, PrivateAttr, StringConstraints
from sqlmodel import col

from harmolog.lineage.graph.reading import find_nodes
from harmolog.lineage.graph.tables import Node
from harmolog.primitives.errors import InputError
from harmolog.server.door.access import DEFAULT_PROJECT, enter_project, enter_run
from harmolog.server.door.operation import Effect, Request, Result, Role, operation
from harmolog.server.door.requests import Name, RunRequest
from harmolog.server.door.work import Work
from harmolog.server.errors import Forbidden
from harmolog.server.llm.record import Recorded
from harmolog.server.llm.settings import configured_model, without_any_key
from harmolog.server.operations.chat.conversation import Said, add_message, enter_conversation, last_said
from harmolog.server.operations.chat.messages import ChatMessage, Focus, Part, TurnResult
from harmolog.server.operations.chat.respond import respond
from harmolog.server.operations.chat.turn import LocalFiles, Turn
from harmolog.server.runs.draft import RULE_PLANNER

_REMEMBERED = 12


class ChatRequest(Request):
    message: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=8000)]
    conversation: str | None = None
    """One of your own, to go on with. By default a new one starts."""
    run: str | None = None
    """The run to talk about. By default, the one that the conversation was last about."""
    project: Name = DEFAULT_PROJECT
    """For a new conversation that has no run."""
    _files: LocalFiles | None = PrivateAttr(default=None)

    def with_files(self, files: LocalFiles) -> Self:
        """Only a front can call this, so no remote caller reaches the server's disk."""
        self._files = files
        return self


class Heard(Result):
    conversation: str
    project: str
    message: str
    focus: Focus


class ReplyRequest(Request):
    conversation: str
    said: InstanceOf[Said] = Field(exclude=True)
    about: tuple[str, ...]
    evidence: tuple[str, ...]


@operation(Effect.LEADS, "POST /chat", role=Role.CURATOR)
def chat(work: Work, request: ChatRequest) -> TurnResult:
    """Say something to the agent, and get its reply. POST /v1/chat/stream also tells of each step as it happens."""
    model = configured_model()
    request = request.model_copy(update={"message": without_any_key(request.message)})
    heard = work.perform(hear, request)
    enter_conversation(work, heard.conversation)
    history = [said for said in last_said(work, heard.conversation, _REMEMBERED) if said.message.id != heard.message]
    work.about.update(id for said in history for id in said.focus.datasets)
    turn = Turn(work, heard.project, heard.focus, request.message, history, request._files, heard.message)
    turn.focus_on(heard.focus)
    respond(turn, model)
    said, about = turn.reply(), tuple(sorted(work.about))
    reply = ReplyRequest(conversation=heard.conversation, said=said, about=about, evidence=tuple(turn.evidence))
    sent = work.perform(send_reply, reply, software=model.agent if model and turn.evidence else RULE_PLANNER)
    message = said.message.model_copy(update={"id": sent.id})
    return TurnResult(conversation=heard.conversation, run=turn.focus.run, reply=message)


@operation(Effect.WRITES, role=Role.CURATOR)
def hear(work: Work, request: ChatRequest) -> Heard:
    """Record what a person said, before anything is done about it."""
    if work.caller.software:
        raise Forbidden("Only a person can chat, since their words may be recorded as their answers.")
    conversation, focus = _continued(work, request.conversation) if request.conversation else (None, Focus())
    if request.run or focus.run:
        project, run = work.project, enter_run(work, request.run or focus.run or "")
        if project and project.id != run.project_id:
            raise InputError(f"Run {run.id} is in another project than this conversation. Start a new one.")
        focus = Focus(datasets=run.dataset_ids, columns=run.columns, run=run.id)
    project = work.project or enter_project(work, request.project, create=True)
    if conversation is None:
        work.associate(started := work.add("conversation", {}))
        conversation = started.id
    work.about.update(focus.datasets)
    said = Said(ChatMessage(role="person", parts=[Part(text=request.message)]), focus)
    return Heard(
        conversation=conversation, project=project.name, message=add_message(work, conversation, said, ()), focus=focus
    )


def _continued(work: Work, id: str) -> tuple[str, Focus]:
    if enter_conversation(work, id).actor != work.caller.actor.name:
        raise Forbidden("That is someone else's conversation. Start one of your own.")
    return id, last_said(work, id, 1)[0].focus


@operation(Effect.WRITES, role=Role.CURATOR)
def send_reply(work: Work, request: ReplyRequest) -> Recorded:
    """Record the agent's reply."""
    enter_conversation(work, request.conversation)
    work.run_id, work.about = request.said.focus.run, set(request.about)
    return Recorded(id=add_message(work, request.conversation, request.said, request.evidence))


class ConversationRequest(Request):
    conversation: str
    limit: int = Field(default=200, ge=1, le=10_000)
    """How many of the newest messages."""


class Conversation(Result):
    holds_rows = True

    conversation: str
    run: str | None
    messages: list[ChatMessage]


@operation(Effect.READS, "GET /conversations/{conversation}", role=Role.VIEWER)
def show_conversation(work: Work, request: ConversationRequest) -> Conversation:
    """Read a conversation, oldest message first."""
    said = last_said(work, enter_conversation(work, request.conversation).id, request.limit)
    return Conversation(conversation=request.conversation, run=said[-1].focus.run, messages=[s.message for s in said])


class ListedConversation(Result):
    conversation: str
    author: str
    time: datetime
    """Of its last message on the run."""


class Conversations(Result):
    conversations: list[ListedConversation]


@operation(Effect.READS, "GET /runs/{run}/conversations", role=Role.VIEWER)
def list_conversations(work: Work, request: RunRequest) -> Conversations:
    """List the conversations about a run, the latest first."""
    on_run = col(Node.run_id) == enter_run(work, request.run).id
    messages = find_nodes(work.connection, on_run, col(Node.type) == "message")
    last = {node.attributes["conversation"]: node for node in messages if "conversation" in node.attributes}
    listed = [ListedConversation(conversation=id, author=node.actor, time=node.time) for id, node in last.items()]
    return Conversations(conversations=sorted(listed, key=lambda one: one.time, reverse=True))
