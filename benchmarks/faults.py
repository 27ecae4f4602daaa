"""Many seeded faults in the middle of runs: python -m benchmarks.faults [COUNT] [SEED]"""

import multiprocessing
import sys
import tempfile

from tests.server.faults.storm import LONG_ROWS, Storm

# Each killed process is forked anew from one that has imported these.
_FRONTS = ("serving", "cli.main", "worker.worker")


def main(count: int = 1000, seed: int = 1) -> None:
    multiprocessing.set_forkserver_preload(
        [*(f"harmolog.server.fronts.{n}" for n in _FRONTS), Storm.__module__, "pandas"]
    )
    with tempfile.TemporaryDirectory() as folder, Storm(folder, seed).running() as storm:

        def tell() -> None:
            if not storm.struck.total() % 20:
                print(f"{storm.struck.total()} faults, {len(storm.expected)} runs", file=sys.stderr, flush=True)

        storm.blow(count, tell)
        damage = storm.damage()
        ((retried,),) = storm.sql("SELECT count(*) FROM harmolog_jobs.procrastinate_jobs WHERE attempts > 1")
        ((long,),) = storm.sql(
            f"SELECT count(*) FROM node WHERE type = 'dataset' AND attributes->>'rows' = '{LONG_ROWS}'"
        )
    print(f"{'':<24}{'all':>6}{'amid a stream':>16}{'with pieces uncommitted':>26}")
    for fault, times in storm.struck.items():
        print(f"{fault:<24}{times:>6}{storm.amid_stream[fault]:>16}{storm.amid_storing[fault]:>26}")
    counts = {
        "runs": len(storm.expected),
        f"runs of {LONG_ROWS:,} rows": long,
        "answers acknowledged": len(storm.acknowledged),
        "requests sent again": storm.resent,
        "jobs tried again": retried,
        "jobs retried by hand": len(storm.given_up),
        "things wrong afterwards": len(damage),
    }
    print(*(f"{name:<24}{number:>6}" for name, number in counts.items()), *damage, sep="\n")
    sys.exit(bool(damage))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
