"""One turn of a conversation: what is at hand, and the reply as it grows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from harmolog.lineage.errors import Erased
from harmolog.lineage.queries.datasets import Dataset, get_datasets, list_datasets
from harmolog.primitives.errors import InputError
from harmolog.server.door.access import enter_run
from harmolog.server.door.files import Download, File
from harmolog.server.door.work import Work
from harmolog.server.operations.chat.conversation import Said
from harmolog.server.operations.chat.messages import Asked, ChatMessage, Focus, Link, Part
from harmolog.server.runs.loading import load_run
from harmolog.server.runs.state import RunState


class LocalFiles(Protocol):
    """The person's own disk. Only a front that runs on their machine has one."""

    def find(self, name: str) -> File | None: ...

    def check(self, name: str, sources: Sequence[Dataset]) -> None:
        """Refuses a place that cannot be written, or that holds a source."""

    def save(self, name: str, download: Download) -> None: ...


@dataclass
class Turn:
    work: Work
    project: str
    focus: Focus
    words: str
    """What the person has just said."""
    history: Sequence[Said]
    """The messages before that, as far back as a model is reminded."""
    files: LocalFiles | None = None
    source: str = ""
    """The id of the person's message."""
    parts: list[Part] = field(default_factory=list)
    asked: list[Asked] = field(default_factory=list)
    waiting: list[Asked] = field(default_factory=list)
    """The answers that the person typed and has yet to confirm."""
    downloads: list[Link] = field(default_factory=list)
    failed: bool = False
    for_model: list[str] = field(default_factory=list)
    """What a model will be told of this reply, which itself may quote any cell."""
    heard: str = ""
    evidence: list[str] = field(default_factory=list)

    @property
    def last_asked(self) -> list[Asked]:
        return [q for said in self.history[-1:] if said.focus.run == self.focus.run for q in said.message.questions]

    def say(self, text: str, *, public: bool = False) -> None:
        """`public` is for a text that quotes no cell."""
        self.parts.append(Part(text=text))
        self.for_model += [text] if public else []

    def show(self, text: str, headers: Sequence[str], rows: Sequence[Sequence[object]], limit: int = 60) -> None:
        cells = [["" if cell is None else str(cell) for cell in row] for row in rows[:limit]]
        more = f" These are the first {limit} of {len(rows):,}." if len(rows) > limit else ""
        self.parts.append(Part(text=text + more, headers=list(headers), rows=cells))

    def tell(self, notes: Sequence[str]) -> None:
        """Leaves out what this reply has already said."""
        self.parts += [Part(text=note) for note in notes if not any(note.endswith(part.text) for part in self.parts)]

    def refuse(self, text: str) -> None:
        self.failed = True
        self.say(text)

    def datasets(self) -> list[Dataset]:
        return get_datasets(self.work.connection, self.focus.datasets)

    def stored(self) -> list[Dataset]:
        """Every version in the project that is not erased, newest first."""
        return [dataset for dataset in list_datasets(self.work.connection, self.work.project_id) if not dataset.erased]

    def state(self) -> RunState:
        if self.focus.run is None:
            raise InputError('Nothing has been matched yet. Load a table, and say "match it to GDC".')
        state = load_run(self.work.connection, enter_run(self.work, self.focus.run))
        if erased := [dataset.name for dataset in state.datasets.values() if dataset.erased]:
            raise Erased(f"Dataset {erased[0]} was erased, so its run cannot go on. Load another table.")
        return state

    def focus_on(self, focus: Focus) -> None:
        if self.waiting and focus.run != self.focus.run:
            self.waiting = []
            self.say("The answers that you had not confirmed are dropped.", public=True)
        self.focus, self.work.run_id = focus, focus.run
        self.work.about.update(focus.datasets)

    def focus_on_run(self, id: str) -> None:
        run = enter_run(self.work, id)
        self.focus_on(Focus(datasets=run.dataset_ids, columns=run.columns, run=run.id))

    def reply(self) -> Said:
        message = ChatMessage(
            role="agent", parts=self.parts, questions=self.asked, downloads=self.downloads, failed=self.failed
        )
        return Said(message, self.focus, " ".join(self.for_model), self.heard)
