"""A vocabulary as any reader gives it: batches of terms, of their names and of the relations between them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal, NamedTuple

import pyarrow as pa

from harmolog.primitives.standards.vocabularies.words import folded, stems

Progress = Callable[[str], None]
Batch = tuple[Literal["terms", "names", "relations"], pa.Table]
_BATCH_TERMS = 20_000


@dataclass(frozen=True)
class VocabularySource:
    format: Literal["athena", "obo", "table"]
    name: str
    version: str
    """Empty where it states none."""
    sha256: str
    batches: Callable[[], Iterator[Batch]]
    """A fault further down a file raises InputError when it is reached."""
    parts: dict[str, str] = field(default_factory=dict)
    """The version of each vocabulary that it bundles."""


class Entry(NamedTuple):
    vocabulary: str
    code: str
    name: str
    synonyms: Sequence[str]
    domain: str = ""
    retired: bool = False


def terms(id: Any, vocabulary: Any, code: Any, name: Any, domain: Any, standard: Any, retired: Any) -> Iterator[Batch]:
    columns = {"id": id, "vocabulary": vocabulary, "code": code, "name": name, "domain": domain}
    yield "terms", pa.table(columns | {"standard": standard, "retired": retired})
    yield names(id, name, synonym=False)


def names(term: Any, name: Any, *, synonym: bool) -> Batch:
    key, flags = folded(name), pa.repeat(synonym, len(name))
    return "names", pa.table({"term": term, "name": name, "key": key, "words": stems(key), "synonym": flags})


def numbered(entries: Iterable[Entry]) -> Iterator[Batch]:
    """The batches of terms that have no numbers of their own."""
    stream = enumerate(entries, start=1)
    while batch := dict(islice(stream, _BATCH_TERMS)):
        vocabulary, code, name, _, domain, retired = map(list, zip(*batch.values(), strict=True))
        yield from terms(list(batch), vocabulary, code, pa.array(name), domain, [False] * len(batch), retired)
        others = [(id, synonym) for id, entry in batch.items() for synonym in entry.synonyms]
        yield names([id for id, _ in others], pa.array([text for _, text in others], pa.string()), synonym=True)
