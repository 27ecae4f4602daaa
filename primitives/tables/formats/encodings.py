"""Finding a text file's encoding, and turning its bytes into UTF-8."""

import codecs
import re
import unicodedata
from collections.abc import Iterator

from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.formats.source import Source

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_WESTERN = "cp1252"
_LEGACY = {
    _WESTERN: ("LATIN",),
    "mac-roman": ("LATIN",),
    "cp850": ("LATIN",),
    "cp1250": ("LATIN",),
    "cp1254": ("LATIN",),
    "cp1251": ("CYRILLIC",),
    "cp1253": ("GREEK",),
    "cp932": ("CJK", "HIRAGANA", "KATAKANA"),
    "gbk": ("CJK",),
    "cp949": ("HANGUL",),
    "cp950": ("CJK",),
}
# The everyday characters of an East Asian code page. Text in another encoding soon strays outside them.
_EVERYDAY = {"cp932": "shift_jis", "gbk": "gb2312", "cp949": "euc_kr", "cp950": "big5"}
_SIGNS = set("’‘“”„‚–—…•·°±²³¹µºª×÷½¼¾§©®™€£¥¢«»¿¡´‰†‡≤≥№\xa0\xad")
_JOINERS = set("’‘´–—…·×µ°±\xa0\xad")
# Turkish and Czech also make words in cp1252, but with Icelandic letters or with accents of several languages.
_WESTERN_ALPHABETS = ("àâæçéèêëîïôœùûüÿ", "äöüßé", "áéíñóúü", "áàâãçéêíóôõú", "àèéìíîòóùú", "åæøé", "åäöéšž")
_WORD = re.compile(rb"[A-Za-z\x80-\xff][@-{}~\x80-\xff]*")
_SAMPLE_WORDS = 300


def checked_encoding(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError) as error:
        raise InputError(f"There is no encoding {encoding!r}. Common ones are utf-8, cp1252 and utf-16.") from error
    return encoding


def detect_encoding(source: Source, earlier: str | None) -> str:
    """Looks through the whole file, since the first accent may be in its last row."""
    start = source.start()
    if marked := next((encoding for mark, encoding in _MARKS.items() if start.startswith(mark)), None):
        return marked
    if wide := _unmarked_utf16(start[:2000]):
        return wide
    if len(re.findall(rb"[\0-\x08\x0e-\x19]", start[:2000])) > max(2, len(start[:2000]) / 25):
        raise InputError(f"{source.name} is a binary file, not a table in a known format. Save it as CSV or Excel.")
    return "utf-8" if _is_utf8(source) else _legacy_encoding(source, earlier)


def utf8_chunks(source: Source, encoding: str) -> Iterator[bytes]:
    """The text as UTF-8 with no byte-order mark."""
    decoder = codecs.getincrementaldecoder(encoding)()
    keeps_ascii = codecs.lookup(encoding).name.startswith(("utf-8", "cp125", "iso8859"))
    index, chunk = -1, b""
    try:
        for index, chunk in enumerate(source.chunks()):
            if index and keeps_ascii and chunk.isascii() and not decoder.getstate()[0]:
                yield chunk
            else:
                text = decoder.decode(chunk)
                yield (text if index else text.lstrip("\ufeff")).encode()
        decoder.decode(b"", final=True)
    except UnicodeError as error:
        raise InputError(
            f"{source.name}, line {_first_bad_line(source, encoding)}: the text is not valid {encoding}. "
            "Set `encoding` to the one it was saved in, or save it again as UTF-8."
        ) from error


def _unmarked_utf16(start: bytes) -> str | None:
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 4 > 4 * min(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _is_utf8(source: Source) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for chunk in source.chunks():
            if not chunk.isascii() or decoder.getstate()[0]:
                decoder.decode(chunk)
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return False
    return True


def _first_bad_line(source: Source, encoding: str) -> int:
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    try:
        for chunk in source.chunks():
            for piece in chunk.splitlines(keepends=True):
                line += decoder.decode(piece).count("\n")
    except UnicodeError:
        pass
    return line


def _legacy_encoding(source: Source, earlier: str | None) -> str:
    words = _foreign_words(source)
    fits = {encoding: _fit(words, encoding) for encoding in _LEGACY}
    if earlier and not earlier.lower().startswith("utf") and _fit(words, checked_encoding(earlier)) >= 0.9:
        return earlier
    if any(_reads_well(word, "utf-8") and not _reads_well(word, _WESTERN) for word in words) and max(fits.values()) < 1:
        raise InputError(
            f"{source.name} mixes encodings: it holds UTF-8, but line {_first_bad_line(source, 'utf-8')} is not. "
            "Mend that line, or save the file again as UTF-8."
        )
    best = max(fits.values())
    if fits[_WESTERN] >= max(0.75, best - 0.05) and sum(map(_is_western, words)) >= 0.75 * len(words):
        return _WESTERN
    likely = [encoding for encoding, fit in fits.items() if fit == best and fit >= 0.9]
    if len({b" ".join(words).decode(encoding, "replace") for encoding in likely}) == 1:
        return likely[0]
    options = ", ".join(
        f"{words[0].decode(encoding, 'replace')[:30]!r} in {encoding}" for encoding in likely or _LEGACY
    )
    raise InputError(
        f"{source.name} is not UTF-8, and its encoding is ambiguous: a word on line {_first_bad_line(source, 'utf-8')} "
        f"reads {options}. Set `encoding`, or save the file again as UTF-8."
    )


def _foreign_words(source: Source) -> list[bytes]:
    """The first distinct words that hold a byte outside ASCII."""
    words: dict[bytes, None] = {}
    for chunk in source.chunks():
        lines = dict.fromkeys(line for line in chunk.splitlines() if not line.isascii()) if not chunk.isascii() else ()
        words.update((word[:200], None) for line in lines for word in _WORD.findall(line) if not word.isascii())
        if len(words) >= _SAMPLE_WORDS:
            break
    return list(words)[:_SAMPLE_WORDS]


def _is_western(word: bytes) -> bool:
    runs = re.findall(r"[^\W\d_µºª²³¹½¼¾]+", word.decode(_WESTERN, "replace").lower())
    accents = [{letter for letter in run if not letter.isascii()} for run in runs]
    return all(any(letters <= set(alphabet) for alphabet in _WESTERN_ALPHABETS) for letters in accents)


def _fit(words: list[bytes], encoding: str) -> float:
    return sum(_reads_well(word, encoding) for word in words) / len(words)


def _reads_well(word: bytes, encoding: str) -> bool:
    """Whether the bytes make a word that someone might type: one script, regular case, no sign between letters."""
    try:
        text = word.decode(encoding)
        text.encode(_EVERYDAY.get(encoding, "utf-8"))
    except UnicodeError:
        return False
    if encoding in _EVERYDAY:
        wide = [character for character in text if not character.isascii() and character.isalpha()]
        return len(wide) > len(re.findall("[a-z]", text)) and _in_scripts(wide, _LEGACY[encoding])
    if any(not (character.isascii() or character.isalpha() or character in _SIGNS) for character in text):
        return False
    if any(not sign.isascii() and sign not in _JOINERS for sign in re.findall(r"(?<=[^\W\d])[\W²³¹½¼¾](?=\w)", text)):
        return False
    runs = re.findall(r"[^\W\d_µºª²³¹½¼¾]+", text)
    return all(_is_word(run, _LEGACY.get(encoding, ("",))) for run in runs if not run.isascii())


def _is_word(letters: str, scripts: tuple[str, ...]) -> bool:
    if re.search(r"[a-z][^\x00-\x7f]", letters) and any(c.isupper() and not c.isascii() for c in letters[1:]):
        return False
    accented = sum(not letter.isascii() for letter in letters)
    if scripts == ("LATIN",) and accented > max(2, 0.6 * len(letters)):
        return False
    regular = letters.isupper() or not any(letter.isupper() and not letter.isascii() for letter in letters[1:])
    return (regular or letters.replace("ß", "").isupper()) and _in_scripts(list(letters), scripts)


def _in_scripts(letters: list[str], scripts: tuple[str, ...]) -> bool:
    return all(unicodedata.name(letter, "").startswith(scripts) for letter in letters)
