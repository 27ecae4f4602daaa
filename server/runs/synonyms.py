"""What the server's vocabularies know of a standard's attributes and values."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from harmolog.primitives.matching.values.glossary import Term, code_spellings, is_coded
from harmolog.primitives.standards.standard import Attribute
from harmolog.server.runs.state import RunState
from harmolog.server.sources.vocabularies import Named, terms_named


class Sources(NamedTuple):
    """The vocabularies that had something to say, for the record of the call."""

    used: list[str]
    parameters: dict[str, list[str]]


def value_terms(state: RunState, attribute: Attribute, cells: Iterable[str]) -> tuple[list[Term], Sources]:
    """The terms of the permissible values, and those whose codes the column holds."""
    if attribute.type != "category":
        return [], _sources([])
    wordings = [*attribute.values, *attribute.labels.values()]
    listed = terms_named(state.connection, [*wordings, *(text.removesuffix(", NOS") for text in wordings)])
    codes = (code for text in cells if is_coded(text) for code in (text, *code_spellings(text)))
    found = [*listed, *(named for named in terms_named(state.connection, codes) if named.by_code)]
    return list(dict.fromkeys(map(_term, found))), _sources(found)


def attribute_synonyms(state: RunState) -> tuple[dict[str, list[str]], Sources]:
    """For each attribute that is a term's name or code, the term's other names."""
    texts = [(text, a.name) for a in state.standard.attributes for text in dict.fromkeys((a.name, a.bare_name))]
    named = terms_named(state.connection, (text for text, _ in texts))
    by_text = defaultdict(list)
    for each in named:
        by_text[each.text].append(each)
    synonyms, found = defaultdict[str, list[str]](list), list[Named]()
    for text, attribute in texts:
        # A synonym that several terms share does not say which of them the attribute is.
        own = [each for each in by_text[text] if each.term.name.casefold() == text.casefold().replace("_", " ")]
        for each in own or by_text[text] * (len(by_text[text]) == 1):
            synonyms[attribute] += [name for name in (each.term.name, *each.term.synonyms) if name != text]
            found.append(each)
    return dict(synonyms), _sources(found)


def _term(named: Named) -> Term:
    term = named.term
    codes = (term.code, f"{term.vocabulary}:{term.code}") if term.code else ()
    return Term(named.vocabulary.name, codes, term.name, tuple(term.synonyms))


def _sources(found: Iterable[Named]) -> Sources:
    titles = {named.vocabulary.id: named.vocabulary.title for named in found}
    return Sources(list(titles), {"vocabularies": list(titles.values())} if titles else {})
