"""A bundle's zip. It may come from anyone, so it is never unpacked, and is measured before it is read."""

import hashlib
import io
import re
import stat
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from harmolog.primitives.errors import InputError
from harmolog.server.door.files import Body

_TAG, _DIGITS = b"harmolog-sha256:", 64
# The fastest level of deflate, which we write, never reaches this ratio. No level passes the second.
_MOST_RATIO, _POSSIBLE_RATIO = 250, 1032
_HARMLESS_BYTES, MOST_PARSED_BYTES, _LARGE_BYTES = 32 << 20, 256 << 20, 1 << 30
_LEAVES = re.compile(r"^/|^[A-Za-z]:|\\|(^|/)\.\.(/|$)")
_DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError, OSError, OverflowError)


class Damaged(InputError):
    """The file was written as a bundle, and its bytes have changed since."""


def zipped(files: Mapping[str, Body]) -> Body:
    """The zip's comment is a checksum of all before it, since no signature covers the zip's own bookkeeping."""
    sink = Body()
    with ZipFile(sink.file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.comment = _TAG + bytes(_DIGITS)
        for name, body in files.items():
            with archive.open(name, "w", force_zip64=body.size >= _LARGE_BYTES) as member:
                member.writelines(body.chunks())
    sink.file.truncate(sink.size - _DIGITS)
    sink.file.write(sink.sha256().encode())
    return sink


class Archive:
    def __init__(self, zip: ZipFile, path: Path) -> None:
        self._zip, self._path, self.is_tagged = zip, path, _is_tagged(path)
        self._entries = [entry for entry in zip.infolist() if entry.file_size or not entry.is_dir()]
        self.sizes = {entry.filename: entry.file_size for entry in self._entries}

    def refuse_harm(self, name: str) -> None:
        """An entry that contradicts itself is damage, and no design."""
        for entry in self._zip.infolist():
            if _LEAVES.search(entry.orig_filename):
                with self.open(entry):
                    raise InputError(f"{name} is refused: the path {entry.filename[:200]!r} leaves its folder.")
        size, unpacked = self._path.stat().st_size, sum(entry.file_size for entry in self._entries)
        if unpacked > max(_HARMLESS_BYTES, _MOST_RATIO * size):
            largest = max(self._entries, key=lambda entry: entry.file_size)
            impossible = largest.file_size > _POSSIBLE_RATIO * largest.compress_size
            raise (Damaged if self.is_tagged and impossible else InputError)(
                f"{name} is refused as a zip bomb: its {size:,} bytes would unpack to {unpacked:,}, "
                f"most of them in {largest.filename[:200]!r}."
            )

    def faults(self) -> Iterator[str]:
        counts = Counter(entry.filename for entry in self._entries)
        yield from (f"{name} is in the zip {count} times." for name, count in counts.items() if count > 1)
        links = (entry.filename for entry in self._zip.infolist() if stat.S_ISLNK(entry.external_attr >> 16))
        yield from (f"{name} is a link, which may leave the bundle's folder." for name in links)
        if (self._zip.comment or self.is_tagged) and not _meets_checksum(self._path):
            yield "The zip does not match the checksum in its comment: its bytes were changed."

    @contextmanager
    def open(self, name: str | ZipInfo) -> Iterator[IO[bytes]]:
        """It gives no more than the entry's stated size."""
        entry = self._zip.getinfo(name) if isinstance(name, str) else name
        try:
            if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                raise BadZipFile
            with self._zip.open(entry) as member:
                yield member
        except InputError:
            raise
        except _DAMAGE:
            raise Damaged(f"{entry.filename[:200]} is damaged, and cannot be read.") from None

    def read(self, name: str) -> bytes:
        if self.sizes[name] > MOST_PARSED_BYTES:
            raise InputError(f"{name} is larger than {MOST_PARSED_BYTES >> 20} MB, which no bundle's is.")
        with self.open(name) as member:
            return member.read(self.sizes[name] + 1)

    def sha256(self, name: str) -> str:
        with self.open(name) as member:
            return hashlib.file_digest(cast(io.BufferedIOBase, member), "sha256").hexdigest()


@contextmanager
def open_archive(path: Path, name: str) -> Iterator[Archive]:
    try:
        tagged = _is_tagged(path)
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from None
    try:
        zip = ZipFile(path)
    except _DAMAGE:
        refusal = Damaged if tagged else InputError
        raise refusal(f"{name} is not a zip, or is damaged or cut short. Ask for the file again.") from None
    with zip:
        archive = Archive(zip, path)
        archive.refuse_harm(name)
        yield archive


def _is_tagged(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 2 * (len(_TAG) + _DIGITS), 0))
        return _TAG in file.read(1024)


def _meets_checksum(path: Path) -> bool:
    digest, left = hashlib.sha256(), path.stat().st_size - _DIGITS
    with path.open("rb") as file:
        while left > 0 and (chunk := file.read(min(left, 1 << 20))):
            digest.update(chunk)
            left -= len(chunk)
        return file.read() == digest.hexdigest().encode()
