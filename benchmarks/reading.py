"""CPU seconds to read and profile a synthetic CSV, at ten times the rows and at ten times the columns."""

from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import pyarrow as pa

from harmolog.primitives.tables.profile import profile_table
from harmolog.primitives.tables.read import read_table
from harmolog.primitives.tables.write import write_table


def measure(path: Path, rows: int, columns: int) -> str:
    cells = pa.chunked_array([pa.array([f"Stage {row % 7}" for row in range(1000)] * 100)] * (rows // 100_000))
    write_table(pa.table({f"c{column}": cells for column in range(columns)}), path)
    start = process_time()
    table = read_table(path)
    read = process_time()
    profile_table(table)
    return f"| {rows:,} x {columns} | {read - start:.2f} | {process_time() - read:.2f} |"


if __name__ == "__main__":
    print("| Rows x columns | Read, CPU s | Profile, CPU s |\n|---|---|---|")
    with TemporaryDirectory() as folder:
        for shape in ((100_000, 11), (1_000_000, 11), (100_000, 110)):
            print(measure(Path(folder, "table.csv"), *shape))
