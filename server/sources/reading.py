"""How a caller's files are to be read."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.readers.redcap import is_dictionary
from harmolog.primitives.standards.redcap_export import columns_described, with_dictionary
from harmolog.primitives.tables.read import read_table, reopen
from harmolog.primitives.tables.table import Reading
from harmolog.server.door.files import File


def reading_of(reading: Reading | None, dictionary: File | None) -> Reading | None:
    if dictionary is None:
        return reading
    with dictionary.on_disk() as path:
        return with_dictionary(reading, read_table(path, name=dictionary.name))


@contextmanager
def with_readings(files: Sequence[File], reading: Reading | None) -> Iterator[dict[int, tuple[File, Reading | None]]]:
    """The files of data, by their position. A REDCap dictionary among them goes with each that is mostly its fields."""
    with ExitStack() as stack:
        paths = [stack.enter_context(file.on_disk()) for file in files]
        # A pipe can be read only once, so its copy takes its place.
        found = {at: (File.at(path, files[at].name), reading) for at, path in enumerate(paths)}
        headers = [reopen(paths[at], reading or Reading(), name=files[at].name).columns for at in found if files[1:]]
        tables = {
            at: read_table(paths[at], name=files[at].name) for at, own in enumerate(headers) if is_dictionary(own)
        }
        dictionaries = {at: fields for at, table in tables.items() if (fields := set(columns_described(table)))}
        found = {at: each for at, each in found.items() if at not in dictionaries}
        for own, fields in dictionaries.items():
            exports = [at for at in found if 2 * len(fields.intersection(headers[at])) > len(headers[at])]
            if not exports:
                raise InputError(f"{files[own].name} is a REDCap dictionary of none of the other files. Leave it out.")
            found |= {at: (found[at][0], with_dictionary(found[at][1], tables[own])) for at in exports}
        yield found
