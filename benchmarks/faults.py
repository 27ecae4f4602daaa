"""Many seeded faults in the middle of runs: python -m benchmarks.faults [COUNT] [SEED] [ROWS]

With 300,000 rows, runs stream.
"""

import sys
import tempfile

from tests.server.faults.storm import Storm


def main(count: int = 200, seed: int = 1, rows: int = 3000) -> None:
    with tempfile.TemporaryDirectory() as folder, Storm(folder, seed, rows).running() as storm:
        storm.blow(count)
        damage = storm.damage()
        ((retried,),) = storm.sql("SELECT count(*) FROM harmolog_jobs.procrastinate_jobs WHERE attempts > 1")
    for fault, times in storm.struck.items():
        print(f"{fault:<24}{times:>6}")
    print(f"{'runs':<24}{len(set(storm.acknowledged.values())):>6}")
    print(f"{'answers acknowledged':<24}{len(storm.acknowledged):>6}")
    print(f"{'requests sent again':<24}{storm.resent:>6}")
    print(f"{'jobs tried again':<24}{retried:>6}")
    print(f"{'things wrong afterwards':<24}{len(damage):>6}", *damage, sep="\n")
    sys.exit(bool(damage))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
