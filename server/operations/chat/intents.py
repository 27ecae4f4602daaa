"""What a person's words can ask for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Load:
    names: tuple[str, ...]


@dataclass(frozen=True)
class Keep:
    words: str
    required: bool = True
    """Off for words that may or may not name columns, which only the loaded table can tell."""


@dataclass(frozen=True)
class Match:
    standard: str | None = None
    method: str | None = None


@dataclass(frozen=True)
class Review:
    pass


@dataclass(frozen=True)
class ShowValues:
    words: str = ""


@dataclass(frozen=True)
class ShowQuestions:
    pass


@dataclass(frozen=True)
class Alternatives:
    words: str


@dataclass(frozen=True)
class Why:
    words: str


@dataclass(frozen=True)
class Save:
    name: str | None


@dataclass(frozen=True)
class Help:
    pass


@dataclass(frozen=True)
class Decline:
    pass


@dataclass(frozen=True)
class Undo:
    pass


@dataclass(frozen=True)
class Agree:
    """To all that the last reply proposed."""


@dataclass(frozen=True)
class Pick:
    """A candidate of the one question that the last reply showed, counted from 1; or -1 for the last."""

    number: int


@dataclass(frozen=True)
class Assign:
    """The person names a decision and its target. An empty target leaves it out."""

    decision: str
    target: str
    namesakes: tuple[str, ...] = ()
    """The same column or value in the run's other datasets, which the words name as much."""


@dataclass(frozen=True)
class Unclear:
    words: str


Answering = Agree | Pick | Assign
Asking = Load | Keep | Match | Review | ShowValues | ShowQuestions | Alternatives | Why | Save | Help | Decline
Intent = Answering | Asking | Undo | Unclear
