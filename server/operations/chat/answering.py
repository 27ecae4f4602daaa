"""The only place where words become a person's answer. A clause must be one as a whole, and no model has a say."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from harmolog.lineage.decisions.decision import Decision
from harmolog.primitives.standards.standard import Standard
from harmolog.server.operations.chat.intents import Agree, Answering, Assign, Pick
from harmolog.server.operations.chat.messages import Asked
from harmolog.server.operations.chat.words import QUOTES, is_just, mentioned, ordinal, phrase
from harmolog.server.runs.spelling import meant, permissible_value, same_text

_NUMBERED = (
    r"(?:the )?(?:option |number |candidate |no\.? ?|#)?(\w+)(?: (?:one|option|candidate|match|alternative|choice))?"
)


_LONGEST_YES = 80
_PRONOUNS = ("it", "that", "this", "this one")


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
    if len(clause) <= _LONGEST_YES and is_just("agree", clause):
        return [Agree()]
    if re.search(r" (?:if|unless|when|provided) ", clause, re.I):
        return []
    if agreed := _agreed_for(clause, context) or _agreed_except(clause, context):
        return agreed
    clause = re.sub(
        r"^(?:(?:yes|no|yeah|nope|actually|agreed|i think|i agree(?=,))[,:]? )+(?:please )?", "", clause, flags=re.I
    )
    clause = re.sub(r",? (?:rather than|instead of) \S+(?= for |$)", "", clause, flags=re.I)
    verb = re.match(rf"(?:{phrase('assign')}|{phrase('pick')}|{phrase('leave_out')}) ", clause, re.I)
    parts = re.split(r",? and |, ", clause)
    if verb and len(parts) > 1:
        each = [_answer(part if n == 0 else verb.group() + part, context) for n, part in enumerate(parts)]
        if all(each):
            return [answer for answer in each if answer]
    return [answer] if (answer := _answer(clause, context)) else []


def _agreed_for(clause: str, context: Context) -> list[Answering]:
    """ "Yes for Age only" takes the proposals for what it names, and no others."""
    said = re.fullmatch(
        r"(?:yes|ok|agreed),? (?:but )?(?:only |just )?(?:for|to|on) (.+?)(?: only| alone)?", clause, re.I
    )
    return list(_proposals_for(said[1], context)) if said else []


def _agreed_except(clause: str, context: Context) -> list[Answering]:
    """ "Yes, except for Age" takes the other proposals, and leaves that question open."""
    said = re.fullmatch(rf"(.+?),? {phrase('but_not')} (?:for |to |on )?(.+)", clause, re.I)
    agrees = said and len(said[1]) <= _LONGEST_YES and (is_just("agree", said[1]) or is_just("nod", said[1]))
    excepted = _proposals_for(said[2], context) if said and agrees else []
    return [proposal for proposal in _proposals(context) if excepted and proposal not in excepted]


def _proposals(context: Context) -> list[Assign]:
    return [Assign(asked.id, asked.proposal) for asked in context.asked if asked.proposal]


def _proposals_for(names: str, context: Context) -> list[Assign]:
    """None at all unless each name in the list has one."""
    named = [{decision.id for decision in _subject(part, context)} for part in re.split(r",? and |, ", names)]
    shown = [[proposal for proposal in _proposals(context) if proposal.decision in ids] for ids in named]
    return [proposal for proposals in shown for proposal in proposals] if all(shown) else []


def _answer(clause: str, context: Context) -> Answering | None:
    readings = (_left_out, _left_as_it_is, _assigned, _picked)
    return next(filter(None, (reading(clause, context) for reading in readings)), None)


def _left_as_it_is(clause: str, context: Context) -> Assign | None:
    said = re.fullmatch(rf"(?:keep|leave) (.+) {phrase('as_it_is')}", clause, re.I)
    found = _subject(said[1], context) if said else []
    targets = {decision.target for decision in found}
    return _assign(found, target) if len(targets) == 1 and (target := targets.pop()) else None


def _left_out(clause: str, context: Context) -> Assign | None:
    said = re.fullmatch(rf"{phrase('leave_out')} (.+)|leave (.+) out", clause, re.I)
    found = said and _subject(said[1] or said[2], context)
    return _assign(found, "") if found else None


def _assigned(clause: str, context: Context) -> Answering | None:
    """A name can hold `to` or `is` itself, so every place of the joining word is tried."""
    forms = (
        (rf"{phrase('assign')} ", r" (?:to|as|into|onto|with|->|→) ", False),
        (rf"{phrase('pick')} ", r" for ", True),
        ("for ", rf" {phrase('pick')} ", False),
        ("", rf" {phrase('becomes')} ", False),
        ("", rf"(?: {phrase('is_right')})? for ", True),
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
    found = _subject(of_unit[1] if of_unit else subject, context, "unit" if unit or of_unit else None)
    target = _unquoted(re.sub(r"^(?:the )?(?:gdc )?(?:attribute|column|value) ", "", typed, flags=re.I))
    if subject.lower() in _PRONOUNS and not found:
        return _offered(target, context)
    if not found or re.search(r"\b(?:gdc|standard|schema|method)\b", target, re.I):
        return None
    if _fits(found[0], target, context):
        return _assign(found, target)
    shown = next((asked for asked in context.asked if asked.id == found[0].id), None)
    if shown and shown.proposal and is_just("the_proposal", target):
        return Assign(shown.id, shown.proposal)
    if shown and len(context.asked) == 1 and (pick := _numbered(target)):
        return pick
    return _assign(found, target) if commanded and target else None


def _fits(decision: Decision, target: str, context: Context) -> bool:
    if context.standard is None or decision.kind not in ("column", "value"):
        return decision.kind == "unit" or bool(meant(target, [c.target for c in decision.candidates]))
    if decision.kind == "column":
        return bool(meant(target, context.standard.by_name))
    return permissible_value(target, context.standard.attribute(decision.attribute or "")) is not None


def _picked(clause: str, context: Context) -> Answering | None:
    if is_just("the_current", clause):
        current = _subject("it", context)
        return _assign(current, current[0].target) if current and current[0].target else None
    said = re.fullmatch(rf"(?:{phrase('pick')} )?(.+?)(?: {phrase('is_right')})?", clause, re.I)
    typed = _unquoted(said[1]) if said else ""
    if typed.isdigit() and any(candidate.target == typed for asked in context.asked for candidate in asked.candidates):
        # Among candidates that are themselves numbers, a bare number could mean either.
        return None
    return _offered(typed, context) or (_numbered(typed) if context.asked else None)


def _offered(typed: str, context: Context) -> Assign | None:
    """A target alone answers the one question that it was offered for."""
    offers = [(asked, c.target) for asked in context.asked for c in asked.candidates if same_text(c.target, typed)]
    offers = [(asked, target) for asked, target in offers if asked.proposal == target] or offers
    return Assign(offers[0][0].id, offers[0][1]) if len(offers) == 1 else None


def _numbered(text: str) -> Pick | None:
    said = re.fullmatch(_NUMBERED, text, re.I)
    number = ordinal(said[1]) if said else None
    return None if number is None else Pick(number)


def _subject(text: str, context: Context, kind: str | None = None) -> list[Decision]:
    """What the words name, once for each dataset: `COLUMN`, `VALUE`, `VALUE in COLUMN`, or `it`."""
    text = _unquoted(re.sub(r"^(?:the )?(?:column |value )?|(?: column)$", "", text, flags=re.I))
    asked = {question.id for question in context.asked}
    if text.lower() in _PRONOUNS and len(asked) == 1:
        return [decision for decision in context.decisions if decision.id in asked]
    columns = [d for d in context.decisions if d.kind == (kind or "column") and same_text(d.column or "", text)]
    values = [d for d in context.decisions if d.kind == "value" and kind is None and _names_value(text, d)]
    found = columns or [d for d in values if d.value == text] or values
    for some in (found, [decision for decision in found if decision.id in asked]):
        if len({decision.column for decision in some}) == 1:
            return some
    return []


def _assign(decisions: Sequence[Decision], target: str) -> Assign:
    return Assign(decisions[0].id, target, tuple(decision.id for decision in decisions[1:]))


def _names_value(text: str, decision: Decision) -> bool:
    placed = re.fullmatch(r"(.+) (?:in|of|under) (?:the )?(?:column )?(.+)", text, re.I)
    in_column = placed and same_text(decision.column or "", _unquoted(placed[2]))
    return same_text(decision.value or "", _unquoted(placed[1]) if placed and in_column else text)


def _unquoted(text: str) -> str:
    text = text.strip()
    return (
        text[1:-1] if len(text) > 1 and text[0] in QUOTES and text[-1] in QUOTES and text[0] not in text[1:-1] else text
    )
