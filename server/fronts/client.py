"""The front for Python."""

import hashlib
import os
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, get_args, get_origin

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from harmolog.primitives.deliver.typed import typed_frame
from harmolog.primitives.errors import UnknownName
from harmolog.primitives.scratch import scratch_file
from harmolog.primitives.tables.frames import from_frame
from harmolog.primitives.tables.write import write_stream
from harmolog.server.door.door import Door, local_caller
from harmolog.server.door.files import File
from harmolog.server.operations.catalog import all_operations
from harmolog.server.settings import Settings


class Client:
    """Performs the operations of the REST API in this process, on the same record as the command.

    Use it in a `with` block, which lets go of the database. What is not given comes from the environment.
    """

    def __init__(
        self, *, home: str | os.PathLike[str] | None = None, database_url: str | None = None, user: str | None = None
    ) -> None:
        settings = Settings.from_environment()
        if home is not None:
            # A home that is named here must not lose to a database that the environment names.
            settings = replace(settings, home=Path(home).expanduser(), database_url=None)
        settings = replace(settings, database_url=database_url or settings.database_url, user=user or settings.user)
        self._door = Door(settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._door.__exit__()
        self._door = Door(self._door.settings)

    @property
    def operations(self) -> list[str]:
        """The names that `perform` takes. They are the operation ids of the OpenAPI document."""
        return sorted(name for name, operation in all_operations().items() if operation.route)

    def perform(self, operation: str, /, **fields: Any) -> Any:
        """The operation's result, as a pydantic model. A field that takes a file takes a path or a DataFrame."""
        if operation not in self.operations:
            raise UnknownName("operation", operation, self.operations)
        found = all_operations()[operation]
        known = found.request.model_fields
        if unknown := [name for name in fields if name not in known]:
            raise UnknownName("field", unknown[0], known, place=f"operation {operation}")
        with ExitStack() as copies:
            given = {name: _field(known[name].annotation, value, copies) for name, value in fields.items()}
            return self._door.perform(found, found.request.parse(given), local_caller(self._door, "python"))

    def output(self, run: str = "latest", *, output: str | None = None, table: str | None = None) -> pd.DataFrame:
        """A run's output, or one table of its submission, with categories, nullable numbers and dates.

        It is recorded as an export. `attrs` has the `units`, and `notes` such as that the output is a draft.
        """
        made = self.perform("export", run=run, output=output, table=table, format="parquet-typed")
        cells = pq.read_table(pa.BufferReader(made.content))
        frame = typed_frame(cells)
        units = {field.name: unit.decode() for field in cells.schema if (unit := (field.metadata or {}).get(b"unit"))}
        frame.attrs = {"units": units, "notes": list(made.notes)}
        return frame


def _field(annotation: Any, value: object, copies: ExitStack) -> object:
    if File not in (annotation, *get_args(annotation)):
        return value
    if get_origin(annotation) is list:
        return [_file(item, copies) for item in (value if isinstance(value, list | tuple) else [value])]
    return _file(value, copies)


def _file(value: object, copies: ExitStack) -> object:
    if isinstance(value, str | os.PathLike):
        return File.at(Path(value))
    if not isinstance(value, pd.DataFrame):
        return value
    # Parquet, because nothing about it has to be detected when it is read back.
    path = copies.enter_context(scratch_file("table.parquet"))
    with path.open("wb") as sink:
        write_stream(from_frame(value).cells, sink, "parquet")
    # Under one name, unrelated frames would be versions of one dataset, and share their codes and units.
    with path.open("rb") as written:
        return File.at(path, f"table-{hashlib.file_digest(written, 'sha256').hexdigest()[:8]}.parquet")
