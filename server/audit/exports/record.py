"""Recording that something left Harmolog."""

import hashlib
from collections.abc import Iterable

from harmolog.server.door.files import Download
from harmolog.server.door.work import Work


def record_download(work: Work, download: Download, format: str, sources: Iterable[str]) -> Download:
    """Adds the file's hash to the graph, derived from the entities that it was made from."""
    sha256 = hashlib.sha256(download.content).hexdigest()
    record = work.add("export", {"format": format, "sha256": sha256, "size": len(download.content)})
    record.link("wasGeneratedBy", work.activity.id).link("wasDerivedFrom", *sources)
    return download
