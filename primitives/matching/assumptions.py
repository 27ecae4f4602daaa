"""Observing what a decision rests on, and the one test of whether that holds for a new column."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.matching.context import NO_CONTEXT, TableContext, disagreement
from harmolog.primitives.matching.data import data_file
from harmolog.primitives.matching.groups import MOST_CODES, Group, of_each, revived, shares_traded, traded
from harmolog.primitives.matching.language.meanings import is_missing_word
from harmolog.primitives.matching.language.words import header_words
from harmolog.primitives.matching.numbers.spread import numbers_in, sentinels
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.assumptions import Assumptions, Groups, Scale
from harmolog.primitives.tables.buffers import digests, text_scalar
from harmolog.primitives.tables.profile import ColumnProfile, profile_column
from harmolog.primitives.units.numbers import parse_number
from harmolog.primitives.wording import quoted

Head = Mapping[str, Sequence[str]]
"""The cells of a file's first rows, from which its groups are drawn."""
HEAD = 1000
OTHER_SCALE = 1.7
"""The least factor that counts. The nearest of the usual units, pounds and kilograms, differ by 2.2."""
_STANDARD_ERRORS = 3
_LEAST_SPREAD = 0.15
"""That of adults' weights. A few numbers that happen to lie close together show no less."""
_PLAIN_CODE = re.compile(r"[^\W\d]{1,12}|\S{1,4}")
"""Anything longer is recorded as a digest, since a spec is passed around."""
_GROUP, _MOST_GROUPS = 5, 20
_UNCHANGED = 0.6
"""Of the groups of other people under the same identifiers, about three in ten are equal by chance."""
_NEARLY_ALL = 0.8
_SKETCHED = 32
FEW_SHARED = 0.1
_ROWS_TO_TELL_A_KIND = 2000


def observe(
    dataset: str,
    column: ColumnProfile,
    facts: Collection[str],
    context: TableContext = NO_CONTEXT,
    identifiers: Sequence[int] = (),
) -> Assumptions:
    """`facts` names the fields that are wanted."""
    share = 1 - column.empty / column.rows if column.has_values else 0
    found = {
        "description": column.description,
        "filled": bool(share) if not share or share >= _NEARLY_ALL else None,
        "codes": sorted(_codes(column)) if "codes" in facts and column.distinct <= MOST_CODES else (),
        "shares": sorted(shares_of(column.counts).items()) if "shares" in facts else (),
        "closed": True,
        "scale": scale_of(column) if "scale" in facts else None,
        "organs": context.organs,
        "identifiers": identifiers,
    }
    return Assumptions.model_validate({"dataset": dataset, "column": column.name} | {f: found[f] for f in facts})


def failed(
    then: Assumptions, column: ColumnProfile, context: TableContext = NO_CONTEXT, identifiers: Sequence[int] = ()
) -> str:
    """Which assumption does not hold for this column of this table, as a sentence. Empty where all do."""
    return next(_failures(then, column, context, identifiers), "")


def _failures(
    then: Assumptions, column: ColumnProfile, context: TableContext, identifiers: Sequence[int]
) -> Iterator[str]:
    name, before, now = f"Column {column.name!r}", then.description, column.description
    if not _overlap(then.identifiers, identifiers):
        yield "The table has none, or hardly any, of the earlier table's identifiers."
    if before and now and _plain(before) != _plain(now):
        yield f"{name} was described as {before!r} before, and is described as {now!r} here."
    if then.filled is not None and then.filled != column.has_values and column.rows > 1:
        yield f"{name} had values, and now is empty." if then.filled else f"{name} was empty, and now has values."
    if then.organs and not context.organs:
        yield f"The earlier table was about the {' or '.join(then.organs)}, and this one does not say what it is about."
    if other := disagreement(TableContext(organs=then.organs), context):
        yield f"The disease is another: {other}."
    codes = _codes(column) if then.codes else {}
    new, gone = (
        [codes[code] for code in codes if code not in then.codes],
        [code for code in then.codes if code not in codes],
    )
    if new and (gone or then.closed):
        lacks = "" if then.closed else f", and no longer {quoted(gone)}"
        yield f"{name} has other codes than before: it now has {quoted(new)}{lacks}."
    if then.shares and (pair := shares_traded(dict(then.shares), shares_of(column.counts))):
        yield f"In {column.name!r}, {pair[0]!r} and {pair[1]!r} are each as common as the other was."
    if then.scale and (scale := scale_of(column)) and differ(then.scale, scale):
        yield (
            f"The numbers of {column.name!r} are not on the recorded scale: they were around {then.scale.typical:g}, "
            f"and now are around {scale.typical:g}."
        )


def _plain(text: str) -> str:
    return " ".join(text.replace("_", " ").casefold().split()).rstrip(".")


def _codes(column: ColumnProfile) -> dict[str, str]:
    return {code: text for text in column.counts if (code := code_of(text))}


def code_of(text: str) -> str:
    """As it is recorded. Case counts, as it does to a filter, but `1.0` is `1`. A missing value has none."""
    if parse_number(text) is not None and "." in text:
        text = text.rstrip("0").rstrip(".")
    if not text or is_missing_word(text):
        return ""
    return text if _PLAIN_CODE.fullmatch(text) else "#" + hashlib.sha256(text.encode()).hexdigest()[:4]


def shares_of(counts: Mapping[str, int]) -> Counter[str]:
    """Only of bare numbers. A word says what it means, however common it has become."""
    shares = Counter[str]()
    for text, rows in counts.items() if len(counts) <= MOST_CODES else ():
        if parse_number(text) is not None and (code := code_of(text)):
            shares[code] += rows
    return shares


def observe_groups(head: Head, key: str, column: str, dead: Collection[str]) -> Groups | None:
    """A swap shows in a few groups. One patient who has come alive shows only in their own, so then all are kept."""
    ids, codes = _coded_patients(head, key, column)
    starts = range(0, len(ids) - _GROUP + 1, _GROUP)
    groups = (ids[start : None if start == starts[-1] else start + _GROUP] for start in starts)
    held = {_digest(group): sorted(codes.get(id, "") for id in group) for group in groups}
    mixed = [(digest, " ".join(own)) for digest, own in held.items() if len(set(own)) > 1]
    kept = dict(mixed[: None if dead else _MOST_GROUPS])
    return Groups(key=key, codes=kept, dead=tuple(sorted(set(map(code_of, dead))))) if kept else None


def failed_groups(assumed: Mapping[str, Groups], head: Head) -> dict[str, str]:
    """By column, how the patients that a spec knows contradict their codes."""
    found = {column: _found_again(then, head, column) for column, then in assumed.items()}
    whys = {}
    for column, groups in found.items():
        if pair := traded(groups):
            whys[column] = f"In {column!r}, known patients have traded the codes {pair[0]!r} and {pair[1]!r}."
        elif revived(groups, assumed[column].dead):
            whys[column] = f"By {column!r}, fewer of the known patients are dead than before."
    # Identifiers such as 1, 2, 3 are shared by any two sites, so what should last must show that these are the same.
    lasting = (groups for column, groups in found.items() if column not in whys and not assumed[column].dead)
    unchanged = [then == now for groups in lasting for then, now in groups]
    return whys if sum(unchanged) >= _UNCHANGED * len(unchanged) else {}


def _found_again(then: Groups, head: Head, column: str) -> list[Group]:
    ids, codes = _coded_patients(head, then.key, column)
    sizes = {own.count(" ") + 1 for own in then.codes.values()}
    groups = (ids[start : start + size] for size in sizes for start in range(len(ids) - size + 1))
    known = ((then.codes.get(_digest(group)), group) for group in groups)
    return [(Counter(own.split(" ")), Counter(codes.get(id, "") for id in group)) for own, group in known if own]


def _coded_patients(head: Head, key: str, column: str) -> tuple[list[str], dict[str, str]]:
    """In the order of their identifiers, in which newcomers seldom break up a group."""
    ids, texts = head[key], head[column]
    codes = {text: code_of(text) for text in set(texts)}
    return sorted(set(ids) - {""}, key=lambda id: (len(id), id)), of_each(ids, [codes[text] for text in texts])


def _digest(ids: Sequence[str]) -> str:
    return hashlib.blake2b("\0".join(ids).encode(), digest_size=5).hexdigest()


def scale_of(column: ColumnProfile) -> Scale | None:
    numbers = numbers_in(column.counts)
    texts = [text for text in numbers.keys() - sentinels(numbers, column.counts) if numbers[text]]
    if not texts:
        return None
    logs, weights = np.log([abs(numbers[text]) for text in texts]), [column.counts[text] for text in texts]
    mean = np.average(logs, weights=weights)
    spread = np.sqrt(np.average((logs - mean) ** 2, weights=weights))
    # The counts hold only the commonest values, and the profile's median is of all.
    typical = abs(column.median) if column.median and not column.is_complete else np.exp(mean)
    return Scale(typical=float(f"{typical:.2g}"), spread=round(float(spread), 2), count=sum(weights))


def differ(then: Scale, now: Scale, spreads: float = 0) -> bool:
    """By more than cohorts do, than chance would make of so few numbers, and than so many of the earlier `spreads`."""
    error = max(then.spread, now.spread, _LEAST_SPREAD) * np.sqrt(1 / then.count + 1 / now.count)
    least = max(np.log(OTHER_SCALE), _STANDARD_ERRORS * error, spreads * then.spread)
    return bool(abs(np.log(now.typical / then.typical)) > least)


def depends_on_disease(attribute: Attribute) -> bool:
    """Each disease is staged in its own way, and some have their own systems of grades."""
    return not {"stage", *data_file("context")["systems"]}.isdisjoint(header_words(attribute.bare_name))


def identifier_column(cells: pa.Table) -> str | None:
    head = cells.slice(0, _ROWS_TO_TELL_A_KIND)
    return next((name for name in head.column_names if profile_column(name, head[name]).kind == "identifier"), None)


def plain_identifiers(texts: pa.Array) -> pa.Array:
    return pc.utf8_lower(pc.utf8_trim_whitespace(texts))


def sketch(identifiers: Iterable[pa.Array], salt: str) -> tuple[int, ...]:
    """Two sketches with one salt tell whether their columns share identifiers, and name none."""
    seed, least = int.from_bytes(hashlib.sha256(salt.encode()).digest()[:7]), np.zeros(0, np.uint64)
    for texts in map(plain_identifiers, identifiers):
        found = digests(texts.filter(pc.not_equal(texts, text_scalar(""))), seed) >> np.uint64(16)
        least = np.union1d(least, found[found < least[-1]] if len(least) == _SKETCHED else found)[:_SKETCHED]
    return tuple(least.tolist())


def _overlap(then: Sequence[int], now: Sequence[int]) -> bool:
    """A full sketch knows nothing of the digests above its last. Where nothing can be compared, nothing fails."""
    limit = min((each[-1] for each in (then, now) if len(each) == _SKETCHED), default=np.inf)
    a, b = ({digest for digest in each if digest <= limit} for each in (then, now))
    return len(a & b) >= FEW_SHARED * min(len(a), len(b))
