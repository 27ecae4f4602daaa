"""Why an answer to the same question may not hold here: the column or the standard has changed under it."""

from itertools import islice

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.memory.precedents import past_decisions
from harmolog.lineage.memory.sameness import is_bare_code
from harmolog.primitives.engine.conversion import check_cell
from harmolog.primitives.matching.columns.accept import stated_fit
from harmolog.primitives.matching.language.meanings import depends_on_column
from harmolog.primitives.matching.numbers.spread import other_scale
from harmolog.primitives.matching.numbers.units import infer_unit
from harmolog.primitives.matching.values.fit import column_fits, value_fit
from harmolog.primitives.matching.values.score import other_organs
from harmolog.primitives.standards.standard import Standard
from harmolog.primitives.tables.profile import ColumnProfile
from harmolog.server.memory.staleness import staleness
from harmolog.server.runs.reuse import is_later_version, recollect
from harmolog.server.runs.state import RunState

_SAMPLED_VALUES = 30
_MOST = 0.5
_IMPOSSIBLE = 0.1
"""The most that `infer_unit` scores a unit which the values rule out."""


def is_permissible(standard: Standard, decision: Decision) -> bool:
    if not decision.target or decision.kind not in ("column", "value"):
        return True
    attribute = standard.by_name.get(decision.attribute or "")
    if attribute is None or decision.kind == "column":
        return attribute is not None
    return check_cell(decision.target, attribute) is None


def objection(state: RunState, question: Decision, precedent: Decision) -> str:
    """Empty where there is none."""
    if question.kind == "unit":
        return _other_unit(state, question, precedent)
    if question.kind == "value" and (
        doubt := _other_organ(state, question, precedent) or _other_code(question, precedent)
    ):
        return doubt
    if question.kind not in ("column", "value") or precedent.run == question.run:
        return ""
    if not precedent.target:
        return _now_worth_keeping(state, question, precedent) if question.kind == "column" else ""
    if problem := _stale(state, precedent):
        return f"The past answer is stale: {problem}"
    return _foreign_code(state, precedent) if question.kind == "value" else _misfit(state, question, precedent)


def _other_organ(state: RunState, question: Decision, precedent: Decision) -> str:
    if not precedent.target or is_later_version(question, precedent):
        return ""
    profile = state.profile(question.dataset or "", question.column or "")
    attribute = state.standard.attribute(question.attribute or "")
    rivals = other_organs(question.value or "", precedent.target, profile, attribute)
    doubt = f"Another organ has such a part ({', '.join(rivals)}), and the column's other values do not rule it out."
    return doubt if rivals else ""


def _other_code(question: Decision, precedent: Decision) -> str:
    """`M` is a woman beside `H`, and a man beside `F`. The rules read a letter by its neighbours, so they can tell."""
    letter, now = (question.value or "").strip(), question.context.rule_target
    if len(letter) == 1 and letter.isalpha() and now and now not in (precedent.context.rule_target, precedent.target):
        return f"Beside this column's other values, the letter looks like {now!r}."
    return ""


def _now_worth_keeping(state: RunState, question: Decision, precedent: Decision) -> str:
    if precedent.context.column_kind == "empty" != question.context.column_kind:
        return "A column of this name was left out when it was empty, and this one has values."
    # A library's copy has no candidates, and so nothing to compare with.
    if not (question.candidates and precedent.candidates) or question.status == "unmatched":
        return ""
    best = question.candidates[0]
    then = next((each for each in precedent.candidates if each.target == best.target), None)
    if then and (stated_fit(then.reason) >= _MOST or then.score >= best.score):
        return ""
    profile = state.profile(question.dataset or "", question.column or "")
    (fit,) = value_fit(profile, [state.standard.attribute(best.target)])
    if not fit.total or fit.sure < _MOST * fit.total:
        return ""
    return f"A column of this name was left out when its values did not fit {best.target}, and these do."


def _other_unit(state: RunState, question: Decision, precedent: Decision) -> str:
    now, then = question.context.rule_target, precedent.context.rule_target
    if now and now not in (then, precedent.target):
        return f"The values now look like {now}."
    if precedent.context.dataset_id == question.context.dataset_id:
        return ""
    # Inferred again, because memory has lifted the candidates of a stored question.
    profile = state.profile(question.dataset or "", question.column or "")
    table = state.prepared().tables[question.dataset or ""]
    match = infer_unit(profile, profile.counts, state.standard.attribute(question.attribute or ""), table)
    best = {candidate.target: candidate.score for candidate in match.candidates} if match else {}
    before = {candidate.target: candidate.score for candidate in precedent.candidates}
    unit = precedent.target or ""
    ruled_out = best.get(unit, 1) <= _IMPOSSIBLE < before.get(unit, 0)
    if ruled_out and match and not any(best.values()):
        return f"Now {match.reason}."
    return f"The values can no longer be in {unit}." if ruled_out else ""


def _stale(state: RunState, precedent: Decision) -> str | None:
    """A deprecated term holds where a person chose it under this very version."""
    problem = staleness(state.standard, precedent)
    if not is_permissible(state.standard, precedent):
        return problem or f"The standard no longer calls it {precedent.target!r}."
    return problem if precedent.context.standard_version != state.target.version else None


def _foreign_code(state: RunState, precedent: Decision) -> str:
    attribute, standard = state.standard.attribute(precedent.attribute or ""), precedent.context.standard
    coded = attribute.values and (attribute.labels or is_bare_code(precedent.target or ""))
    if coded and standard not in (None, state.target.name):
        return f"The past answer is a code of standard {standard}, and may mean something else here."
    return ""


def _misfit(state: RunState, question: Decision, precedent: Decision) -> str:
    profile, attribute = state.profile(question.dataset or "", question.column or ""), precedent.target or ""
    unchanged = is_later_version(question, precedent) and precedent.context.column_kind == profile.kind
    if not unchanged and (scale := other_scale(profile, state.standard.attribute(attribute))):
        return f"A column of this name fed {attribute} before, but here {scale}."
    if unchanged or column_fits(profile, state.standard.attribute(attribute)):
        return ""
    if _fits_as_answered(state, question.model_copy(update={"kind": "value", "attribute": attribute}), profile):
        return ""
    return f"A column of this name fed {attribute} before, but these values do not fit it."


def _fits_as_answered(state: RunState, place: Decision, profile: ColumnProfile) -> bool:
    """A value that a person mapped to the attribute fits it, and one that a person left out of it does not count."""
    asked = [place.model_copy(update={"id": text, "value": text}) for text in islice(profile.counts, _SAMPLED_VALUES)]
    past = past_decisions(state.connection, state.run.project_id, asked)
    found = {q.id: recollect(q, past.get(q.id, []), depends_on_column=depends_on_column(q.id)) for q in asked}
    targets = [each.precedents[0].target for each in found.values() if each.precedents]
    rest = {text: profile.counts[text] for text, each in found.items() if not each.precedents}
    if not any(targets):
        return False
    attribute = state.standard.attribute(place.attribute or "")
    return sum(map(bool, targets)) >= len(rest) or column_fits(profile.model_copy(update={"counts": rest}), attribute)
