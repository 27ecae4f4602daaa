"""What is said in a conversation."""

from datetime import datetime
from typing import Literal

from harmolog.lineage.decisions.decision import Candidate
from harmolog.server.door.operation import Result


class Part(Result):
    """A paragraph, with the table that it introduces if it has one. All of it is plain text."""

    text: str
    headers: list[str] = []
    rows: list[list[str]] = []


class Asked(Result):
    """A question, or a decision that can be changed. Answer it by its id, like any other."""

    id: str
    subject: str
    candidates: list[Candidate]
    proposal: str | None = None
    """The target that the person's "yes" would give it. An empty one leaves it out."""
    typed: str = ""
    """The person's words, if the proposal is their own. It then waits until they say "yes" or "no"."""
    undo: str = ""
    """The id of the answer's operation, if the proposal is to take that back."""


class Link(Result):
    name: str
    url: str


class ChatMessage(Result):
    holds_rows = True

    id: str = ""
    role: Literal["person", "agent"]
    parts: list[Part]
    questions: list[Asked] = []
    downloads: list[Link] = []
    failed: bool = False
    """Whether the request, or a part of it, was refused or not understood."""
    time: datetime | None = None


class Focus(Result):
    """What the conversation is about. Each message keeps it, so any process can take the next turn."""

    datasets: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    run: str | None = None


class TurnResult(Result):
    holds_rows = True

    conversation: str
    run: str | None
    """The run that the conversation is now about."""
    reply: ChatMessage
