"""Observing what a decision rests on, and the one test of whether that holds for a new column."""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.matching.context import NO_CONTEXT, TableContext, disagreement
from harmolog.primitives.matching.data import data_file
from harmolog.primitives.matching.language.meanings import is_missing_word
from harmolog.primitives.matching.language.words import header_words
from harmolog.primitives.matching.numbers.spread import numbers_in, sentinels
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.assumptions import Assumptions, Scale
from harmolog.primitives.tables.buffers import digests, text_scalar
from harmolog.primitives.tables.profile import ColumnProfile, profile_column
from harmolog.primitives.units.numbers import parse_number
from harmolog.primitives.wording import quoted

OTHER_SCALE = 1.7
"""The least factor that counts. The nearest of the usual units, pounds and kilograms, differ by 2.2."""
_STANDARD_ERRORS = 3
_LEAST_SPREAD = 0.15
"""That of adults' weights. A few numbers that happen to lie close together show no less."""
_PLAIN_CODE = re.compile(r"[^\W\d]{1,12}|\S{1,4}")
"""Anything longer is recorded as a digest, since a spec is passed around."""
_MOST_CODES = 30
_NEARLY_ALL = 0.8
_SKETCHED = 32
_FEW_SHARED = 0.1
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
        "codes": sorted(_codes(column)) if "codes" in facts and column.distinct <= _MOST_CODES else (),
        "closed": True,
        "scale": _scale(column) if "scale" in facts else None,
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
    if then.scale and (scale := _scale(column)) and _differ(then.scale, scale):
        yield (
            f"The numbers of {column.name!r} are not on the recorded scale: they were around {then.scale.typical:g}, "
            f"and now are around {scale.typical:g}."
        )


def _plain(text: str) -> str:
    return " ".join(text.replace("_", " ").casefold().split()).rstrip(".")


def _codes(column: ColumnProfile) -> dict[str, str]:
    """Each as it is recorded, with its text. Case counts, as it does to a filter, but `1.0` is `1`."""
    codes: dict[str, str] = {}
    for text in column.counts:
        if parse_number(text) is not None and "." in text:
            text = text.rstrip("0").rstrip(".")
        if not is_missing_word(text):
            codes[text if _PLAIN_CODE.fullmatch(text) else "#" + hashlib.sha256(text.encode()).hexdigest()[:4]] = text
    return codes


def _scale(column: ColumnProfile) -> Scale | None:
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


def _differ(then: Scale, now: Scale) -> bool:
    """By more than cohorts do, and by more than chance would make of so few numbers."""
    error = max(then.spread, now.spread, _LEAST_SPREAD) * np.sqrt(1 / then.count + 1 / now.count)
    return bool(abs(np.log(now.typical / then.typical)) > max(np.log(OTHER_SCALE), _STANDARD_ERRORS * error))


def depends_on_disease(attribute: Attribute) -> bool:
    """Each disease is staged in its own way, and some have their own systems of grades."""
    return not {"stage", *data_file("context")["systems"]}.isdisjoint(header_words(attribute.bare_name))


def identifier_column(cells: pa.Table) -> str | None:
    head = cells.slice(0, _ROWS_TO_TELL_A_KIND)
    return next((name for name in head.column_names if profile_column(name, head[name]).kind == "identifier"), None)


def sketch(identifiers: Iterable[pa.Array], salt: str) -> tuple[int, ...]:
    """Two sketches with one salt tell whether their columns share identifiers, and name none."""
    seed, least = int.from_bytes(hashlib.sha256(salt.encode()).digest()[:7]), np.zeros(0, np.uint64)
    for chunk in identifiers:
        texts = pc.utf8_lower(pc.utf8_trim_whitespace(chunk))
        found = digests(texts.filter(pc.not_equal(texts, text_scalar(""))), seed) >> np.uint64(16)
        least = np.union1d(least, found[found < least[-1]] if len(least) == _SKETCHED else found)[:_SKETCHED]
    return tuple(least.tolist())


def _overlap(then: Sequence[int], now: Sequence[int]) -> bool:
    """A full sketch knows nothing of the digests above its last. Where nothing can be compared, nothing fails."""
    limit = min((each[-1] for each in (then, now) if len(each) == _SKETCHED), default=np.inf)
    a, b = ({digest for digest in each if digest <= limit} for each in (then, now))
    return len(a & b) >= _FEW_SHARED * min(len(a), len(b))
