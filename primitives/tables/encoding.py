"""Bytes to text, for every file that a user gives."""

import codecs
import math

from harmolog.primitives.errors import InputError

WESTERN = "cp1252"


def decode(content: bytes, name: str) -> str:
    return content.decode(guess_encoding(content, name))


def guess_encoding(content: bytes, name: str, code_page: str = WESTERN, first_line: int = 1) -> str:
    """A Unicode encoding, or else `code_page`, which is then no more than a guess."""
    from charset_normalizer import from_bytes

    # Tables are too terse and too full of signs to be scored as prose, so the score gets no sample and no threshold.
    match = from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", code_page],
        steps=1,
        chunk_size=0,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError(
            f"{name} is a binary file, or text that is not UTF-8, UTF-16 or {code_page}. "
            "Save it as UTF-8, or for a table set `encoding`."
        )
    if not is_unicode(match.encoding) and not content.decode(errors="ignore").isascii():
        line = first_line + content.decode(errors="replace").partition("\ufffd")[0].count("\n")
        raise InputError(
            f"{name} mixes encodings: it holds UTF-8, but line {line} is not. "
            "Mend that line and save the file as UTF-8, or for a table set `encoding`."
        )
    return "utf-8-sig" if match.bom and match.encoding == "utf_8" else codecs.lookup(match.encoding).name


def is_unicode(encoding: str) -> bool:
    return codecs.lookup(encoding).name.startswith("utf")
