"""A request whose files are stored unread, for a worker to read."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from sqlalchemy import Connection
from sqlmodel import col

from harmolog.lineage.contents import blocks
from harmolog.lineage.graph.batch import Record
from harmolog.lineage.graph.reading import among, find_nodes, read_payload
from harmolog.lineage.graph.tables import Node
from harmolog.lineage.queries.datasets import Dataset
from harmolog.primitives.errors import InputError
from harmolog.primitives.tables import limits
from harmolog.server.door.files import File
from harmolog.server.door.operation import In, Request
from harmolog.server.door.work import Work
from harmolog.server.errors import NotFound
from harmolog.server.sources.datasets import stored_copy


def store_uploads(work: Work, request: Request, datasets: Sequence[str]) -> list[str]:
    """Gives their ids. They and the request go with the erasure of any of the `datasets` that they are to become."""
    records = []
    for field, value in request:
        for file in value if isinstance(value, list) else [value]:
            if isinstance(file, File):
                records.append(_store(work, file, {"field": field, "datasets": list(datasets)}))
    ids = [record.id for record in records]
    work.about.update(ids)
    for record in records:
        record.about = tuple(ids)
    return ids


def _store(work: Work, file: File, attributes: Mapping[str, Any]) -> Record:
    limits.check_bytes(file.name, file.size)
    work.caller.progress(f"Storing {file.base_name}")
    record = work.add("upload", {"file": file.base_name, **attributes}, payload={"name": file.name})
    try:
        with file.on_disk() as path, path.open("rb") as content:
            stored = blocks.store_file(work.batch, record.id, content)
    except OSError as error:
        raise InputError(f"Cannot read {file.name}: {error.strerror}.") from None
    record.attributes |= {"sha256": stored.sha256, "size": stored.size}
    return record.link("wasGeneratedBy", work.activity.id)


@contextmanager
def uploaded_request(work: Work, ids: Sequence[str], model: type[In]) -> Iterator[In]:
    """The request that brought these uploads to the operation's project, with private copies of its files."""
    own = col(Node.project_id) == work.project_id, col(Node.type) == "upload"
    if not (uploads := find_nodes(work.connection, among(Node.id, ids), *own, links=True)):
        raise NotFound("upload", ", ".join(ids), ())
    given = read_payload(work.connection, uploads[0].objects("wasGeneratedBy")[0])["request"]
    files: dict[str, list[File]] = {}
    with ExitStack() as copies:
        for upload in uploads:
            name = read_payload(work.connection, upload.id)["name"]
            # An empty file has no blocks.
            copy = upload.attributes["size"] and copies.enter_context(stored_copy(work.connection, upload.id, name))
            files.setdefault(upload.attributes["field"], []).append(File.at(copy, name) if copy else File(name=name))
        yield model.parse(given | {f: found if isinstance(given[f], list) else found[0] for f, found in files.items()})


def uploads_of(connection: Connection, project_id: str, name: str, versions: Sequence[Dataset]) -> list[str]:
    """Those that were to become the dataset, whether or not they could be read, and those with a version's bytes."""
    hashes = {version.sha256 for version in versions}
    uploads = find_nodes(connection, col(Node.project_id) == project_id, col(Node.type) == "upload")
    return [u.id for u in uploads if name in u.attributes["datasets"] or u.attributes["sha256"] in hashes]
