"""Calling a function on many cases, a batch at a time, in a Monty interpreter in a process of its own."""

import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NoReturn

from pydantic_monty import Monty, MontyCrashedError, MontyError, MontySession, OSPolicy, ResourceLimits

from harmolog.primitives.engine.expressions.sandbox.definition import CodeError, Definition
from harmolog.primitives.units.numbers import number_text

SECONDS = 5.0
MEGABYTES = 128
DEEPEST_CALLS = 200
LONGEST_RESULT = 10_000
_BATCH_CASES, _BATCH_CHARACTERS = 1000, 2_000_000
_ASK_THE_HOST: OSPolicy = {"datetime": "call_host", "sleep": "call_host", "random_start": "call_host"}

# The code is run afresh for each case, so that no case can leave anything behind for the next.
_DRIVER = """def __define():
{body}
\treturn {name}

def __outcome(case):
    try:
        result = __define()(*case)
    except RecursionError:
        raise
    except Exception as error:
        return ["raised " + type(error).__name__ + ": " + str(error)[:200]]
    if not (result is None or type(result) in (str, int, float, bool)):
        return ["returned a " + type(result).__name__[:40] + ", and not text, a number or None"]
    if (type(result) is str and len(result) > {longest}) or (type(result) is int and abs(result) >= 10**60):
        return ["returned more than {longest:,} characters, or 60 digits"]
    return result

__define()
None
"""

Case = tuple[str, ...]


@dataclass(frozen=True)
class Failure:
    why: str
    """Such as `raised ValueError: ...`. It may quote the case's cells."""


def call_function(definition: Definition, cases: Sequence[Case]) -> list[str | Failure]:
    """Each case's result as text, or why it has none. Raises CodeError if the function breaks a limit."""
    limits: ResourceLimits = {
        "max_feed_duration_secs": SECONDS,
        "max_memory": MEGABYTES * 2**20,
        "max_recursion_depth": DEEPEST_CALLS,
    }
    # Processor time, where it can be had, so that a busy machine does not fail a spec that replays on an idle one.
    pool = Monty(
        max_processes=1, request_timeout=12 * SECONDS, execution_clock="cpu" if sys.platform == "linux" else "wall"
    )
    with pool, pool.checkout(limits=limits, os_policy=_ASK_THE_HOST) as session:
        sandbox = _Sandbox(session, definition.name)
        sandbox.define(_DRIVER.format(body=definition.body, name=definition.name, longest=LONGEST_RESULT))
        return [_text(outcome) for batch in _batches(cases) for outcome in sandbox.outcomes(batch)]


@dataclass
class _Sandbox:
    session: MontySession
    name: str
    refused: list[str] = field(default_factory=list)

    def define(self, code: str) -> None:
        try:
            self._feed(code, [])
        except MontyError as error:
            # No cell has gone in yet, so the message can hold none.
            raise self._fault(error, f"cannot be defined ({str(error)[:300]})") from None

    def outcomes(self, batch: list[Case]) -> list[object]:
        try:
            outcomes = self._feed("[__outcome(case) for case in __cases]", batch)
        except MontyError as error:
            raise self._fault(error, "stopped the interpreter") from None
        assert isinstance(outcomes, list)
        return outcomes

    def _feed(self, code: str, cases: list[Case]) -> object:
        result = self.session.feed_run(code, inputs={"__cases": cases}, os=self._refuse, print_callback=lambda *_: None)
        if self.refused:  # Also where the code caught the refusal and went on.
            raise self._fault(None, "")
        return result

    def _refuse(self, *, name: str, **_: object) -> NoReturn:
        self.refused.append(name)
        raise PermissionError(name)

    def _fault(self, error: MontyError | None, otherwise: str) -> CodeError:
        cause = error and error.exception()
        if self.refused:
            why = f"calls {self.refused[0]}, but has no files, network, clock or randomness"
        elif isinstance(cause, TimeoutError) or (isinstance(error, MontyCrashedError) and error.timed_out):
            why = f"ran for more than {SECONDS:g} seconds on {_BATCH_CASES:,} values or fewer. Look for an endless loop"
        elif isinstance(cause, MemoryError):
            why = f"needs more than {MEGABYTES} MB of memory"
        elif isinstance(cause, RecursionError):
            why = f"goes more than {DEEPEST_CALLS} calls deep. Look for an endless recursion"
        else:
            why = otherwise
        return CodeError(f"The function {self.name} {why}.")


def _batches(cases: Sequence[Case]) -> Iterator[list[Case]]:
    batch: list[Case] = []
    characters = 0
    for case in cases:
        batch.append(case)
        characters += sum(map(len, case))
        if len(batch) == _BATCH_CASES or characters > _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _text(outcome: object) -> str | Failure:
    match outcome:
        case None:
            return ""
        case bool():
            return "yes" if outcome else "no"
        case int() | float():
            plain = math.isfinite(outcome)
            return number_text(Decimal(repr(outcome))) if plain else Failure(f"returned {outcome}")
        case str():
            return Failure("returned a NUL character") if "\0" in outcome else outcome
        case [str() as why]:
            return Failure(why.replace("\0", " "))
    return Failure("returned something that is not text, a number or None")
