"""What changed from one delivery of a table to the next."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, ConfigDict
from rapidfuzz.fuzz import ratio

from harmolog.primitives.matching.assumptions import OTHER_SCALE
from harmolog.primitives.matching.language.meanings import is_missing_word, senses
from harmolog.primitives.tables.parts import parts_of, row_digests, whole
from harmolog.primitives.tables.spill import in_ranges, occurrences, set_aside
from harmolog.primitives.units.numbers import parse_number

_SOUGHT, _PATIENTS, _ROWS = 100_000, 2000, 20_000
"""A shift is most of the patients', so a sample shows it."""
_MANY = 5
_PROBABLE = 0.7

_Cells = dict[str, str]
"""A column's cell for each patient who has just one."""


class Changes(BaseModel):
    """It holds counts and headers, and no cell."""

    model_config = ConfigDict(frozen=True)

    rows_added: int
    rows_gone: int
    rows_altered: int
    """In a table with no identifiers, an altered row counts as one gone and one added."""
    columns_gone: list[str]
    columns_new: list[str]
    renamed: dict[str, str]
    """For some of the columns that are gone, the new one that they probably are."""


class Shift(BaseModel):
    """A change in most of the patients who are in both deliveries."""

    column: str
    was: str | None = None
    """The value that they had, and `now` the commonest that they have. None for numbers of another size."""
    now: str | None = None
    sentence: str


def compare(old: pa.Table, new: pa.Table, keys: tuple[str, str] | None) -> tuple[Changes, list[Shift]]:
    """`keys` are the two tables' columns of identifiers."""
    before, after = _samples(old, new, keys)
    gone, come = ([name for name in a if name not in b] for a, b in ((before, after), (after, before)))
    by_patient = keys is not None and any(before.values())
    renamed = _renamed(
        *(
            {n: _marks(t.select([n]).slice(0, _ROWS)[n], s[n], by_patient) for n in names}
            for t, s, names in ((old, before, gone), (new, after, come))
        )
    )
    pairs = {name: name for name in before if name in after} | renamed
    same = _common(old.select(list(pairs)), new.select(list(pairs.values()))) if pairs else 0
    paired = max(_common(old.select(keys[:1]), new.select(keys[1:])), same) if keys else same
    changes = Changes(
        rows_added=new.num_rows - paired,
        rows_gone=old.num_rows - paired,
        rows_altered=paired - same,
        columns_gone=gone,
        columns_new=come,
        renamed=renamed,
    )
    moves = {b: [(text, after[b][id]) for id, text in before[a].items() if id in after[b]] for a, b in pairs.items()}
    return changes, [
        shift for name, moved in moves.items() for shift in (*_rescaled(name, moved), *_recoded(name, moved))
    ]


def _common(a: pa.Table, b: pa.Table) -> int:
    """How many rows can be paired with an equal one."""
    paired = 0
    for ours, theirs in in_ranges(*(set_aside(map(row_digests, parts_of(cells))) for cells in (a, b))):
        nth = np.arange(len(ours)) - np.searchsorted(ours, ours)
        paired += int(np.count_nonzero(nth < occurrences(ours, theirs)))
    return paired


def _samples(old: pa.Table, new: pa.Table, keys: tuple[str, str] | None) -> list[dict[str, _Cells]]:
    if keys is None:
        return [{name: {} for name in table.column_names} for table in (old, new)]
    stride = old.num_rows // _SOUGHT + 1
    ids = pc.unique(whole(part.take(np.arange(0, part.num_rows, stride)) for part in parts_of(old, keys[:1]))[0])
    seen = whole(_rows_with(new.select(keys[1:]), keys[1], ids, new.num_rows))[0]
    known = ids.filter(pc.is_in(ids, pc.unique(seen)))[:_PATIENTS]
    samples = []
    for table, key in zip((old, new), keys, strict=True):
        rows = whole(_rows_with(table, key, known, _ROWS)).slice(0, _ROWS).to_pydict()
        samples.append({name: _of_each(rows[key], texts) for name, texts in rows.items()})
    return samples


def _rows_with(table: pa.Table, key: str, ids: pa.Array, enough: int) -> Iterator[pa.Table]:
    for part in parts_of(table):
        yield (found := part.filter(pc.is_in(part[key].cast(pa.string()), ids)))
        if (enough := enough - found.num_rows) <= 0:
            return


def _of_each(ids: list[str], texts: list[str]) -> _Cells:
    held = defaultdict(set)
    for id, text in zip(ids, texts, strict=True):
        held[id].add(text)
    return {id: text for id, texts in held.items() if id and len(texts) == 1 for text in texts if text}


def _marks(column: pa.ChunkedArray, cells: _Cells, by_patient: bool) -> set[object]:
    """What a column is known by under another name: who has which value, or else just the values."""
    return set(cells.items()) if by_patient and cells else set(pc.unique(column).to_pylist()) - {""}


def _renamed(gone: dict[str, set[object]], come: dict[str, set[object]]) -> dict[str, str]:
    likeness = {
        (a, b): (len(gone[a] & come[b]) / (len(gone[a] | come[b]) or 1), ratio(a.casefold(), b.casefold()) / 100)
        for a in gone
        for b in come
    }
    renamed: dict[str, str] = {}
    for (a, b), scores in sorted(likeness.items(), key=lambda each: -sum(each[1])):
        if max(scores) >= _PROBABLE and a not in renamed and b not in renamed.values():
            renamed[a] = b
    return renamed


def _rescaled(column: str, moves: list[tuple[str, str]]) -> Iterator[Shift]:
    numbers = ((parse_number(was), parse_number(now)) for was, now in moves)
    factors = [abs(float(now / was)) for was, now in numbers if was and now]
    if len(factors) > 2 and not 1 / OTHER_SCALE < (factor := median(factors)) < OTHER_SCALE:
        sentence = f"The known patients' numbers in {column!r} are about {factor:.2g} times what they were."
        yield Shift(column=column, sentence=sentence)


def _recoded(column: str, moves: list[tuple[str, str]]) -> Iterator[Shift]:
    """A few corrections are no shift, nor is a missing value that has become known. Two that trade places are.

    So is a single patient who was dead, and is now alive.
    """
    became: dict[str, Counter[str]] = defaultdict(Counter)
    for was, text in moves:
        became[was][text] += 1
    left = {was: now for was, now in became.items() if now[was] < now.total() / 2}
    goal = {was: next(text for text, _ in now.most_common() if text != was) for was, now in left.items()}
    for was, texts in became.items():
        now = goal.get(was)
        many = not is_missing_word(was) and texts.total() - texts[was] >= (2 if now in goal else _MANY)
        if now is None or not (many or goal.get(now) == was):
            now = next((text for text in texts if text != was and _means(was, "dead") and _means(text, "alive")), None)
        if now is not None:
            sentence = (
                f"Of {texts.total():,} known patients who had {was!r} in {column!r}, {texts[now]:,} now have {now!r}."
            )
            yield Shift(column=column, was=was, now=now, sentence=sentence)


def _means(text: str, meaning: str) -> bool:
    return any(sense.meaning.name == meaning for sense in senses(text))
