"""A conversation in the graph: an activity, and a message for each thing that is said."""

from dataclasses import dataclass
from typing import Any

from sqlmodel import col

from harmolog.lineage.graph.projects import get_project
from harmolog.lineage.graph.reading import StoredNode, find_nodes, get_node
from harmolog.lineage.graph.tables import Node
from harmolog.server.door.access import enter_project, may_see
from harmolog.server.door.work import Work
from harmolog.server.errors import NotFound
from harmolog.server.operations.chat.messages import ChatMessage, Focus, Part


@dataclass(frozen=True)
class Said:
    message: ChatMessage
    focus: Focus
    for_model: str = ""
    """For a reply, as much of it as a model may read."""
    heard: str = ""
    """For a model's reply, the person's words as the model got them."""


def enter_conversation(work: Work, id: str) -> StoredNode:
    node = get_node(work.connection, id, "conversation")
    if node is None or not may_see(work, node.project_id):
        raise NotFound("conversation", id, [])
    enter_project(work, get_project(work.connection, node.project_id).name)
    return node


def last_said(work: Work, conversation: str, limit: int) -> list[Said]:
    """Oldest first."""
    own = col(Node.attributes)["conversation"].astext == conversation
    conditions = col(Node.project_id) == work.project_id, col(Node.type) == "message", own
    nodes = find_nodes(work.connection, *conditions, payloads=True, newest_first=True, limit=limit)
    return [_said(node) for node in reversed(nodes)]


def _said(node: StoredNode) -> Said:
    payload: dict[str, Any] = node.payload or {"parts": [Part(text="This message was erased.")]}
    message = ChatMessage.model_validate({**payload, "id": node.id, "role": node.attributes["role"], "time": node.time})
    focus = Focus.model_validate(node.attributes["focus"])
    return Said(message, focus, payload.get("for_model", ""), payload.get("heard", ""))


def add_message(work: Work, conversation: str, said: Said, evidence: tuple[str, ...]) -> str:
    message = said.message
    attributes = {"conversation": conversation, "role": message.role, "focus": said.focus.model_dump(mode="json")}
    payload = message.model_dump(mode="json", exclude={"id", "role", "time"})
    payload |= {"for_model": said.for_model, "heard": said.heard}
    record = work.add("message", attributes, payload=payload).link("wasGeneratedBy", work.activity.id)
    record.link("wasAttributedTo", work.batch.agent(work.project_id, work.caller.software or work.caller.person))
    record.link("wasDerivedFrom", *evidence, role="evidence")
    work.activity.link("wasInformedBy", conversation)
    return record.id
