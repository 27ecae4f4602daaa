"""What a model is asked in a review. It is never told what the rules chose, or which items are checks."""

import random
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from harmolog.primitives.standards.standard import Attribute
from harmolog.server.agent.outlines import outline_column, outline_decision
from harmolog.server.llm.reply import Message
from harmolog.server.llm.sizes import compact_json, shortened
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.kinds.column import ColumnDecision
from harmolog.server.runs.state import RunState

_WHOLE_LIST = 40
_VALUES_SHOWN, _MEANINGS_SHOWN = 10, 5
_FITTING_CHECKS = 3


@dataclass(frozen=True)
class Item:
    subject: dict[str, Any]
    options: tuple[str, ...]
    decision: RunDecision | None = None
    """None for a check."""
    right: str | None = None
    """A check's known answer."""


def item_of(state: RunState, decision: RunDecision) -> Item:
    column = outline_column(state, decision.dataset, decision.column, _VALUES_SHOWN)
    outline = outline_decision(state, decision, candidates=10)
    candidates = [offer.target for offer in outline.candidates]
    if isinstance(decision, ColumnDecision):
        attributes = [state.standard.by_name[name] for name in candidates if name in state.standard.by_name]
        subject = column.model_dump(include={"column", "description", "kind", "values", "about"}, exclude_defaults=True)
        meanings = {a.name: meaning for a in attributes[:_MEANINGS_SHOWN] if (meaning := _meaning(a))}
        return Item(subject | {"meanings": dict(sorted(meanings.items()))}, tuple(candidates), decision)
    attribute = state.standard.attribute(decision.attribute or "")
    current = [value for value in attribute.values if value not in attribute.deprecated_values]
    options = current if len(current) <= _WHOLE_LIST else candidates
    subject = column.model_dump(include={"column", "description"}, exclude_defaults=True)
    labels = {code: attribute.labels[code] for code in options if code in attribute.labels}
    subject |= {"attribute": attribute.name, "value": outline.value} | ({"meanings": labels} if labels else {})
    return Item(subject, tuple(options), decision)


def _meaning(attribute: Attribute) -> str:
    values = ", ".join(attribute.values[:4])[:80]
    return "; ".join(filter(None, (attribute.description[:120], attribute.unit, values and f"such as {values}")))


@cache
def checks(kind: str) -> list[Item]:
    entries = tomllib.loads(files(__package__).joinpath("checks.toml").read_text())[kind]
    return [
        Item(
            {k: v for k, v in e.items() if k not in ("options", "right")}, tuple(e["options"]), right=e["right"] or None
        )
        for e in entries
    ]


def with_checks(items: Sequence[Item], kind: str, chance: random.Random) -> list[Item]:
    fitting, unfitting = ([check for check in checks(kind) if bool(check.right) is fits] for fits in (True, False))
    mixed = [*items, *chance.sample(fitting, _FITTING_CHECKS), chance.choice(unfitting)]
    return chance.sample(mixed, len(mixed))


def prompt_for(items: Sequence[Item], *, backwards: bool) -> list[Message]:
    """A second look has the options backwards, so that a model that goes by position contradicts itself."""
    listed = [
        {"item": number, **item.subject, "options": sorted(item.options, key=str.casefold, reverse=backwards)}
        for number, item in enumerate(items, 1)
    ]
    return [
        {"role": "system", "content": files(__package__).joinpath("instructions.txt").read_text()},
        {"role": "user", "content": compact_json([shortened(item, _WHOLE_LIST) for item in listed])},
    ]
