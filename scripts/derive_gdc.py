"""Derives the built-in `gdc` standard. It keeps facts only, and none of NCI's sentences.

python scripts/derive_gdc.py FOLDER_OF_THE_DICTIONARY_3.0.3
"""

import argparse
from functools import cache, partial
from pathlib import Path

from harmolog.primitives.standards.built_in import file_of
from harmolog.primitives.standards.readers.gdc_dictionary import CREDIT, node_attributes, nodes_in, with_submission
from harmolog.primitives.standards.source import open_source, parse_member
from harmolog.primitives.standards.standard import Attribute, Standard

VERSION = "3.0.3"


def derive(dictionary: Path) -> Standard:
    """For each name, the attribute of the node nearest the patient that has not deprecated it."""
    folder = open_source(dictionary).folder
    load = cache(partial(parse_member, folder))
    nodes = nodes_in(folder, load)
    closed = {n["id"] for n in nodes.values() if n["category"] == "administrative" and n.get("submittable") is False}
    chosen: dict[str, Attribute] = {}
    for attribute in sorted(node_attributes(nodes, load), key=lambda found: found.deprecated):
        # The GDC itself describes its centres and programs, so a patient's `name` must not pass for theirs.
        facts = {"description": "", "labels": {}, "system": attribute.system or attribute.node in closed}
        chosen.setdefault(attribute.name, attribute.model_copy(update=facts))
    standard = Standard(name="gdc", version=VERSION, credit=CREDIT, attributes=tuple(chosen.values()))
    return with_submission(standard, nodes, load)


def as_lines(standard: Standard) -> str:
    """Compact JSON with one attribute or table on a line, so that a new edition has a readable diff."""
    head = standard.model_dump_json(exclude={"attributes", "tables"}, exclude_defaults=True).removesuffix("}")
    attributes, tables = (
        ",\n".join(part.model_dump_json(exclude_defaults=True) for part in parts)
        for parts in (standard.attributes, standard.tables)
    )
    return f'{head},"attributes":[\n{attributes}\n],"tables":[\n{tables}\n]}}\n'


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dictionary", type=Path, help="the official YAML folder")
    file_of("gdc").write_text(as_lines(derive(parser.parse_args().dictionary)), encoding="utf-8")
