"""What an export is, and its record. A module of this package offers its formats in a dict named FORMATS."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

from harmolog.server.audit import exports
from harmolog.server.door.files import Body, Download, Saved
from harmolog.server.door.requests import TableRequest
from harmolog.server.door.work import Work


class ExportRequest(TableRequest, Saved):
    format: str
    """The table: csv, tsv, parquet, parquet-typed, xlsx. Folders, zipped: submission, datapackage, cbioportal.
    The decisions: spec, sssom, source_to_concept_map.
    An answers file to fill in: questions, questions-xlsx.
    The record: prov-json, prov-jsonld, prov-n, prov-xml, prov-o."""
    for_spreadsheet: bool = False
    """In CSV and TSV, put an apostrophe before cells that a spreadsheet would run as formulas."""
    with_sources: bool = False
    """In a bundle, also put the source files, with all that they hold. It takes a curator."""
    study: str | None = None
    """For cbioportal, the study's identifier. By default it is made of the first dataset's name."""
    cancer_type: str = "mixed"
    """For cbioportal, the portal's abbreviation of the cancer, such as `brca`."""

    @property
    def makes_folder(self) -> bool:
        return self.format in all_formats() and all_formats()[self.format].is_folder


@dataclass(frozen=True)
class Rendered:
    content: bytes | Body
    sources: list[str]
    """The entities that it was made from."""
    notes: list[str] = field(default_factory=list)
    folder: tuple[str, ...] = ()
    """For the zip of a folder, the names of all files that such a folder may hold."""


@dataclass(frozen=True)
class Format:
    suffix: str
    media_type: str
    render: Callable[[Work, ExportRequest], Rendered]
    is_folder: bool = False


@cache
def all_formats() -> dict[str, Format]:
    modules = (importlib.import_module(f"{exports.__name__}.{m.name}") for m in pkgutil.iter_modules(exports.__path__))
    return {name: format for module in modules for name, format in getattr(module, "FORMATS", {}).items()}


def record_export(work: Work, name: str, media_type: str, format: str, rendered: Rendered) -> Download:
    """The file as a download. Its hash is added to the graph, derived from the entities that it was made from."""
    body = rendered.content if isinstance(rendered.content, Body) else Body(rendered.content)
    record = work.add("export", {"format": format, "sha256": body.sha256(), "size": body.size})
    record.link("wasGeneratedBy", work.activity.id).link("wasDerivedFrom", *rendered.sources)
    return Download(name=name, media_type=media_type, body=body, notes=tuple(rendered.notes), folder=rendered.folder)
