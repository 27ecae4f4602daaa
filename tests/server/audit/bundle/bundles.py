"""Making bundles, taking them apart, and handing them to someone who has no database."""

import io
import zipfile

from harmolog.server.door.door import Door
from harmolog.server.door.files import File
from harmolog.server.settings import Settings
from tests.server.curator import Curator
from tests.server.stories import CARCINOMA, COLUMNS

ANSWERS = COLUMNS + f'value,histology,Serous,"{CARCINOMA}"\nvalue,histology,Clear cell,Clear cell carcinoma\n'


class Auditor:
    def __init__(self, folder):
        self.folder, self.home = folder, folder / "no-home"
        self.person = Curator(Door(Settings(self.home, "eve", "postgresql://nobody@/none?host=/nowhere")), "eve")

    def file(self, content, name="bundle.zip"):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return File.at(self.folder / name, name)

    def do(self, operation, bundle, sources=(), **fields):
        given = {"sources": [self.file(text, f"given-{n}") for n, text in enumerate(sources)]} if sources else {}
        return self.person.do(operation, file=self.file(bundle), **given, **fields)

    def verify(self, bundle, sources=(), **fields):
        return self.do("verify_bundle", bundle, sources, **fields)

    def explain(self, bundle, column, sources=(), **fields):
        return self.do("explain_bundle", bundle, sources, column=column, **fields)


def unpacked(bundle):
    with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def repacked(files):
    with zipfile.ZipFile(sink := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return sink.getvalue()
