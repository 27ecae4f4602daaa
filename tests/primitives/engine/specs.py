"""Small specs and tables, written briefly."""

from dataclasses import asdict

import pyarrow as pa

from harmolog.primitives.engine.local.prepared import prepare
from harmolog.primitives.engine.spec import Spec, SpecDataset
from harmolog.primitives.engine.steps.check import Check
from harmolog.primitives.engine.steps.map import MapColumn
from harmolog.primitives.engine.steps.registry import parse_step
from harmolog.primitives.engine.trace import Tracer
from harmolog.primitives.standards.standard import Attribute, Standard
from harmolog.primitives.tables.table import Reading, Table


def table(*lines):
    header, *rows = (line.split(",") for line in lines)
    return pa.table({name: pa.array([row[at] for row in rows], pa.string()) for at, name in enumerate(header)})


def lines_of(cells):
    return [",".join(row.values()) for row in cells.to_pylist()]


def mapped(source, attribute, **options):
    dataset, column = source.split(".")
    return MapColumn(dataset=dataset, column=column, attribute=attribute, **options)


def spec_with(*steps, datasets="a", attributes=()):
    """An attribute that is not given is text."""
    given = {attribute.name: attribute for attribute in attributes}
    names = dict.fromkeys(step.attribute for step in steps if isinstance(step, MapColumn))
    standard = Standard(name="s", version="1", attributes=[given.get(n, Attribute(name=n, type="text")) for n in names])
    return Spec(standard=standard, datasets=[SpecDataset(name=name) for name in datasets], steps=steps)


def traced(spec, tables, output, row, attribute):
    return Tracer(spec, lambda name, at: tables[name].to_pylist()[at]).trace(output.origins.to_pylist()[row], attribute)


def steps_of(tables, *rows, dataset="a"):
    """From rows of an answers file."""
    steps = []
    for kind, *words in rows:
        shaped = prepare(steps, tables).tables
        step = parse_step(kind, dataset, *words, {name: cells.column_names for name, cells in shaped.items()})
        steps.append(step.fitted(Table(shaped[dataset], Reading())))
    return steps


def checked(spec):
    """With a check for what each step can hide, as a run has."""
    doubts = [doubt for step in spec.steps for doubt in step.doubts(spec.layout())]
    return spec.model_copy(update={"steps": (*spec.steps, *(Check(**asdict(doubt)) for doubt in doubts))})
