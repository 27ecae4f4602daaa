"""What changed from one delivery of a table to the next."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, ConfigDict
from rapidfuzz.fuzz import ratio

from harmolog.primitives.matching.assumptions import (
    FEW_SHARED,
    OTHER_SCALE,
    code_of,
    differ,
    plain_identifiers,
    scale_of,
    shares_of,
)
from harmolog.primitives.matching.groups import MOST_CODES, Cells, of_each, shares_traded, traded
from harmolog.primitives.matching.language.meanings import is_missing_word, means
from harmolog.primitives.tables.buffers import digests, from_numpy, to_numpy
from harmolog.primitives.tables.parts import parts_of, row_digests, whole
from harmolog.primitives.tables.profile import ColumnProfile, profile_column
from harmolog.primitives.tables.spill import in_ranges, occurrences, set_aside
from harmolog.primitives.units.numbers import parse_number

_SOUGHT, _PATIENTS, _ROWS = 100_000, 2000, 20_000
"""A shift is most of the patients', so a sample shows it."""
_MANY = 5
_PROBABLE = 0.7
_NEWCOMERS_APART = 2.5
"""In spreads of the earlier numbers. New patients may well differ by less, as in the length of their follow-up."""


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
    """A change in most of the patients who are in both deliveries, or between them and the new ones."""

    column: str
    was: str | None = None
    """The value that they had, and `now` the commonest that they have. None for numbers of another size."""
    now: str | None = None
    sentence: str


def compare(
    old: pa.Table, new: pa.Table, keys: tuple[str, str] | None, meanings: Mapping[str, Mapping[str, str]]
) -> tuple[Changes, list[Shift]]:
    """`keys` are the two tables' columns of identifiers, and `meanings` what the old columns' values became."""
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
    shared = old.select(list(pairs)), new.select(list(pairs.values()))
    known_by = (old.select(keys[:1]), new.select(keys[1:])) if keys else shared
    same = _common(*shared) if pairs else 0
    paired = max(_common(*known_by), same) if keys else same
    changes = Changes(
        rows_added=new.num_rows - paired,
        rows_gone=old.num_rows - paired,
        rows_altered=paired - same,
        columns_gone=gone,
        columns_new=come,
        renamed=renamed,
    )
    shifts = [] if keys or not (pairs and changes.rows_gone) else list(_traded_in_like_rows(*shared))
    for a, b in pairs.items():
        moves = [(text, after[b][id]) for id, text in before[a].items() if id in after[b]]
        shifts += [*_rescaled(b, moves), *_recoded(b, moves, meanings.get(a, {}))]
    if paired and changes.rows_added:
        earlier, added = shared[0].slice(0, _ROWS), _added(shared[1], *known_by)
        for a, b in pairs.items():
            shifts += _unlike_the_earlier(profile_column(a, earlier[a]), profile_column(b, added[b]))
    return changes, shifts


def share_patients(a: pa.Table, b: pa.Table) -> bool:
    """Each is a column of identifiers."""
    return bool(_common(a, b, plain_identifiers) >= FEW_SHARED * min(a.num_rows, b.num_rows))


def _common(a: pa.Table, b: pa.Table, spell: Callable[[pa.Array], pa.Array] = lambda texts: texts) -> int:
    """How many rows can be paired with an equal one."""
    paired = 0
    for ours, theirs in in_ranges(
        *(set_aside(row_digests(part, spell) for part in parts_of(cells)) for cells in (a, b))
    ):
        nth = np.arange(len(ours)) - np.searchsorted(ours, ours)
        paired += int(np.count_nonzero(nth < occurrences(ours, theirs)))
    return paired


def _samples(old: pa.Table, new: pa.Table, keys: tuple[str, str] | None) -> list[dict[str, Cells]]:
    if keys is None:
        return [{name: {} for name in table.column_names} for table in (old, new)]
    stride = old.num_rows // _SOUGHT + 1
    ids = pc.unique(whole(part.take(np.arange(0, part.num_rows, stride)) for part in parts_of(old, keys[:1]))[0])
    seen = whole(_rows_with(new.select(keys[1:]), keys[1], ids, new.num_rows))[0]
    known = ids.filter(pc.is_in(ids, pc.unique(seen)))[:_PATIENTS]
    samples = []
    for table, key in zip((old, new), keys, strict=True):
        rows = whole(_rows_with(table, key, known, _ROWS)).slice(0, _ROWS).to_pydict()
        samples.append({name: of_each(rows[key], texts) for name, texts in rows.items()})
    return samples


def _rows_with(table: pa.Table, key: str, ids: pa.Array, enough: int) -> Iterator[pa.Table]:
    for part in parts_of(table):
        yield (found := part.filter(pc.is_in(part[key].cast(pa.string()), ids)))
        if (enough := enough - found.num_rows) <= 0:
            return


def _added(new: pa.Table, old_keys: pa.Table, new_keys: pa.Table) -> pa.Table:
    """Those of the last rows whose keys are new."""
    start = max(new.num_rows - _ROWS, 0)
    unseen = np.unique(own := to_numpy(row_digests(new_keys.slice(start))[0]))
    for part in parts_of(old_keys):
        unseen = unseen[~np.isin(unseen, to_numpy(row_digests(part)[0]))]
    return new.slice(start).filter(from_numpy(np.isin(own, unseen)))


def _unlike_the_earlier(old: ColumnProfile, added: ColumnProfile) -> Iterator[Shift]:
    """In the column as a whole, the old rows would hide it."""
    name, then, now = added.name, scale_of(old), scale_of(added)
    if then and now and now.count > 1 and differ(then, now, _NEWCOMERS_APART):
        sentence = (
            f"The new rows' numbers in {name!r} are around {now.typical:g}, and the others' around {then.typical:g}. "
            "If their units differ, convert those rows first."
        )
        yield Shift(column=name, sentence=sentence)
    if pair := shares_traded(shares_of(old.counts), shares_of(added.counts)):
        texts = {code_of(text): text for text in (*old.counts, *added.counts)}
        yield from _exchange(name, texts[pair[0]], texts[pair[1]], "By how common they are in the new rows")


def _traded_in_like_rows(old: pa.Table, new: pa.Table) -> Iterator[Shift]:
    """With no identifiers, a row is known by its other cells."""
    tables = [whole([table.slice(0, _ROWS)]) for table in (old, new)]
    totals = [to_numpy(row_digests(table)[0]) for table in tables]
    for at, name in enumerate(new.column_names):
        if len(pc.unique(tables[0][at])) <= MOST_CODES and new.num_columns > 1:
            then, now = (_by_other_cells(t[at].combine_chunks(), at, d) for t, d in zip(tables, totals, strict=True))
            if pair := traded([(then[row], now[row]) for row in then if row in now][:_PATIENTS]):
                yield from _exchange(name, *pair, "Among rows that are otherwise as before")


def _by_other_cells(cells: pa.Array, position: int, of_rows: np.ndarray) -> dict[int, Counter[str]]:
    """A row's digest is the exclusive or of its cells', so one of them can be taken out again."""
    groups: dict[int, Counter[str]] = defaultdict(Counter)
    for others, text in zip((of_rows ^ digests(cells, position << 32)).tolist(), cells.to_pylist(), strict=True):
        groups[others][text] += 1
    return groups


def _exchange(column: str, a: str, b: str, evidence: str) -> list[Shift]:
    sentence = f"{evidence}, {a!r} and {b!r} have traded places in {column!r}."
    return [Shift(column=column, was=was, now=now, sentence=sentence) for was, now in ((a, b), (b, a))]


def _marks(column: pa.ChunkedArray, cells: Cells, by_patient: bool) -> set[object]:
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


def _recoded(column: str, moves: list[tuple[str, str]], meanings: Mapping[str, str]) -> Iterator[Shift]:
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
            alive = (text for text in texts if means(meanings.get(text, text), "alive"))
            now = next(alive, None) if means(meanings.get(was, was), "dead") else None
        if now is not None:
            sentence = (
                f"Of {texts.total():,} known patients who had {was!r} in {column!r}, {texts[now]:,} now have {now!r}."
            )
            yield Shift(column=column, was=was, now=now, sentence=sentence)
