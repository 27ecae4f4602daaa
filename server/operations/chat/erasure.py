"""The turns of conversations that tell of a dataset, though it was not in focus when they were recorded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, exists, func
from sqlmodel import col

from harmolog.lineage.graph.reading import StoredNode, find_nodes
from harmolog.lineage.graph.tables import Node, Payload
from harmolog.lineage.queries.datasets import Dataset
from harmolog.server.privacy.discretion import Discretion
from harmolog.server.privacy.quotes import whole


@dataclass
class _Turn:
    message: StoredNode
    reply: StoredNode | None = None

    @property
    def words(self) -> str:
        return " ".join(part["text"] for part in (self.message.payload or {}).get("parts", ()))

    @property
    def conversation(self) -> str:
        return str(self.message.attributes["conversation"])


def turns_on(connection: Connection, project_id: str, versions: Sequence[Dataset]) -> list[str]:
    """The records of each turn that loads or quotes the dataset, and of its conversation's turns with no focus."""
    turns, ids = _turns(connection, project_id), {version.id for version in versions}
    unmarked = [turn for turn in turns if ids.isdisjoint(_focus(turn.message))]
    quotes = list(Discretion.of(connection, versions).quotes([turn.words for turn in unmarked]))
    private = {quote.words for quote, column in quotes if not column.shows(quote.cell)}
    telling = {quote.words for quote, _ in quotes} | {name for v in versions for name in (v.name, v.file)}

    def tells(turn: _Turn) -> bool:
        # With another table in focus, a word such as "White" is that table's.
        sought = private if _focus(turn.message) else telling
        return not ids.isdisjoint(_focus(turn.reply)) or any(whole(words).search(turn.words) for words in sought)

    touched = {turn.conversation for turn in turns if tells(turn)}
    taken = [turn for turn in unmarked if tells(turn) or (turn.conversation in touched and not _focus(turn.message))]
    return [id for turn in taken for id in _records(connection, turn)]


def _focus(message: StoredNode | None) -> list[str]:
    return list(message.attributes["focus"]["datasets"]) if message else []


def _turns(connection: Connection, project_id: str) -> list[_Turn]:
    said = col(Node.type) == "message", col(Node.attributes)["conversation"].astext.is_not(None)
    turns: list[_Turn] = []
    last: dict[str, _Turn] = {}
    for node in find_nodes(connection, col(Node.project_id) == project_id, *said, payloads=True, links=True):
        if node.attributes["role"] == "person":
            turns.append(turn := _Turn(node))
            last[turn.conversation] = turn
        else:
            last[node.attributes["conversation"]].reply = node
    return turns


def _records(connection: Connection, turn: _Turn) -> Iterator[str]:
    """Both messages with their operations, and what came between them about no dataset, such as a model's prompts."""
    for message in filter(None, (turn.message, turn.reply)):
        yield message.id
        yield from (link.object for link in message.links if link.relation == "wasGeneratedBy")
    own = col(Node.project_id) == turn.message.project_id, col(Node.actor) == turn.message.actor
    between = col(Node.seq).between(turn.message.seq, (turn.reply or turn.message).seq)
    unmarked = exists().where(col(Payload.node_id) == Node.id, func.cardinality(col(Payload.about)) == 0)
    textual = col(Node.type).in_(("message", "operation", "call", "result"))
    yield from (node.id for node in find_nodes(connection, *own, between, textual, unmarked.correlate(Node)))
