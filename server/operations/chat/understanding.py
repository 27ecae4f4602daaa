"""From a person's words to what they ask for, by rules."""

import re
from collections.abc import Sequence

from harmolog.primitives.matching.methods import METHOD_NAMES
from harmolog.server.operations.chat import intents
from harmolog.server.operations.chat.answering import Context, answers_in
from harmolog.server.operations.chat.intents import Agree, Answering, Intent, Unclear
from harmolog.server.operations.chat.words import (
    QUOTES,
    clauses,
    file_names,
    has,
    is_just,
    marked,
    mentioned,
    phrase,
    value_asked_about,
    without_file_names,
)

_METHOD = re.compile(
    r"\b(?!(?:the|a|any|default|best|your|which|what|matching|with|using|use)\b)"
    r"([\w-]+)\W? (?:method|matcher|algorithm)\b"
    r"|\bmethod(?: is| of| called| named|[=:])? ?\W?(?!(?:and|to|for|on)\b)(\w[\w-]*)|\b(?:using|via) \W?([\w-]+)\W?$"
    rf"|\bgdc\b.* with \W?(\w+_\w+|{'|'.join(METHOD_NAMES)})\b",
    re.I,
)
_STANDARD = re.compile(r"\b(?:to|against|onto|into|with) (?:the |our |my )?\W?(\w[\w@.-]*\w)", re.I)
_NO_NAME = ("standard", "schema", "target", "dictionary", "attributes", "it", "them", "their", "default")


def understand(text: str, context: Context) -> list[Intent]:
    """An answer counts only where all of the message is understood: "yes, but only if ..." is no yes."""
    if is_just("nod", text.strip(" .!")):
        return [Agree()]
    found: list[Intent] = []
    for clause in clauses(text):
        found += _intents(clause, context, found)
        if any(isinstance(intent, intents.Load) for intent in found):
            # What follows is about the new table, and answers nothing in the run before it.
            context = Context(context.columns)
    found = _with_one_keep(found)
    found = [i for i in found if not (isinstance(i, Unclear) and _is_remark(i, found))] or found
    if any(isinstance(intent, Unclear) for intent in found) and any(isinstance(i, Answering) for i in found):
        return [Unclear(text)]
    return _without_surplus(found) or [intents.Help()]


def _with_one_keep(found: Sequence[Intent]) -> list[Intent]:
    """ "Keep Age, and drop BMI" is one choice of columns."""
    merged: list[Intent] = []
    for intent in found:
        last = merged[-1] if merged else None
        if isinstance(intent, intents.Keep) and isinstance(last, intents.Keep) and intent.required and last.required:
            merged[-1] = intents.Keep(f"{last.words}; {intent.words}")
        else:
            merged.append(intent)
    return merged


def _is_remark(unclear: Unclear, found: Sequence[Intent]) -> bool:
    """Beside a yes it is a reservation."""
    return is_just("remark", unclear.words) and Agree() not in found


def _without_surplus(found: Sequence[Intent]) -> list[Intent]:
    """In "yes, use X for Y" and "no, use X", only the choice is the answer."""
    chooses = any(isinstance(intent, intents.Pick | intents.Assign) for intent in found)
    declines = intents.Decline() in found
    kept = [i for i in found if not (isinstance(i, Agree) and (chooses or declines))]
    if any(isinstance(intent, intents.Save) and intent.name for intent in found):
        kept = [intent for intent in kept if intent != intents.Save(None)]
    return list(dict.fromkeys(i for i in kept if not (isinstance(i, intents.Decline) and len(found) > 1)))


def _intents(clause: str, context: Context, earlier: Sequence[Intent]) -> Sequence[Intent]:
    if is_just("help", clause) or is_just("help", clause.rstrip("?")):
        return [intents.Help()]
    if is_just("decline", clause):
        return [intents.Decline()]
    if is_just("undo", clause):
        return [intents.Undo()]
    if has("why", clause):
        named = context.names_something(clause) or (context.decisions and value_asked_about(clause))
        return [intents.Why(clause)] if named else [Unclear(clause)]
    if not clause.endswith("?") and (answers := answers_in(clause, context)):
        return answers
    # "Fix them if needed" is a request all the same.
    if has("review", clause) and not has("values", clause):
        return [intents.Review()]
    if _drops_columns(clause, context, earlier):
        return [intents.Keep(clause)]
    if has("negation", clause) or is_just("remark", clause):
        return [Unclear(clause)]
    return _requests(clause, context, earlier) or [Unclear(clause)]


def _drops_columns(clause: str, context: Context, earlier: Sequence[Intent]) -> bool:
    at_hand = context.columns or any(isinstance(intent, intents.Load) for intent in earlier)
    drops = re.match(rf"(?:(?:but|i|we) )*(?:{phrase('unwanted')} |leave .+ out$)", clause, re.I)
    hedged = re.search(r"\?$|\b(?:if|unless|rows?|patients?)\b", clause, re.I)
    return bool(at_hand and drops and not (context.decisions or hedged or file_names(clause)))


def _requests(clause: str, context: Context, earlier: Sequence[Intent]) -> Sequence[Intent]:
    files, words = file_names(clause), without_file_names(clause)
    if has("save", words):
        if has("save_otherwise", words):
            return []
        return [intents.Save(files[-1] if files else _name_after_as(clause))]
    if has("alternatives", words) and not re.search(rf"\w {phrase('is_right')}", words, re.I):
        remarks = [intent.words for intent in earlier if isinstance(intent, Unclear)]
        return [intents.Alternatives(" ".join([clause, *remarks]))]
    if has("verdict", words) or (has("about_the_record", words) and not has("questions", words)):
        return []
    if has("values", words) and not files:
        return [intents.ShowValues(clause), *([intents.Review()] if has("review", words) else [])]
    if has("match", words) or _METHOD.search(words):
        return _match(clause, context, earlier)
    if files and (has("load", words) or not words.strip(" ,&")):
        listed = re.search(rf"\b(?:columns?|only|keeping|{phrase('unwanted')}|{phrase('except')})\b.*", words, re.I)
        return [intents.Load(tuple(files)), *_maybe_keep(words, required=bool(listed))]
    if stored := re.fullmatch(
        r"(?:load|open|use) (?:the )?(?:stored )?data ?set (\S+)|(?:load|open) (\S+)", clause, re.I
    ):
        return [intents.Load(((stored[1] or stored[2]).strip(QUOTES),))]
    if has("questions", words):
        return [intents.ShowQuestions()]
    return _keep(clause, context, earlier)


def _keep(clause: str, context: Context, earlier: Sequence[Intent]) -> Sequence[Intent]:
    words = without_file_names(clause)
    if has("as_it_is", marked(words, context.columns)[0]) or (context.decisions and not has("keep_anew", clause)):
        return []
    loads = any(isinstance(intent, intents.Load) for intent in earlier)
    columns = mentioned(clause, context.columns)
    asks = not clause.endswith("?") and has("keep", words) and (loads or columns or re.search(r"column", words, re.I))
    return [intents.Keep(clause)] if asks or (len(columns) > 1 and _is_a_list(clause, columns)) else []


def _maybe_keep(words: str, *, required: bool = False) -> list[Intent]:
    more = re.sub(rf"\b(?:{phrase('list_words')}|{phrase('match')}|{phrase('load')}|and)\b|\W", "", words, flags=re.I)
    return [intents.Keep(words, required)] if more or required else []


def _is_a_list(clause: str, columns: Sequence[str]) -> bool:
    for column in sorted(columns, key=len, reverse=True):
        clause = re.sub(re.escape(column), "", clause, flags=re.I)
    return not re.sub(r"\band\b|\W", "", clause)


def _name_after_as(clause: str) -> str | None:
    named = re.search(r"\b(?:as|to|into|in) (\S*[./_]\S+)$", clause)
    return named[1].strip(QUOTES) if named else None


def _match(clause: str, context: Context, earlier: Sequence[Intent]) -> Sequence[Intent]:
    named = _METHOD.search(without_file_names(clause))
    method = next(filter(None, named.groups())) if named else None
    sources, _, rest = re.split(r"( (?:to|against|onto|into) |$)", clause, maxsplit=1, flags=re.I)
    standard = _standard(clause, rest, method)
    names_attribute = context.standard is not None and standard in context.standard.by_name
    if names_attribute or (context.decisions and mentioned(sources, context.columns) and not (standard or method)):
        return []
    loads = [intents.Load(tuple(files))] if (files := file_names(sources)) else []
    chosen = context.decisions or any(isinstance(intent, intents.Keep) and intent.required for intent in earlier)
    keeps = [] if chosen else _maybe_keep(without_file_names(sources))
    return [*loads, *keeps, intents.Match(standard, None if (method or "").lower() == "gdc" else method)]


def _standard(clause: str, after_to: str, method: str | None) -> str | None:
    if files := file_names(after_to):
        return files[0]
    if built_in := re.search(r"\bgdc\b(@[\w.-]*\w)?|genomic data commons", clause, re.I):
        return "gdc" + (built_in[1] or "")
    named = _STANDARD.search(f"to {after_to}")
    return named[1] if named and named[1].lower() not in (*_NO_NAME, (method or "").lower()) else None
