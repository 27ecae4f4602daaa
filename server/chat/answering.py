"""The only place where words become a person's answer. A clause must be one as a whole, and no model has a say."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from harmolog.lineage.decisions.decision import Decision
from harmolog.primitives.standards.standard import Standard
from harmolog.server.answers.targets import meant, permissible_value, same_text
from harmolog.server.chat.intents import Agree, Answering, Assign, Pick
from harmolog.server.chat.messages import Asked
from harmolog.server.chat.words import QUOTES, is_just, mentioned, ordinal, phrase

_NUMBERED = (
    r"(?:the )?(?:option |number |candidate |no\.? ?|#)?(\w+)(?: (?:one|option|candidate|match|alternative|choice))?"
)


@dataclass(frozen=True)
class Context:
    """What a person's words can refer to."""

    columns: Sequence[str] = ()
    decisions: Sequence[Decision] = ()
    standard: Standard | None = None
    asked: Sequence[Asked] = ()
    """What the last reply showed."""
    values: Sequence[str] = ()

    def names_something(self, text: str) -> bool:
        targets = [decision.target or "" for decision in self.decisions]
        return bool(mentioned(text, [*self.columns, *self.values, *targets]))


def answers_in(clause: str, context: Context) -> list[Answering]:
    if is_just("agree", clause):
        return [Agree()]
    clause = re.sub(r"^(?:yes|no|yeah|nope|actually|i think)[,:]? ", "", clause, flags=re.I)
    verb = re.match(rf"(?:{phrase('assign')}|{phrase('pick')}) ", clause, re.I)
    parts = re.split(r",? and |, ", clause)
    if verb and len(parts) > 1:
        each = [_answer(part if n == 0 else verb.group() + part, context) for n, part in enumerate(parts)]
        if all(each):
            return [answer for answer in each if answer]
    return [answer] if (answer := _answer(clause, context)) else []


def _answer(clause: str, context: Context) -> Answering | None:
    return _left_out(clause, context) or _assigned(clause, context) or _picked(clause, context)


def _left_out(clause: str, context: Context) -> Assign | None:
    said = re.fullmatch(rf"{phrase('leave_out')} (.+)|leave (.+) out", clause, re.I)
    decision = said and _subject(said[1] or said[2], context)
    return Assign(decision.id, "") if decision else None


def _assigned(clause: str, context: Context) -> Answering | None:
    """A name can hold `to` or `is` itself, so every place of the joining word is tried."""
    forms = (
        (rf"{phrase('assign')} ", r" (?:to|as|into|onto|with|->|→) ", False),
        (rf"{phrase('pick')} ", r" for ", True),
        (rf"for (?=.*,? {phrase('pick')} )", rf",? {phrase('pick')} ", False),
        ("", rf" {phrase('becomes')} ", False),
        ("", r" is (?:right|correct|fine|good|the right (?:one|match)) for ", True),
    )
    for opening, joint, backwards in forms:
        rest = re.match(rf"{opening}(.+)", clause, re.I)
        for cut in re.finditer(joint, rest[1], re.I) if rest else ():
            sides = cut.string[: cut.start()], cut.string[cut.end() :]
            subject, target = reversed(sides) if backwards else sides
            if answer := _assignment(subject, target, context, unit=" in " in cut.group(), commanded=bool(opening)):
                return answer
    return None


def _assignment(subject: str, typed: str, context: Context, *, unit: bool, commanded: bool) -> Answering | None:
    """A command with an unknown target goes on, to be refused with near matches. A mere statement is no answer."""
    of_unit = re.fullmatch(r"(?:the )?units? (?:of|for) (.+)", subject, re.I)
    decision = _subject(of_unit[1] if of_unit else subject, context, "unit" if unit or of_unit else None)
    target = _unquoted(re.sub(r"^(?:the )?(?:gdc )?(?:attribute|column|value) ", "", typed, flags=re.I))
    if decision is None or re.search(r"\b(?:gdc|standard|schema|method)\b", target, re.I):
        return None
    if _fits(decision, target, context):
        return Assign(decision.id, target)
    if [asked.id for asked in context.asked] == [decision.id] and (pick := _numbered(target)):
        return pick
    return Assign(decision.id, target) if commanded and target else None


def _fits(decision: Decision, target: str, context: Context) -> bool:
    if context.standard is None or decision.kind not in ("column", "value"):
        return decision.kind == "unit" or bool(meant(target, [c.target for c in decision.candidates]))
    if decision.kind == "column":
        return bool(meant(target, context.standard.by_name))
    return permissible_value(target, context.standard.attribute(decision.attribute or "")) is not None


def _picked(clause: str, context: Context) -> Answering | None:
    said = re.fullmatch(
        rf"(?:{phrase('pick')} )?(.+?)(?: is (?:right|correct|fine|good|better|best|the one))?", clause, re.I
    )
    typed = _unquoted(said[1]) if said else ""
    offers = [(asked, c.target) for asked in context.asked for c in asked.candidates if same_text(c.target, typed)]
    offers = [(asked, target) for asked, target in offers if asked.proposal == target] or offers
    # Among candidates that are themselves numbers, a bare number could mean either.
    if len(offers) == 1 and not typed.isdigit():
        return Assign(offers[0][0].id, offers[0][1])
    return _numbered(typed) if context.asked and not offers else None


def _numbered(text: str) -> Pick | None:
    said = re.fullmatch(_NUMBERED, text, re.I)
    number = ordinal(said[1]) if said else None
    return None if number is None else Pick(number)


def _subject(text: str, context: Context, kind: str | None = None) -> Decision | None:
    """The one decision that the words name: `COLUMN`, `VALUE`, `VALUE in COLUMN`, or `it`."""
    text = _unquoted(re.sub(r"^(?:the )?(?:column |value )?|(?: column)$", "", text, flags=re.I))
    if text.lower() in ("it", "that", "this", "this one") and len(context.asked) == 1:
        return next((decision for decision in context.decisions if decision.id == context.asked[0].id), None)
    columns = [d for d in context.decisions if d.kind == (kind or "column") and same_text(d.column or "", text)]
    values = [d for d in context.decisions if d.kind == "value" and kind is None and _names_value(text, d)]
    found = columns or [d for d in values if d.value == text] or values
    shown = [decision for decision in found if decision.id in {asked.id for asked in context.asked}]
    return found[0] if len(found) == 1 else shown[0] if len(shown) == 1 else None


def _names_value(text: str, decision: Decision) -> bool:
    placed = re.fullmatch(r"(.+) (?:in|of|under) (?:the )?(?:column )?(.+)", text, re.I)
    in_column = placed and same_text(decision.column or "", _unquoted(placed[2]))
    return same_text(decision.value or "", _unquoted(placed[1]) if placed and in_column else text)


def _unquoted(text: str) -> str:
    text = text.strip()
    return (
        text[1:-1] if len(text) > 1 and text[0] in QUOTES and text[-1] in QUOTES and text[0] not in text[1:-1] else text
    )
