"""Finding attributes by words of their names, descriptions and permissible values."""

import re

from rapidfuzz import fuzz, process

from harmolog.primitives.standards.standard import Attribute, Standard

_WORD = re.compile(r"[^\W_]+")
_MAX_WORDS = 12
_NEAR_NAME = 75


def search_attributes(standard: Standard, query: str, limit: int = 20) -> list[Attribute]:
    """Attributes in which each word of the query starts a word, best first; or else those with a name like it.

    An empty query lists the first attributes.
    """
    limit = max(limit, 0)
    if not query.strip():
        return list(standard.attributes[:limit])
    words = _words(query)[:_MAX_WORDS]
    patterns = [re.compile(rf"{word}(?<![^\W_]{word})") for word in map(re.escape, words)]
    found = [(score, a) for a in standard.attributes if (score := _score(a, words, patterns))]
    found.sort(key=lambda pair: (-pair[0], pair[1].system or pair[1].deprecated, len(pair[1].bare_name)))
    return [attribute for _, attribute in found[:limit]] or _near_names(standard, " ".join(words), limit)


def search_values(attribute: Attribute, query: str) -> list[str]:
    """The permissible values that hold each word of the query, or whose label does, shortest first."""
    wanted = query.casefold().split()
    texts = {value: f"{value} {attribute.labels.get(value, '')}".casefold() for value in attribute.values}
    found = [value for value, text in texts.items() if all(word in text for word in wanted)]
    return sorted(found, key=len) if wanted else found


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _score(attribute: Attribute, words: list[str], patterns: list[re.Pattern[str]]) -> float:
    """A name counts most, then a whole value, then the description, then words within values."""
    values = "\n".join(("", *attribute.values, *attribute.labels.values(), "")).casefold()
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", attribute.name)
    places = (
        (4, f"{attribute.name} {spaced}".casefold()),
        (2, f"{attribute.node or ''} {attribute.description}".casefold()),
        (1, values),
    )
    weights = [next((weight for weight, text in places if pattern.search(text)), 0) for pattern in patterns]
    if not weights or not all(weights):
        return 0
    name = _words(attribute.bare_name)
    whole_name = 4 * (words in (name, _words(attribute.name)))
    return (
        sum(weights) / len(weights)
        + whole_name
        + (set(words) <= set(name))
        + 1.5 * (f"\n{' '.join(words)}\n" in values)
    )


def _near_names(standard: Standard, query: str, limit: int) -> list[Attribute]:
    names = [" ".join(_words(attribute.bare_name)) for attribute in standard.attributes]
    near = process.extract(query, names, scorer=fuzz.QRatio, score_cutoff=_NEAR_NAME, limit=min(limit, len(names)))
    return [standard.attributes[index] for _, _, index in near]
