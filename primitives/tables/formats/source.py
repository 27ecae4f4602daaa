"""A file to read: what it is called, what it is packed in, and what format its bytes are in."""

import bz2
import gzip
import hashlib
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from io import BufferedIOBase
from pathlib import Path, PurePosixPath
from typing import IO

from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.progress import reported
from harmolog.primitives.scratch import scratch_file
from harmolog.primitives.tables import limits

CHUNK_BYTES = 2**20

_PACKINGS: dict[bytes | tuple[bytes, ...], str] = {
    b"\x1f\x8b": "gzip",
    tuple(b"BZh%d1AY" % level for level in range(1, 10)): "bzip2",
    b"\xfd7zXZ\0": "xz",
    (b"PK\x03\x04", b"PK\x05\x06"): "zip",
}
_WORKBOOK_PARTS = {"xl/workbook.xml": "xlsx", "xl/workbook.bin": "xlsb", "content.xml": "ods"}
_SIGNATURES = {
    b"PAR1\x15": "parquet",
    b"\xd0\xcf\x11\xe0": "xls",
    b"PK\x03\x04": "xlsx",
    b"<stata_dta>": "dta",
    b"$FL2": "sav",
    b"$FL3": "sav",
    b"HEADER RECORD*******LIB": "xpt",
    bytes(12) + b"\xc2\xea\x81\x60": "sas7bdat",
}
_OLD_STATA = tuple(bytes([release, order, 1]) for release in range(104, 116) for order in (1, 2))
_NOT_TABLES = {
    (b"%PDF-",): "a PDF document",
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF89a"): "an image",
    (b"<?xml", b"<!DOCTYPE", b"<!doctype", b"<html", b"<HTML", b"<table"): "an HTML or XML document",
    (b'{"', b"{\n", b"{\r", b"[{", b"[\n", b"[\r"): "a JSON document",
    (b"SQLite format 3",): "an SQLite database",
    (b"**COMPRESSED**",): "a SAS CPORT file, which only SAS can read",
    (b"RDX2", b"RDX3", b"X\n\0\0"): "an R data file",
    (b"version https://git-lfs",): "a Git LFS pointer, which stands in for a file that was not downloaded",
    (b"7z\xbc\xaf", b"Rar!\x1a", b"\x28\xb5\x2f\xfd", b"\x1f\x8b"): "an archive that has to be unpacked first",
}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError, ValueError)


@dataclass(frozen=True)
class Source:
    path: Path
    name: str
    packing: str | None = None
    member: str | None = None
    workbook: str | None = None
    """The format, where the file is a zip archive that is itself a workbook."""

    @property
    def extension(self) -> str:
        inner = (self.member or self.name).lower().removesuffix(".gz").removesuffix(".bz2").removesuffix(".xz")
        return PurePosixPath(inner).suffix.removeprefix(".")

    def chunks(self) -> Iterator[bytes]:
        """The unpacked bytes."""
        size = 0
        with _as_input_error(self), self._open() as stream:
            chunks = iter(partial(stream.read, CHUNK_BYTES), b"")
            for chunk in chunks if self.packing else reported(chunks, len, self.path.stat().st_size):
                size += len(chunk)
                limits.check_bytes(self.name, size, "unpacks to")
                yield chunk

    def start(self) -> bytes:
        return next(self.chunks(), b"")

    def fingerprint(self) -> str:
        return hashlib.sha256(b"%d %b" % (self.path.stat().st_size, self.start())).hexdigest()[:16]

    @contextmanager
    def unpacked(self) -> Iterator[Path]:
        """A plain file, for parsers that seek."""
        if not self.packing:
            yield self.path
            return
        with scratch_file("unpacked") as path:
            with path.open("wb") as sink:
                sink.writelines(self.chunks())
            yield path

    def _open(self) -> IO[bytes] | BufferedIOBase:
        match self.packing:
            case "gzip":
                return gzip.open(self.path)
            case "bzip2":
                return bz2.open(self.path)
            case "xz":
                return lzma.open(self.path)
            case "zip":
                with zipfile.ZipFile(self.path) as archive:
                    return archive.open(self.member or "")
        return self.path.open("rb")


def open_source(path: Path, name: str, member: str | None, *, any_member: bool = False) -> Source:
    """`any_member` takes an archive's only file even if it is not called `member`."""
    source = Source(path, name)
    with _as_input_error(source):
        if path.is_dir():
            raise InputError(f"{name} is a folder. Name a file in it.")
        if path.exists() and not path.is_file():
            raise InputError(f"{name} is a pipe or a device. Save the table to a file, and name that.")
        limits.check_bytes(name, path.stat().st_size)
    start = source.start()
    source = replace(source, packing=next((kind for mark, kind in _PACKINGS.items() if start.startswith(mark)), None))
    return _in_archive(source, member, any_member) if source.packing == "zip" else source


def detect_format(source: Source) -> str:
    """The format that the bytes show. Extensions mislead: many an `.xls` is tab-separated text."""
    start = source.start()
    if not start:
        raise InputError(f"{source.name} is empty. Export the table again.")
    for marks, what in _NOT_TABLES.items():
        if start.startswith(marks):
            raise InputError(f"{source.name} is not a table but {what}. Save the table as CSV, Excel or Parquet.")
    if start[257:262] == b"ustar":
        raise InputError(f"{source.name} is a tar archive. Unpack it, and name the table in it.")
    if start.startswith(_OLD_STATA):
        return "dta"
    if b"SPSS PORT FILE" in start[:200]:
        return "por"
    found = source.workbook or next((kind for mark, kind in _SIGNATURES.items() if start.startswith(mark)), None)
    return found or (source.extension if _promises_binary(source, start) else "csv")


def _promises_binary(source: Source, start: bytes) -> bool:
    if source.extension in ("xls", "xlsx"):
        return b"\0" in start and not start.startswith((b"\xff\xfe", b"\xfe\xff"))
    return source.extension in ("xlsb", "ods", "parquet", "dta", "sav", "xpt", "sas7bdat")


def _in_archive(source: Source, member: str | None, any_member: bool) -> Source:
    with _as_input_error(source), zipfile.ZipFile(source.path) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    names = [entry.filename for entry in entries if not _is_clutter(entry.filename)]
    workbook = next((kind for part, kind in _WORKBOOK_PARTS.items() if part in names), None)
    limits.check_bytes(source.name, sum(entry.file_size for entry in entries), "unpacks to", streamed=not workbook)
    if workbook:
        return replace(source, packing=None, workbook=workbook)
    if member in names:
        return replace(source, member=member)
    tables = [name for name in names if not PurePosixPath(name).stem.lower().startswith(("readme", "licen"))]
    if member is not None and not any_member:
        raise UnknownName("file", member, names, place=source.name)
    if len(tables) != 1:
        listed = ", ".join(repr(name) for name in tables[:10]) or "none"
        raise InputError(f"{source.name} holds {len(tables)} files ({listed}). Choose one with `member`, or unpack it.")
    return replace(source, member=tables[0])


def _is_clutter(name: str) -> bool:
    return name.startswith("__MACOSX/") or PurePosixPath(name).name.startswith(".")


@contextmanager
def _as_input_error(source: Source) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError as error:
        if source.path.is_symlink():
            raise InputError(f"{source.name} is a link to {source.path.readlink()}, which is not there.") from error
        raise InputError(f"There is no file {source.name}. Check its name and folder.") from error
    except _DAMAGE as error:
        if source.packing:
            cause = f"is a damaged or locked {source.packing} file ({error})"
            raise InputError(f"{source.name} {cause}. Download or export it again.") from error
        raise InputError(f"Cannot read {source.name}: {getattr(error, 'strerror', None) or error}.") from error
