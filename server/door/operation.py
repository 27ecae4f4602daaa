"""How an operation is defined."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar, cast

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from harmolog.primitives.errors import InputError
from harmolog.server.errors import describe_invalid

if TYPE_CHECKING:
    from harmolog.server.door.work import Work


class Request(BaseModel):
    """An operation's input. The docstrings of its fields are what the API's page shows."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @classmethod
    def parse(cls, fields: dict[str, Any]) -> Self:
        """From what a caller sent."""
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise InputError(describe_invalid(error)) from None

    @model_validator(mode="after")
    def _can_be_stored(self) -> Self:
        for name, value in self:
            for text in _texts(value):
                if "\0" in text or text != text.encode(errors="replace").decode():
                    raise ValueError(f"{name} holds a NUL character, or bytes that are not text")
        return self


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple):
        yield from (item for item in value if isinstance(item, str))


class Result(BaseModel):
    """An operation's output."""

    model_config = ConfigDict(frozen=True)

    holds_rows: ClassVar[bool] = False
    """Whether it holds patients' rows, which the door gives to no model."""
    holds_secret: ClassVar[bool] = False
    """Whether it holds a credential, which is never stored."""
    kept: ClassVar[bool] = True
    """Whether it is stored for a request that is sent twice. If not, the operation only reads, and is done again."""


class Effect(Enum):
    READS = auto()
    """Changes nothing, and is not recorded."""
    WRITES = auto()
    """Is recorded, in one transaction with all that it changes."""
    LEADS = auto()
    """Performs other operations in turn, each of which is recorded."""


class Role(IntEnum):
    """Each includes those before it. The three in the middle are held in a project."""

    ANYONE = 0
    VIEWER = 1
    CURATOR = 2
    ADMIN = 3
    SERVER_ADMIN = 4

    @property
    def word(self) -> str:
        return self.name.lower().replace("_", " ")


In = TypeVar("In", bound=Request)
Out = TypeVar("Out", bound=Result)


@dataclass(frozen=True)
class Operation(Generic[In, Out]):
    function: Callable[["Work", In], Out]
    effect: Effect
    route: str | None
    """The method and the path under /v1. None for a part of another operation."""
    role: Role
    """The least that its caller must be. One that only reads takes a viewer, even where it is recorded."""

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return inspect.getdoc(self.function) or ""

    @property
    def request(self) -> type[In]:
        return cast(type[In], self.function.__annotations__["request"])

    @property
    def result(self) -> type[Out]:
        return cast(type[Out], self.function.__annotations__["return"])


def operation(
    effect: Effect, route: str | None = None, *, role: Role
) -> Callable[[Callable[["Work", In], Out]], Operation[In, Out]]:
    return lambda function: Operation(function, effect, route, role)
