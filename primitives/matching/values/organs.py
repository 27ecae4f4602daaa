"""Values that name a part, such as `Body` or `Fundus`, and leave the organ to their column."""

from harmolog.primitives.matching.values.lexicon import lexicon_of
from harmolog.primitives.matching.values.similarity import content, word_index
from harmolog.primitives.matching.values.vocabulary import word_set
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import ColumnProfile


def rival_organs(text: str, target: str, column: ColumnProfile, attribute: Attribute) -> list[str]:
    """The other organs that have such a part, unless the rest of the column favours the target's."""
    lexicon = lexicon_of(attribute)
    wording, organs = set(content(lexicon.wording(target))), word_set("organs")
    own = set(content(text))
    supplied = wording & organs
    if not supplied or own & organs or not own < wording:
        return []
    index = word_index(lexicon)
    rivals = (index.completing(text) & organs) - supplied
    header = content(f"{column.name} {column.description}".replace("_", " "))
    others = [{*content(each), *index.completing(each)} for each in column.counts if set(content(each)) != own]

    def support(organ: str) -> tuple[bool, int]:
        return organ in header, sum(organ in words for words in others)

    best = max(map(support, supplied))
    return sorted((organ for organ in rivals if support(organ) >= best), key=lambda o: (support(o), o), reverse=True)
