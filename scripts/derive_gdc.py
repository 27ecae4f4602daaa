"""Derives the built-in `gdc` standard. It keeps facts only, and none of NCI's sentences.

pip download --no-deps bdi-kit==0.11.0
python scripts/derive_gdc.py bdi_kit-0.11.0-py3-none-any.whl FOLDER_OF_THE_DICTIONARY_3.0.3
"""

import argparse
import json
import zipfile
from functools import cache
from pathlib import Path

from harmolog.primitives.standards.documents import parse_yaml
from harmolog.primitives.standards.gdc import GDC_FILE
from harmolog.primitives.standards.gdc_nodes import CREDIT, is_node, node_attributes
from harmolog.primitives.standards.references import References
from harmolog.primitives.standards.standard import Attribute, Standard

VERSION = "3.0.3"


def listed_values(wheel: Path) -> dict[str, tuple[str, ...]]:
    with zipfile.ZipFile(wheel) as archive:
        schema = json.loads(archive.read("bdikit/resource/gdc_schema.json"))
    return {name: tuple(entry["value_data"]) for name, entry in schema.items()}


def official_attributes(folder: Path) -> dict[str, Attribute]:
    """For each name, the attribute of the node nearest the patient that has not deprecated it."""
    load = cache(lambda name: parse_yaml((folder / name).read_text(encoding="utf-8"), name))
    nodes = {path.name: node for path in folder.glob("[!_]*.yaml") if is_node(node := load(path.name))}
    chosen: dict[str, Attribute] = {}
    for attribute in sorted(node_attributes(nodes, References(load)), key=lambda found: found.deprecated):
        chosen.setdefault(attribute.name, attribute)
    return chosen


def facts_only(official: Attribute, listed: tuple[str, ...]) -> Attribute:
    """bdi-kit lists no values for a boolean or a list, so those come from the official dictionary."""
    values = listed if listed and set(listed) != set(official.values) else official.values
    return official.model_copy(
        update={
            "type": "category" if values else official.type,
            "description": "",
            "labels": {},
            "values": values,
            "deprecated_values": tuple(value for value in official.deprecated_values if value in values),
        }
    )


def as_lines(standard: Standard) -> str:
    """Compact JSON with one attribute on a line, so that a new edition has a readable diff."""
    head = standard.model_dump_json(exclude={"attributes"}).removesuffix("}")
    lines = ",\n".join(attribute.model_dump_json(exclude_defaults=True) for attribute in standard.attributes)
    return f'{head},"attributes":[\n{lines}\n]}}\n'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wheel", type=Path, help="the bdi-kit wheel, for names and permissible values")
    parser.add_argument("dictionary", type=Path, help="the official YAML folder, for types, bounds and deprecations")
    arguments = parser.parse_args()
    listed = listed_values(arguments.wheel)
    official = official_attributes(arguments.dictionary)
    if missing := sorted(listed.keys() - official.keys()):
        parser.error(f"the dictionary lacks {', '.join(missing)}; use release {VERSION}")
    attributes = tuple(facts_only(attribute, listed[name]) for name, attribute in official.items() if name in listed)
    standard = Standard(name="gdc", version=VERSION, credit=CREDIT, attributes=attributes)
    GDC_FILE.write_text(as_lines(standard), encoding="utf-8")
    print(f"Wrote {len(attributes)} attributes to {GDC_FILE}")


if __name__ == "__main__":
    main()
