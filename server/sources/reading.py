"""How a caller's files are to be read."""

from harmolog.primitives.standards.redcap_export import with_dictionary
from harmolog.primitives.tables.read import read_table
from harmolog.primitives.tables.table import Reading
from harmolog.server.door.files import File


def reading_of(reading: Reading | None, dictionary: File | None) -> Reading | None:
    if dictionary is None:
        return reading
    with dictionary.on_disk() as path:
        return with_dictionary(reading, read_table(path, name=dictionary.name))
