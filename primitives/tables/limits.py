"""How large a table may be. Past these, reading stops at once."""

from harmolog.primitives.errors import InputError

MAX_BYTES = 64 * 2**30
"""For a file, for what an archive unpacks to, and for the text of all cells."""
MAX_COLUMNS = 20_000
MAX_ROWS = 500_000_000
MAX_CELLS = 10_000_000_000
MAX_HELD_BYTES = 3 * 2**30
"""For the cells of a table that some work needs in memory at once."""
MAX_HELD_ROWS, MAX_HELD_CELLS = 10_000_000, 200_000_000
"""The same, where the size is known before the work starts."""
MAX_CELL_BYTES = 2**20
MAX_ROW_BYTES = 16 * 2**20
MAX_UNSTREAMED_BYTES = 2 * 2**30
"""For what is unpacked at once: a workbook, or a batch of a Parquet file."""
MAX_UNSTREAMED_CELLS = 50_000_000
"""For workbooks and the files of statistical packages, which are read whole."""
MAX_PARSER_MEMORY = 8 * 2**30
MAX_PARSER_SECONDS = 600


def check_bytes(name: str, size: int, verb: str = "holds", *, streamed: bool = True) -> None:
    if size > (limit := MAX_BYTES if streamed else min(MAX_BYTES, MAX_UNSTREAMED_BYTES)):
        raise InputError(f"{name} {verb} more than the limit of {limit / 2**30:g} GiB. Split it into several files.")


def check_held(name: str, size: int) -> None:
    if size > MAX_HELD_BYTES:
        raise InputError(
            f"{name} has more than {MAX_HELD_BYTES / 2**30:g} GiB of cells, the limit for work that needs them all in "
            "memory. Split it into several files."
        )


def check_held_shape(work: str, rows: int, columns: int) -> None:
    if rows > MAX_HELD_ROWS or rows * columns > MAX_HELD_CELLS:
        raise InputError(
            f"{work} holds a table in memory, and so takes at most {MAX_HELD_ROWS:,} rows and {MAX_HELD_CELLS:,} "
            f"cells. This one has {rows:,} rows and {rows * columns:,} cells. Split its files, and run each part."
        )


def check_shape(name: str, rows: int, columns: int, *, streamed: bool = True) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{name} has {columns:,} columns; the limit is {MAX_COLUMNS:,}. Keep only those you need.")
    if rows > MAX_ROWS:
        raise InputError(f"{name} has more than the limit of {MAX_ROWS:,} rows. Split it into several files.")
    limit, advice = (MAX_CELLS, "Split it into several files") if streamed else (MAX_UNSTREAMED_CELLS, "Save it as CSV")
    if rows * columns > limit:
        raise InputError(f"{name} has more than the limit of {limit:,} cells ({rows:,} x {columns:,}). {advice}.")
