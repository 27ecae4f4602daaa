"""Countries by their names and ISO 3166 codes."""

from collections import defaultdict
from functools import cache

from harmolog.primitives.matching.values.vocabulary import data_file
from harmolog.primitives.matching.values.words import fold, terms


def country_named(text: str) -> str | None:
    """The three-letter code of the country that has this name."""
    return _names().get(terms(text))


def country_coded(text: str) -> str | None:
    """The three-letter code of the country that has this code of two or three letters."""
    return _codes().get(text.strip().upper())


def regions_named(text: str) -> frozenset[str]:
    """The three-letter codes of the countries that have a state or province of this name."""
    return frozenset(_regions().get(fold(text), ()))


@cache
def _regions() -> dict[str, list[str]]:
    import pycountry

    regions = defaultdict(list)
    for region in pycountry.subdivisions:
        regions[fold(region.name)].append(_codes()[region.country_code])
    return dict(regions)


@cache
def _names() -> dict[tuple[str, ...], str]:
    import pycountry

    fields = ("name", "official_name", "common_name")
    listed = {getattr(c, field, c.name): c.alpha_3 for c in pycountry.countries for field in fields}
    common = {name: code for code, names in data_file("countries").items() for name in names}
    return {terms(name): code for name, code in (listed | common).items()}


@cache
def _codes() -> dict[str, str]:
    import pycountry

    return {code: c.alpha_3 for c in pycountry.countries for code in (c.alpha_2, c.alpha_3)}
