"""Which file is which dataset of a spec. Their order says nothing, since a slip in it would go unseen."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from harmolog.primitives.engine.spec import Spec, SpecDataset
from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.read import is_same_file, reopen
from harmolog.primitives.wording import counted, quoted


def bind(spec: Spec, paths: Sequence[Path], names: Sequence[str]) -> list[Path]:
    """The files in the order of the spec's datasets. `names` holds for each file its own name, or its dataset's."""
    datasets, layout = list(spec.datasets), spec.layout()
    if not len(paths) == len(names) == len(datasets):
        given = f"{len(paths)}" if len(paths) != len(datasets) else counted(len(names), "name")
        raise InputError(
            f"The spec reads {counted(len(datasets), 'file')} ({quoted(layout.datasets)}), and got {given}."
        )

    def is_the_same_file(dataset: SpecDataset, at: int) -> bool:
        with suppress(InputError):
            return is_same_file(paths[at], dataset.reading)
        return False

    def has_its_columns(dataset: SpecDataset, at: int) -> bool:
        with suppress(InputError):
            return set(layout.needed(dataset.name)) <= set(reopen(paths[at], dataset.reading).reading.columns)
        return False

    signs: list[Callable[[SpecDataset, int], bool]] = [
        lambda dataset, at: dataset.name == names[at],
        is_the_same_file,
        lambda dataset, at: _words(dataset.name) in _words(names[at]),
        has_its_columns,
    ]
    bound, free = {}, list(range(len(paths)))
    for sign in signs:
        fitting = {d.name: [at for at in free if len(free) > 1 and sign(d, at)] for d in datasets}
        for name, places in fitting.items():
            if len(places) == 1 == list(fitting.values()).count(places):
                bound[name] = paths[places[0]]
                free.remove(places[0])
        datasets = [dataset for dataset in datasets if dataset.name not in bound]
    if len(free) > 1:
        raise InputError(
            f"Cannot tell which of {quoted(names[at] for at in free)} is which of the spec's datasets "
            f"{quoted(dataset.name for dataset in datasets)}. Name the files after them, or give --dataset for each."
        )
    return [bound.get(name) or paths[free[0]] for name in layout.datasets]


def _words(name: str) -> str:
    return " ".join(["", *re.findall(r"[^\W\d_]+|\d+", name.casefold()), ""])
