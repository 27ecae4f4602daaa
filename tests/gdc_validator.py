"""Judges a folder of TSVs by the GDC's own YAML, with jsonschema. It shares no code with Harmolog."""

import csv
from collections import Counter
from functools import cache

import yaml
from jsonschema import Draft4Validator


class Dictionary:
    def __init__(self, folder):
        self.document = cache(lambda name: yaml.load((folder / name).read_text(encoding="utf-8"), yaml.CSafeLoader))
        self.schema = cache(lambda node: self._resolved(self.document(f"{node}.yaml"), f"{node}.yaml"))

    def _resolved(self, part, here):
        """As the GDC reads `$ref`: what it names is merged into the mapping that holds it. Terms are only prose."""
        if isinstance(part, list):
            return [self._resolved(item, here) for item in part]
        if not isinstance(part, dict):
            return part
        merged, references = {}, part.get("$ref", [])
        for reference in [references] if isinstance(references, str) else references:
            name, _, path = reference.partition("#")
            if not name.startswith("_terms"):
                found = self.document(name or here)
                for key in path.strip("/").split("/"):
                    found = found[key]
                merged |= self._resolved(found, name or here)
        return merged | {key: self._resolved(value, here) for key, value in part.items() if key != "$ref"}

    def faults(self, folder):
        tables = read_folder(folder)
        found = [] if "case" in tables else ["there is no case.tsv"]
        for node, rows in tables.items():
            schema = self.schema(node)
            validator = Draft4Validator({k: schema[k] for k in ("properties", "required", "additionalProperties")})
            for row in rows:
                record = _record(row, schema["properties"])
                found += [f"{node}: {error.message[:150]}" for error in validator.iter_errors(record)]
                found += [f"{node}: has the type {row['type']}"] * (row["type"] != node)
                found += [f"{node}: sets {name}" for name in schema["systemProperties"] if name in record]
                found += [f"{node}: lacks a link" for link in schema["links"] if not _is_linked(link, record)]
            ids = Counter(row["submitter_id"] for row in rows)
            found += [f"{node}: repeats {id}" for id, count in ids.items() if count > 1]
            found += [fault for link in _flat(schema["links"]) for fault in _link_faults(link, rows, tables)]
        return found


def read_folder(folder):
    tables = {}
    for path in folder.glob("*.tsv"):
        with path.open(encoding="utf-8", newline="") as file:
            tables[path.stem] = list(csv.DictReader(file, delimiter="\t"))
    return tables


def _record(row, properties):
    """As the submission service reads a row: an empty cell is absent, `null` is null, and a dot makes a link."""
    record = {}
    for name, cell in ((name, cell) for name, cell in row.items() if cell):
        link, _, field = name.partition(".")
        record[link] = {field: cell} if field else _typed(cell, properties.get(name, {}))
    return record


def _typed(cell, schema):
    forms = [schema, *schema.get("oneOf", ()), *schema.get("anyOf", ())]
    types = str([form.get("type") for form in forms])
    if cell == "null":
        return None
    if "array" in types:
        return cell.split("|")
    if "boolean" in types:
        return {"true": True, "false": False}.get(cell, cell)
    return float(cell) if "number" in types else int(cell) if "integer" in types else cell


def _is_linked(link, record):
    present = sum(each["name"] in record for each in _flat([link]))
    return (present or not link.get("required")) and not (link.get("exclusive") and present > 1)


def _flat(links):
    return [each for link in links for each in (_flat(link["subgroup"]) if "subgroup" in link else [link])]


def _link_faults(link, rows, tables):
    named = Counter(filter(None, (row.get(f"{link['name']}.submitter_id") for row in rows)))
    known = {row["submitter_id"] for row in tables.get(link["target_type"], ())}
    yield from (f"no {link['target_type']} is {id}" for id in named if id not in known)
    if link["multiplicity"] == "one_to_one":
        yield from (f"{id} has {count} children" for id, count in named.items() if count > 1)
