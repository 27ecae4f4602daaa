"""The templates, and the few words and forms that they share. Everything that they print is escaped."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING

from markupsafe import Markup

from harmolog.primitives.wording import counted
from harmolog.server.audit.pictures.lineage import lineage_svg
from harmolog.server.runs.kinds.registry import KINDS, typed
from harmolog.server.runs.sentences import outcome_of
from harmolog.server.runs.story import Step
from harmolog.server.templating import html_templates

if TYPE_CHECKING:
    from jinja2 import Environment


@cache
def templates() -> "Environment":
    environment = html_templates(__package__)
    environment.filters |= {
        "number": _number,
        "counted": counted,
        "moment": _moment,
        "in_field": lambda time: f"{(time or datetime.now(UTC)).astimezone(UTC):%Y-%m-%dT%H:%M:%S}",
        "outcome": outcome_of,
        "typed": typed,
        "filled_in": lambda words, **parts: Markup(words).format(**parts),
        "address": _address,
        "picture": _picture,
    }
    environment.globals["kinds"] = KINDS
    return environment


def _number(number: float) -> str:
    return f"{number:,.0f}" if number == int(number) else f"{number:,.10g}"


def _moment(time: datetime | None) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC" if time else ""


def _address(step: Step) -> str:
    folder = {"decision": "decisions", "question": "decisions", "run": "runs"}.get(step.type, "nodes")
    return f"/{folder}/{step.id}"


def _picture(steps: Sequence[Step]) -> Markup:
    # The picture escapes its own text.
    return Markup(lineage_svg(steps, _address))
