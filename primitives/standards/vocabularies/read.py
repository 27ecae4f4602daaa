"""Opening a vocabulary in any of its formats."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.vocabularies.athena import open_athena
from harmolog.primitives.standards.vocabularies.obo import read_obo
from harmolog.primitives.standards.vocabularies.source import Progress, VocabularySource
from harmolog.primitives.standards.vocabularies.table import read_synonyms

_OBO = re.compile(rb"^(format-version:|\[Term\])", re.MULTILINE)


@contextmanager
def open_vocabulary(path: Path, name: str = "", progress: Progress = lambda doing: None) -> Iterator[VocabularySource]:
    """`name` is for a file that does not name itself."""
    if path.is_dir() or path.suffix.lower() == ".zip":
        with open_athena(path, progress) as source:
            yield source
        return
    with path.open("rb") as file:
        start = file.read(1 << 16)
        file.seek(0)
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    if start.lower().startswith(b"concept_id\tconcept_name\tdomain_id"):
        raise InputError("It is one file of an Athena download. Give the folder or the zip.")
    progress(f"Reading {name}")
    read = read_obo if path.suffix.lower() == ".obo" or _OBO.search(start) else read_synonyms
    yield read(path, name or path.stem, sha256)
