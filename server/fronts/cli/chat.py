"""A conversation on a terminal, or through a pipe."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import typer
from pydantic import ValidationError

from harmolog.lineage.queries.datasets import Dataset
from harmolog.server.door.files import Download, File
from harmolog.server.door.operation import Result
from harmolog.server.errors import describe_invalid
from harmolog.server.fronts.cli.finish import QUESTIONS_OPEN
from harmolog.server.fronts.cli.outputs import check_destination, warn_of
from harmolog.server.fronts.cli.session import Session
from harmolog.server.fronts.cli.terminal import print_json, print_table, say, warn
from harmolog.server.operations.chat.messages import ChatMessage, TurnResult
from harmolog.server.operations.chat.talk import ChatRequest, ConversationRequest, chat, show_conversation
from harmolog.server.operations.listings import QuestionsRequest, list_questions

_GOODBYES = ("quit", "exit", "bye", "goodbye", "/quit", "/exit")
_REFUSED = 2


@dataclass
class _Disk:
    read: list[Path] = field(default_factory=list)

    def find(self, name: str) -> File | None:
        if not os.path.exists(path := _path(name)):  # noqa: PTH110 - never raises
            return None
        self.read.append(path)
        return File.at(path)

    def check(self, name: str, sources: Sequence[Dataset]) -> None:
        check_destination(_path(name), self.read, sources)

    def save(self, name: str, download: Download) -> None:
        download.save(_path(name))
        warn_of(download)


def _path(name: str) -> Path:
    return Path(os.path.expanduser(name))  # noqa: PTH111 - never raises


class _Transcript(Result):
    conversation: str | None
    run: str | None
    replies: list[ChatMessage]


@dataclass
class Chat:
    session: Session
    project: str
    run: str | None
    conversation: str | None
    as_json: bool
    turns: list[TurnResult] = field(default_factory=list)
    refused: bool = False

    def talk(self) -> None:
        if self.conversation:
            self.session.perform(show_conversation, ConversationRequest(conversation=self.conversation, limit=1))
        disk = _Disk()
        for line in self._lines():
            try:
                run = None if self.turns else self.run
                request = ChatRequest(message=line, conversation=self.conversation, run=run, project=self.project)
            except ValidationError as error:
                warn(f"Error: {describe_invalid(error)}")
                self.refused = True
            else:
                self._show(self.session.perform(chat, request.with_files(disk)))
        self._finish()

    def _lines(self) -> Iterator[str]:
        typed = sys.stdin.isatty() and not self.as_json
        if typed:
            with suppress(ImportError):
                import readline  # noqa: F401 - gives `input` its line editing
            say('Say what to do, such as "load cohort.csv". "help" has examples, and "quit" leaves.', "dim")
        for line in _typed() if typed else (raw.decode(errors="replace") for raw in sys.stdin.buffer):
            if line.strip().lower().rstrip(".!") in _GOODBYES:
                return
            if line.strip():
                if not typed and not self.as_json:
                    say(f"> {line.strip()}", "bold")
                yield line

    def _show(self, turn: TurnResult) -> None:
        self.turns.append(turn)
        self.conversation, self.run, self.refused = turn.conversation, turn.run, self.refused or turn.reply.failed
        if self.as_json:
            return
        for part in turn.reply.parts:
            say(part.text)
            if part.rows:
                print_table(part.headers, part.rows)
                say()
        say()
        sys.stdout.flush()

    def _finish(self) -> None:
        """A script learns from the exit status that one of its lines was refused. A person has already seen that."""
        if self.as_json:
            print_json(_Transcript(conversation=self.conversation, run=self.run, replies=[t.reply for t in self.turns]))
        elif self.conversation:
            say(f"To go on later: harmolog chat --conversation {self.conversation}", "dim")
        if self.refused and not sys.stdin.isatty():
            raise typer.Exit(_REFUSED)
        unconfirmed = self.turns and any(asked.typed for asked in self.turns[-1].reply.questions)
        if unconfirmed or (self.run and self.session.perform(list_questions, QuestionsRequest(run=self.run)).total):
            raise typer.Exit(QUESTIONS_OPEN)


def _typed() -> Iterator[str]:
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            yield input("> ")
    say()
