"""Files on their way into and out of an operation."""

import hashlib
import io
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO, Self, cast
from zipfile import ZIP64_LIMIT, ZipFile

from pydantic import Field, InstanceOf, PrivateAttr
from pydantic.json_schema import SkipJsonSchema

from harmolog.primitives.errors import InputError
from harmolog.primitives.progress import reported
from harmolog.primitives.replacing import replacing
from harmolog.primitives.scratch import scratch_file
from harmolog.server.door.operation import Request, Result

TABLE_MEDIA_TYPES = {
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "parquet": "application/vnd.apache.parquet",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
LARGE_BYTES = 8 * 2**20
_HELD_BYTES, _CHUNK_BYTES = 4 * 2**20, 2**18


class File(Request):
    """A file's name and its text. Only a front can tie one to a path, so no remote caller can name one."""

    name: str = Field(min_length=1, max_length=1024)
    text: str = Field(default="", exclude=True)
    _path: Path | None = PrivateAttr(default=None)

    @classmethod
    def at(cls, path: Path, name: str | None = None) -> Self:
        file = cls(name=(name or str(path)).encode(errors="replace").decode())
        file._path = path
        return file

    @property
    def base_name(self) -> str:
        return Path(self.name.replace("\\", "/")).name

    @property
    def size(self) -> int:
        """In bytes, as far as that is known before it is read."""
        return self._path.stat().st_size if self._path and self._path.is_file() else len(self.text)

    @property
    def is_large(self) -> bool:
        """Whether reading it would hold up a web process."""
        return self.size > LARGE_BYTES

    @property
    def stored_name(self) -> str:
        """A safe name for a temporary copy, which keeps the extensions."""
        return "file" + "".join(Path(self.base_name).suffixes[-2:])[-32:]

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """A path that can be read more than once, which a pipe cannot."""
        if self._path and not self._path.is_fifo():
            yield self._path
            return
        with scratch_file(self.stored_name) as path:
            if self._path:
                with self._path.open("rb") as pipe, path.open("wb") as copy:
                    shutil.copyfileobj(pipe, copy)
            else:
                path.write_bytes(self.text.encode())
            yield path


class Saved(Request):
    """A request for a table that may be long."""

    _sink: BinaryIO | None = PrivateAttr(default=None)

    def into(self, sink: BinaryIO) -> Self:
        """Has the rows written straight to a file of the front's own. No remote caller can do that."""
        self._sink = sink
        return self


class Body:
    """A download, as bytes or as what writes them. Many wait in a file with no name, unless a front gives one."""

    def __init__(self, content: bytes | Callable[[BinaryIO], object] = b"", file: BinaryIO | None = None) -> None:
        self.file = file or cast(BinaryIO, tempfile.SpooledTemporaryFile(_HELD_BYTES))  # noqa: SIM115
        if file is None:
            weakref.finalize(self, self.file.close)
        # The door may attempt an operation again.
        self.file.truncate(self.file.seek(0))
        if isinstance(content, bytes):
            self.file.write(content)
        else:
            content(self.file)

    @property
    def size(self) -> int:
        return self.file.seek(0, io.SEEK_END)

    def chunks(self) -> Iterator[bytes]:
        size = self.size
        self.file.seek(0)
        yield from reported(iter(partial(self.file.read, _CHUNK_BYTES), b""), len, size)

    def sha256(self) -> str:
        digest = hashlib.sha256()
        for chunk in self.chunks():
            digest.update(chunk)
        return digest.hexdigest()


def zipped(files: Mapping[str, Body]) -> Body:
    """The same files always give the same bytes."""
    with ZipFile((whole := Body()).file, "w") as archive:
        for name, body in files.items():
            with archive.open(name, "w", force_zip64=body.size > ZIP64_LIMIT // 2) as member:
                member.writelines(body.chunks())
    return whole


class Download(Result):
    holds_rows = True
    kept = False

    name: str
    media_type: str
    body: SkipJsonSchema[InstanceOf[Body]] = Field(exclude=True, repr=False)
    notes: tuple[str, ...] = ()
    folder: tuple[str, ...] = Field(default=(), exclude=True)
    """With any, it is the zip of a folder, and these are the files that an earlier such folder may hold."""

    @property
    def content(self) -> bytes:
        return b"".join(self.body.chunks())

    def save(self, path: Path) -> None:
        """Writes the whole file or nothing. A folder is unpacked, unless the path names a zip."""
        if self.folder and path.suffix.lower() != ".zip":
            from harmolog.primitives.deliver.folder import write_folder

            with ZipFile(self.body.file) as archive:
                files = {name: partial(shutil.copyfileobj, archive.open(name)) for name in archive.namelist()}
                write_folder(files, path, self.folder)
            return
        try:
            is_device = path.exists() and not path.is_file()
            with path.open("wb") if is_device else replacing(path.resolve()) as file:
                file.writelines(self.body.chunks())
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def with_names(message: str, files: Mapping[Path, File]) -> str:
    """A primitive's message, with the names that the caller knows in place of temporary paths."""
    for path, file in files.items():
        message = message.replace(str(path), file.name)
    return message
