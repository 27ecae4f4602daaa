"""A spec, which holds all that a replay needs and nothing that needs a database, and its JSON file."""

import json
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ValidationError

from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.names import ColumnName, Part
from harmolog.primitives.engine.steps.check import Check, checks_among
from harmolog.primitives.engine.steps.default import Default, defaults_among
from harmolog.primitives.engine.steps.map import MapColumn, maps_among
from harmolog.primitives.engine.steps.registry import AnyStep
from harmolog.primitives.engine.steps.step import lay_out
from harmolog.primitives.errors import InputError
from harmolog.primitives.schemas import Described
from harmolog.primitives.standards.standard import Standard
from harmolog.primitives.standards.tables import OutputTable, check_tables
from harmolog.primitives.tables.assumptions import Assumptions
from harmolog.primitives.tables.table import Reading
from harmolog.primitives.wording import quoted

_VERSION = 1
_LARGEST = 256 * 2**20
_HINT = "Write one with `harmolog export RUN --format spec`."


class SpecDataset(Part):
    name: str
    reading: Reading = Reading()


class Spec(Part):
    """How to turn the datasets into one table of the standard's attributes."""

    format: Literal["harmolog-spec"] = "harmolog-spec"
    version: Literal[1] = 1
    standard: Standard
    """The standard, cut down to the attributes of the output, in the output's order."""
    datasets: tuple[SpecDataset, ...]
    steps: tuple[AnyStep, ...]
    left_out: tuple[ColumnName, ...] = ()
    """Columns that feed no attribute."""
    open: tuple[ColumnName, ...] = ()
    """Columns whose attribute awaits an answer."""
    asks: tuple[str, ...] = ()
    """Questions that await an answer, and leave no cell empty meanwhile."""
    assumptions: tuple[Assumptions, ...] = ()
    """What the decisions rested on, by source column. `apply` tests them on each file."""
    tables: tuple[OutputTable, ...] = ()
    """With any, the output is a folder of these, which are made of the one flat table."""

    @property
    def maps(self) -> dict[int, MapColumn]:
        """The steps that map a column to an attribute, by their index."""
        return maps_among(self.steps)

    @property
    def checks(self) -> dict[int, Check]:
        return checks_among(self.steps)

    @property
    def defaults(self) -> dict[int, Default]:
        return defaults_among(self.steps)

    def filled(self) -> list[str]:
        """The attributes that some step fills."""
        layout = self.layout()
        return [name for name in layout.attributes if any(layout.fill(stack, name) for stack in layout.stacks)]

    @property
    def sorts_rows(self) -> bool:
        """Whether its tables take different rows, by what those hold."""
        return any(table.where for table in self.tables)

    def resting_on(self, column: ColumnName) -> list[int]:
        """The map steps whose cells depend on a source column. Where it decides the rows, all of its stack."""
        layout = self.layout()
        reached, stack = layout.made_of([column]), layout.stack_of(column.dataset)
        selects = any(reached.intersection(step.selects_by()) for step in self.steps)
        return [i for i, step in self.maps.items() if step.dataset in stack and (selects or step.reads()[0] in reached)]

    def guarding(self) -> Self:
        """With no text copied that a spreadsheet would run as a formula."""
        texts = {attribute.name for attribute in self.standard.attributes if attribute.type == "text"}
        maps = {index for index, step in self.maps.items() if step.attribute in texts}
        steps = (s.model_copy(update={"guarded": True}) if i in maps else s for i, s in enumerate(self.steps))
        return self.model_copy(update={"steps": tuple(steps)})

    def withholding(self, maps: Collection[int]) -> Self:
        """With these map steps leaving their cells empty."""
        steps = (s.model_copy(update={"withheld": True}) if i in maps else s for i, s in enumerate(self.steps))
        return self.model_copy(update={"steps": tuple(steps)})

    def questions(self) -> list[str]:
        """What awaits an answer, whatever the data."""
        unplaced = [f"the attribute of {name.column!r}" for name in self.open]
        return [question for step in self.steps for question in step.questions()] + unplaced + list(self.asks)

    def layout(self) -> Layout:
        """Refuses a spec that would be wrong with any data."""
        datasets = [dataset.name for dataset in self.datasets]
        if not datasets:
            raise InputError("The spec has no dataset.")
        for what, names in (("dataset", datasets), ("attribute", [a.name for a in self.standard.attributes])):
            if repeated := [name for name, count in Counter(names).items() if count > 1]:
                raise InputError(f"The spec has more than one {what} named {quoted(repeated)}.")
        check_tables(self.tables)
        layout = lay_out(self.steps, datasets, self.standard.by_name)
        layout.names_datasets = self.standard.columns == "any"
        return layout


def load_spec(path: Path | str) -> Spec:
    try:
        with Path(path).open("rb") as file:
            data = file.read(_LARGEST + 1)
    except OSError as error:
        raise InputError(f"Cannot read the spec {path}: {error.strerror}.") from error
    return parse_spec(data, name=str(path))


def parse_spec(text: str | bytes, *, name: str = "The text") -> Spec:
    if len(text) > _LARGEST:
        raise InputError(f"{name} is not a spec, as it is larger than {_LARGEST // 2**20} MB. {_HINT}")
    document = _document(text, name)
    version = document.get("version")
    if isinstance(version, int) and version > _VERSION:
        raise InputError(
            f"{name} is a spec of version {version}, and this Harmolog reads up to version {_VERSION}. "
            "Upgrade Harmolog to use it."
        )
    try:
        # Pydantic's own JSON reader bounds the nesting and refuses text that has no UTF-8 form.
        return Spec.model_validate_json(json.dumps(document))
    except ValidationError as error:
        faults = [_fault(fault["loc"], fault["msg"]) for fault in error.errors()[:10]]
        raise InputError("\n  ".join([f"{name} is not a valid spec:", *faults])) from error


def _fault(place: tuple[int | str, ...], message: str) -> str:
    if "recursion limit" in message:
        return "It is too deeply nested."
    return f"{'.'.join(map(str, place))[:120]}: {message[:300]}" if place else message


def dump_spec(spec: Spec) -> str:
    """The same spec always gives the same text. A field at its default is left out, unless it names the kind."""
    document: dict[str, Any] = {"format": spec.format, "version": spec.version}
    document |= spec.model_dump(mode="json", exclude_defaults=True)
    document["steps"] = [
        {"step": step.step} | fields for step, fields in zip(spec.steps, document["steps"], strict=True)
    ]
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def spec_schema() -> str:
    """The JSON Schema of a spec file."""
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"} | Spec.model_json_schema(
        schema_generator=Described
    )
    return json.dumps(schema | {"required": ["format", *schema["required"]]}, indent=2) + "\n"


def _document(text: str | bytes, name: str) -> dict[str, object]:
    try:
        document = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text, object_pairs_hook=_once)
    except RecursionError:
        raise InputError(f"{name} is not a spec, as it is too deeply nested. {_HINT}") from None
    except ValueError as error:
        raise InputError(f"{name} is not a spec, as it cannot be read as JSON ({error}). {_HINT}") from error
    if not isinstance(document, dict) or document.get("format") != "harmolog-spec":
        raise InputError(f'{name} is JSON but not a spec: it lacks "format": "harmolog-spec". {_HINT}')
    return document


def _once(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """JSON lets a later key replace an earlier one, which would drop a value's mapping in silence."""
    found: dict[str, object] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key!r} stands twice in one object")
        found[key] = value
    return found
