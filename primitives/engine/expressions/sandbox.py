"""Calling a function in a Monty interpreter, in a process that has no files, network, clock or randomness."""

import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NoReturn

from pydantic_monty import Monty, MontyCrashedError, MontyError, MontySession, OSPolicy, ResourceLimits

from harmolog.primitives.engine.expressions.code import CodeError, Definition
from harmolog.primitives.engine.expressions.values import Result, Uncomputable, as_text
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


def run_code(definition: Definition, arguments: Sequence[Sequence[Result]]) -> list[Result]:
    """The function is not called where all its arguments are empty, nor where one of them failed."""
    cases = [_case(values) for values in zip(*arguments, strict=True)]
    distinct = list(dict.fromkeys(case for case in cases if isinstance(case, tuple) and any(case)))
    results: dict[Case, Result] = {}
    for case, result in zip(distinct, _call(definition, distinct), strict=True):
        if isinstance(result, Uncomputable):
            result = Uncomputable(f"{definition.name}({', '.join(repr(text[:80]) for text in case)}) {result}")
        results[case] = result
    return [results.get(case, "") if isinstance(case, tuple) else case for case in cases]


def _case(values: Sequence[Result]) -> Case | Uncomputable:
    failures = (value for value in values if isinstance(value, Uncomputable))
    return next(failures, None) or tuple(as_text(value) for value in values if not isinstance(value, Uncomputable))


def _call(definition: Definition, cases: Sequence[Case]) -> list[Result]:
    """Raises CodeError if the function breaks a limit."""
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


def _text(outcome: object) -> Result:
    match outcome:
        case None:
            return ""
        case bool():
            return "yes" if outcome else "no"
        case int() | float():
            plain = math.isfinite(outcome)
            return number_text(Decimal(repr(outcome))) if plain else Uncomputable(f"returned {outcome}")
        case str():
            return Uncomputable("returned a NUL character") if "\0" in outcome else outcome
        case [str() as why]:
            return Uncomputable(why.replace("\0", " "))
    return Uncomputable("returned something that is not text, a number or None")
