"""How a caller's files are to be read."""

from harmolog.primitives.tables import read
from harmolog.primitives.tables.table import Reading
from harmolog.server.door.files import File


def reading_of(reading: Reading | None, dictionary: File | None) -> Reading | None:
    if dictionary is None:
        return reading
    with dictionary.on_disk() as path:
        return read.with_dictionary(reading, read.read_table(path, name=dictionary.name))
