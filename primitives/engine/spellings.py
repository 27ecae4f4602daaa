"""Telling which texts are one identifier, spelled in several ways."""

import re
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.rows import Indices, encode
from harmolog.primitives.tables.buffers import from_numpy, text_array, text_bytes, text_scalar

_OTHER_SIGNS = bytes(byte for byte in range(256) if not bytes([byte]).isalnum())


def plain_spellings(texts: pa.Array) -> pa.Array:
    """Only the plain letters and digits of each text, in lower case."""
    texts = _without_fractions(texts)
    normal = texts if text_bytes(texts).isascii() else pc.utf8_normalize(texts, "NFKD")
    normal = pc.replace_substring(normal, "\n", "") if b"\n" in text_bytes(normal) else normal
    lines = pc.binary_join_element_wise(normal, text_scalar(""), text_scalar("\n"))
    plain = text_bytes(lines).lower().translate(None, _OTHER_SIGNS.replace(b"\n", b""))
    ends = np.append(0, np.flatnonzero(np.frombuffer(plain, np.uint8) == ord("\n")) + 1).astype(np.int32)
    return pa.Array.from_buffers(pa.string(), len(texts), [None, pa.py_buffer(ends), pa.py_buffer(plain)])


def _without_fractions(texts: pa.Array) -> pa.Array:
    """A spreadsheet writes the id 1001 as 1001.0."""
    return pc.replace_substring_regex(texts, r"\.0+$", "") if b".0" in text_bytes(texts) else texts


def spellings(texts: pa.Array) -> Indices:
    """A number for each text, equal for those that differ only in case, spaces and signs. `1-11` is not `11-1`."""
    # Only the few that share their plain letters and digits with another are looked at one by one.
    codes, _ = encode(pa.chunked_array([plain_spellings(texts)]))
    sharing = np.flatnonzero(np.bincount(codes)[codes] > 1)
    keys = text_array(map(_letters_and_digits, _without_fractions(texts.take(from_numpy(sharing))).to_pylist()))
    codes[sharing] = len(texts) + encode(pa.chunked_array([keys]))[0]
    return codes


def _letters_and_digits(text: str) -> str:
    return " ".join(re.findall(r"\d+|[^\W_]", unicodedata.normalize("NFKC", text).casefold())) or text
