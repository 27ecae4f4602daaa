"""Finding attributes as a person asks for them: by what the field calls them, too."""

from harmolog.primitives.matching.language.headers import wording
from harmolog.primitives.matching.language.names import names_of
from harmolog.primitives.standards.search import search_attributes
from harmolog.primitives.standards.standard import Attribute, Standard


def find_attributes(standard: Standard, query: str, limit: int = 20) -> list[Attribute]:
    """Those that have the query for one of their names come first, and then those that hold its words."""
    found, gist = search_attributes(standard, query, limit), wording(query).gist
    pairs = zip(standard.attributes, names_of(standard.attributes), strict=True) if gist else ()
    named = [a for a, names in pairs if any(name.exact and name.wording.gist == gist for name in names)]
    named.sort(key=lambda a: (a.system or a.deprecated, found.index(a) if a in found else limit))
    return list({attribute.name: attribute for attribute in [*named, *found]}.values())[:limit]
