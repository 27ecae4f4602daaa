"""Rows as lines of CSV or TSV. These are the bytes that a spec replays to."""

from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.tables.buffers import from_numpy, text_bytes, text_scalar, to_numpy

_FORMULA = r"^[\s\p{Zs}]*[=+\-@]|^[\t\r]"
_SIGNED_NUMBER = r"^ *[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)? *$"
_SEPARATORS = ",;\t|"


def lines(columns: list[pa.Array], separator: str, for_spreadsheet: bool) -> bytes:
    """A column is of strings, or a dictionary of them, whose distinct values are then quoted once each."""
    if not columns:
        return b""
    # A reader guesses the separator of a lone column, and some locales' spreadsheets split at semicolons and tabs
    # too, which could start a formula in mid-cell.
    special = '"\r\n' + (_SEPARATORS if len(columns) == 1 else ",;\t" if for_spreadsheet else separator)
    values = [_values(column) for column in columns]
    fields = [_quoted(_defused(cells) if for_spreadsheet else cells, special) for cells in values]
    empty = _empty_rows(columns)
    if all(map(_is_coded, columns)) and not empty.any():
        return _interleaved(fields, [to_numpy(column.indices) for column in columns], separator)
    fields = [f.take(column.indices) if _is_coded(column) else f for f, column in zip(fields, columns, strict=True)]
    if empty.any():
        # Readers skip a line of bare separators. The quotes say that this one is a row.
        fields[0] = pc.if_else(from_numpy(empty), text_scalar('""'), fields[0])
    fields[-1] = _ended(fields[-1], "\n")
    return text_bytes(pc.binary_join_element_wise(*fields, text_scalar(separator)))


def _is_coded(column: pa.Array) -> bool:
    return bool(pa.types.is_dictionary(column.type))


def _values(column: pa.Array) -> pa.Array:
    return column.dictionary if _is_coded(column) else column


def _empty_rows(columns: list[pa.Array]) -> np.ndarray:
    return reduce(_still_empty, columns, np.ones(len(columns[0]), np.bool_))


def _still_empty(empty: np.ndarray, column: pa.Array) -> np.ndarray:
    if not empty.any():
        return empty
    blank = to_numpy(pc.binary_length(_values(column))) == 0
    both: np.ndarray = empty & (blank.take(to_numpy(column.indices)) if _is_coded(column) else blank)
    return both


def _interleaved(fields: list[pa.Array], codes: list[np.ndarray], separator: str) -> bytes:
    """With each field's separator joined to it, one pick from all of them, row by row, is the text."""
    pieces = [*(_ended(cells, separator) for cells in fields[:-1]), _ended(fields[-1], "\n")]
    picks = np.stack(codes, axis=1, dtype=np.int32)
    picks += np.cumsum([0, *map(len, pieces[:-1])], dtype=np.int32)
    return text_bytes(pc.take(pa.concat_arrays(pieces), from_numpy(picks.ravel()), boundscheck=False))


def _ended(cells: pa.Array, ending: str) -> pa.Array:
    return pc.binary_join_element_wise(cells, text_scalar(""), text_scalar(ending))


def _defused(cells: pa.Array) -> pa.Array:
    formula = pc.and_not(pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _SIGNED_NUMBER))
    return pc.if_else(formula, pc.binary_replace_slice(cells, 0, 0, "'"), cells)


def _quoted(cells: pa.Array, special: str) -> pa.Array:
    text = text_bytes(cells)
    if not any(character in text for character in special.encode()):
        return cells
    encoded = cells.dictionary_encode()
    values = encoded.dictionary
    quoted = _ended(pc.binary_replace_slice(pc.replace_substring(values, '"', '""'), 0, 0, '"'), '"')
    return pc.if_else(pc.match_substring_regex(values, f"[{special}]"), quoted, values).take(encoded.indices)
