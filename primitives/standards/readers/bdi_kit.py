"""bdi-kit's lists of values. They have no types; where they are the GDC's, the built-in standard supplies those."""

from harmolog.primitives.standards.documents import Schema, as_mapping, as_text
from harmolog.primitives.standards.gdc import gdc
from harmolog.primitives.standards.source import Source
from harmolog.primitives.standards.standard import Attribute, Standard


def read(source: Source) -> Standard | None:
    parts = source.mapping.get("attributes", source.mapping)
    if not isinstance(parts, dict) or not any(
        isinstance(part, dict) and "value_data" in part for part in parts.values()
    ):
        return None
    entries = {name: as_mapping(entry, f"Attribute {name!r}") for name, entry in as_mapping(parts, "It").items()}
    known = gdc().by_name if len(entries.keys() & gdc().by_name.keys()) > len(entries) / 2 else {}
    attributes = (_listed(known.get(name) or Attribute(name=name, type="text"), e) for name, e in entries.items())
    return Standard(name="", version="", credit=gdc().credit if known else "", attributes=tuple(attributes))


def _listed(base: Attribute, entry: Schema) -> Attribute:
    values = tuple(filter(None, as_mapping(entry.get("value_data"), f"'value_data' of {base.name!r}"))) or base.values
    description = entry.get("attribute_description") or entry.get("column_description")
    return base.model_copy(
        update={
            "type": "category" if values else base.type,
            "description": as_text(description, f"The description of {base.name!r}"),
            "values": values,
            "deprecated_values": tuple(value for value in base.deprecated_values if value in values),
        }
    )
