"""Derives the built-in `omop` standard of the official field list and omop.toml. It keeps none of OHDSI's sentences.

python scripts/derive_omop.py OMOP_CDMv5.4_Field_Level.csv
"""

import argparse
import tomllib
from collections.abc import Iterator
from pathlib import Path

from harmolog.primitives.standards.built_in import file_of
from harmolog.primitives.standards.coding import NO_CONCEPT, Coding
from harmolog.primitives.standards.readers.omop_fields import CREDIT, Field, fields_in
from harmolog.primitives.standards.standard import Attribute, Standard
from harmolog.primitives.standards.tables import OutputTable, TableColumn
from harmolog.primitives.tables.read import read_table

VERSION = "5.4"
FACTS = tomllib.loads(Path(__file__).with_name("omop.toml").read_text(encoding="utf-8"))
# Its end and its value may change in the next delivery, and its concept with the next vocabulary.
EVENT_KEY = ("person", "visit", "code_source_value", "start")


def derive(field_list: Path) -> Standard:
    fields = fields_in(read_table(field_list))
    tables = [_table(name, facts, [f for f in fields if f.table == name]) for name, facts in FACTS["tables"].items()]
    plain = [Attribute(name=name, **facts) for name, facts in FACTS["attributes"].items()]
    coded = [attribute for name, facts in FACTS["concepts"].items() for attribute in _coded(name, **facts)]
    synonyms = {name: tuple(names.split(", ")) for name, names in FACTS["synonyms"].items()}
    attributes = tuple(each.model_copy(update={"synonyms": synonyms.get(each.name, ())}) for each in (*plain, *coded))
    whole = {"attributes": attributes, "columns": "all", "tables": tuple(tables), "only_tables": True}
    return Standard(name="omop", version=VERSION, credit=CREDIT, **whole)


def _coded(name: str, description: str, labels: dict | None = None, coding: dict | None = None) -> Iterator[Attribute]:
    own = {"source_value": f"{name}_source_value", "source_concept": None if labels else f"{name}_source_concept_id"}
    full = Coding(**own, **coding or {})
    labels = labels | {NO_CONCEPT: "No matching concept"} if labels else {}
    fixed = {"type": "category", "values": tuple(labels), "labels": labels} if labels else {"type": "text"}
    yield Attribute(name=name, description=description, coding=full, **fixed)
    domains = tuple(table["domain"] for table in FACTS["tables"].values() if "domain" in table)
    for role, companion in full.companions.items():
        kind = {"type": "category", "values": domains} if role == "domain" else {"type": "text"}
        yield Attribute(name=companion, system=True, **kind)


def _table(name: str, facts: dict, fields: list[Field]) -> OutputTable:
    recipes = {
        pattern.replace("*", prefix): recipe
        for pattern, recipe in (FACTS["fields"] | facts.get("fields", {})).items()
        for prefix in facts.get("prefix", [name])
    }
    columns = [_column(field, {"id_of": name} if field.is_key else recipes.get(field.name, {})) for field in fields]
    if "domain" in facts:
        rows = {"where": {"domain": (facts["domain"],)}, "key": EVENT_KEY, "merges": "never"}
    else:
        rows = {"key": facts["key"], "having": facts.get("having", ())}
    return OutputTable(name=name, columns=tuple(columns), ids="number", **rows)


def _column(field: Field, recipe: dict) -> TableColumn:
    if field.required and not recipe:
        raise SystemExit(f"omop.toml says nothing of {field.table}.{field.name}, which is required.")
    own = {"part": FACTS["parts"].get(recipe.get("part")), "longest": field.longest if recipe else None}
    return TableColumn(name=field.name, required=field.required, **recipe | own)


def as_lines(standard: Standard) -> str:
    """With one attribute or column on a line, so that a change has a readable diff."""
    return standard.model_dump_json(exclude_defaults=True).replace('{"name":', '\n{"name":').strip() + "\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("field_list", type=Path, help="the official CSV file")
    file_of("omop").write_text(as_lines(derive(parser.parse_args().field_list)), encoding="utf-8")
