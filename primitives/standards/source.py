"""What a standard is read from: a document, a folder or a table, each within a cap on size."""

import gzip
import lzma
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePath, PurePosixPath
from typing import TypeVar

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.documents import Schema, as_mapping, parse_json, parse_yaml
from harmolog.primitives.tables.encoding import decode
from harmolog.primitives.tables.read import read_table
from harmolog.primitives.tables.table import Table

MAX_BYTES = 64 * 2**20
MAX_FILES = 1000
PACKAGE_FILES = ("datapackage.json", "datapackage.yaml", "datapackage.yml")

Folder = dict[str, bytes]
_P = TypeVar("_P", bound=PurePath)

_HEAD_BYTES = 2**16
_FOLDER_DEPTH = 4
_YAML = (".yaml", ".yml")
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[{\[\]])')
_YAML_KEY = re.compile(
    r"^(?:fields|resources|properties|attributes|classes):[ \t]*(?:\r?$|[\[{#])|^\$schema: ", re.MULTILINE
)
_MARKUP_START = re.compile(r"\s*<(?:!doctype|html|\?xml)", re.IGNORECASE)
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, NotImplementedError, UnicodeError)


@dataclass(frozen=True)
class Source:
    """One of the first three is set."""

    document: object = None
    """Parsed JSON or YAML."""
    folder: Folder = field(default_factory=dict)
    table: Table | None = None
    path: Path | None = None
    """Of the file, which leads to a schema's imports and a workbook's other sheets."""

    @property
    def mapping(self) -> Schema:
        """The document if it is an object, and otherwise empty."""
        return as_mapping(self.document, "The file") if isinstance(self.document, dict) else {}


def open_source(path: Path) -> Source:
    if folder := _folder_at(path):
        package = next((name for name in PACKAGE_FILES if name in folder), None)
        return Source(document=parse_member(folder, package)) if package else Source(folder=folder)
    document = _document_at(path)
    return Source(table=read_table(path), path=path) if document is None else Source(document=document, path=path)


def parse_member(folder: Folder, name: str) -> object:
    """The document in a file of the folder, or None where there is no such file."""
    parse = parse_json if name.endswith(".json") else parse_yaml
    return parse(decode(folder[name], name), name) if name in folder else None


def _folder_at(path: Path) -> Folder | None:
    """The dictionary's files in a folder or a zip of one. None for any other file, a workbook included."""
    if path.is_dir():
        return _read_directory(path)
    if not path.is_file():
        raise InputError("It is not a regular file. Save it to one first.")
    with path.open("rb") as file:
        if file.read(4) != b"PK\x03\x04":
            return None
    try:
        return _read_zip(path)
    except InputError:
        raise
    except (*_DAMAGE, ValueError) as error:
        raise InputError(f"The archive is damaged or locked ({error}). Save it again.") from None


def _document_at(path: Path) -> object:
    """The JSON or YAML in a file, which may be gzipped. None for a table."""
    # A cut through a character must not change the encoding that is found, and only ASCII is looked for.
    head = _read(path, _HEAD_BYTES).replace(b"\0", b"").decode("ascii", errors="ignore")
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if _MARKUP_START.match(head):
        raise InputError("It is HTML or XML. Give a dictionary as JSON, YAML or a table.")
    is_json = bool(_JSON_START.match(head))
    if not is_json and not _YAML_KEY.search(head) and suffix not in (*_YAML, ".json"):
        return None
    content = _read(path, MAX_BYTES + 1)
    _check_size(len(content))
    as_json = suffix not in _YAML and (is_json or not _YAML_KEY.search(head))
    document = (parse_json if as_json else parse_yaml)(decode(content, "The file"), "The file")
    if document is None:
        raise InputError("The file is empty.")
    return document


def _read(path: Path, limit: int) -> bytes:
    with path.open("rb") as file:
        if file.peek(2)[:2] != b"\x1f\x8b":
            return file.read(limit)
        try:
            return gzip.GzipFile(fileobj=file).read(limit)
        except (*_DAMAGE, gzip.BadGzipFile) as error:
            raise InputError(f"The gzip file is damaged ({error}). Save it again.") from None


def _read_directory(path: Path) -> Folder:
    for depth in range(_FOLDER_DEPTH):
        if found := _dictionary_files(file for file in path.glob("*/" * depth + "*") if file.is_file()):
            _check_size(sum(file.stat().st_size for file in found))
            return {file.name: file.read_bytes() for file in found}
    raise InputError("The folder holds neither the GDC dictionary's _definitions.yaml nor a datapackage.json.")


def _read_zip(path: Path) -> Folder | None:
    with zipfile.ZipFile(path) as archive:
        members = {PurePosixPath(member.filename.replace("\\", "/")): member for member in archive.infolist()}
        found = _dictionary_files(members)
        if not found and any(name.suffix in _YAML for name in members):
            raise InputError("The archive lacks the GDC dictionary's _definitions.yaml. Zip the whole folder.")
        _check_size(sum(members[name].file_size for name in found))
        return {name.name: _unpack(archive, members[name]) for name in found} or None


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Only deflate is unpacked in bounded steps, whatever size the archive declares."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(f"{member.filename} is packed by a rare method. Zip it again with the default one, deflate.")
    with archive.open(member) as file:
        return file.read(member.file_size)


def _dictionary_files(paths: Iterable[_P]) -> list[_P]:
    """The YAML files beside `_definitions.yaml`, in the fullest such folder; or else a data package's descriptor."""
    files = sorted(path for path in paths if not path.name.startswith("."))
    sizes = Counter(path.parent for path in files)
    homes = [path.parent for path in files if path.stem == "_definitions" and path.suffix in _YAML]
    if not homes:
        packages = [path for path in files if path.name in PACKAGE_FILES]
        if len({path.parent for path in packages}) > 1:
            raise InputError("It holds several data packages. Give the datapackage.json of one.")
        return packages[:1]
    home = max(homes, key=sizes.__getitem__)
    found = [path for path in files if path.parent == home and path.suffix in _YAML]
    if len(found) > MAX_FILES:
        raise InputError(f"It holds {len(found):,} YAML files; the limit is {MAX_FILES:,}.")
    return found


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"It is over {MAX_BYTES // 2**20} MiB unpacked, the limit for a JSON or YAML dictionary.")
