"""The figures for memory: `python -m benchmarks.memory [replay|columns|scale]...`."""

import sys
import tempfile
from pathlib import Path

from benchmarks import memory_columns, memory_replay, memory_scale
from benchmarks.memory_session import open_session

PARTS = {"replay": memory_replay.report, "columns": memory_columns.report, "scale": memory_scale.report}


def main() -> None:
    if unknown := set(sys.argv[1:]) - PARTS.keys():
        raise SystemExit(f"There is no part {', '.join(unknown)}. Choose from {', '.join(PARTS)}.")
    for name in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory(prefix="harmolog-") as home, open_session(Path(home)) as session:
            PARTS[name](session)
        print(flush=True)


if __name__ == "__main__":
    main()
