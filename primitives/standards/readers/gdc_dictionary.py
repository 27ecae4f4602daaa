"""The official GDC dictionary: its nodes as attributes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache, partial

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.documents import Schema, as_list, as_mapping, as_text, as_texts, inside
from harmolog.primitives.standards.gdc import FACTS
from harmolog.primitives.standards.properties import merged, property_attribute, takes_null
from harmolog.primitives.standards.references import References
from harmolog.primitives.standards.source import Source, parse_member
from harmolog.primitives.standards.standard import Attribute, Standard
from harmolog.primitives.standards.tables import OutputTable, TableColumn

CREDIT = "GDC data dictionary, Genomic Data Commons, US National Cancer Institute"
_ID = "submitter_id"

Load = Callable[[str], object]


def read(source: Source) -> Standard | None:
    """From the YAML files, or from the API's JSON, which names each part as its file does without the extension."""
    parts = {"node": source.mapping} if _is_node(source.mapping) else source.mapping
    if source.folder:
        # Files are parsed only when something refers to them, which spares most of the dictionary's bulk.
        return _dictionary(source.folder, cache(partial(parse_member, source.folder)))
    named = {_stem(name): part for name, part in parts.items() if isinstance(part, dict)}
    return _dictionary(named, lambda name: named.get(_stem(name))) if any(map(_is_node, parts.values())) else None


def nodes_in(names: Iterable[str], load: Load) -> dict[str, Schema]:
    """By the name of their document, the patient's nodes first."""
    nodes = {}
    for name in names:
        if not name.startswith("_") and _stem(name) != "metaschema":
            if not _is_node(load(name)):
                raise InputError(f"{name} lacks a node's id, category or properties. Restore it or remove it.")
            nodes[name] = as_mapping(load(name), name)
    return dict(sorted(nodes.items(), key=lambda item: _rank(item[1])))


def node_attributes(nodes: dict[str, Schema], load: Load) -> Iterator[Attribute]:
    """Every property of every node, under its bare name."""
    references = References(load, also=("common", "term"))
    for document, node in nodes.items():
        with inside(f"Node {document}"):
            links = (as_text(link.get("name"), "A link's name") for link, _ in _links(node.get("links")))
            system = {*as_texts(node.get("systemProperties"), "'systemProperties'"), *links}
            for name, schema in references.properties(node["properties"], document).items():
                yield _attribute(name, schema, node, system=name in system or name in FACTS["system"])


def _dictionary(names: Iterable[str], load: Load) -> Standard:
    """A name that several nodes use is `node.name`, unless just one of them takes it from submitters today."""
    nodes = nodes_in(names, load)
    attributes = list(filter(_is_target, node_attributes(nodes, load)))
    closed = {node["id"] for node in nodes.values() if node.get("submittable") is False}
    current = {(a.node, a.name) for a in attributes if not a.deprecated and a.node not in closed}
    uses = Counter(attribute.name for attribute in attributes)
    current_uses = Counter(name for _, name in current)

    def keeps_bare_name(attribute: Attribute) -> bool:
        name = attribute.name
        alone = uses[name] == 1 or (current_uses[name] == 1 and (attribute.node, name) in current)
        return alone or (attribute.identifier and attribute.node == FACTS["patient_nodes"][0])

    named = (a if keeps_bare_name(a) else a.model_copy(update={"name": f"{a.node}.{a.name}"}) for a in attributes)
    version = as_text(as_mapping(load("_settings.yaml"), "_settings").get("_dict_version"), "'_dict_version'")
    return with_submission(Standard(name="", version=version, credit=CREDIT, attributes=tuple(named)), nodes, load)


def with_submission(standard: Standard, nodes: dict[str, Schema], load: Load) -> Standard:
    """With a table for the case, and for each clinical or biospecimen node that can be linked to it."""
    references, case = References(load, also=("common", "term")), FACTS["patient_nodes"][0]
    own: dict[str | None, dict[str, str]] = defaultdict(dict)
    for attribute in standard.attributes:
        own[attribute.node] |= {} if attribute.system else {attribute.bare_name: attribute.name}
    tables: dict[str, OutputTable] = {}
    for document, node in nodes.items():
        submitted = node["category"] in FACTS["submitted_categories"] and node.get("submittable") is not False
        parents = [link for name in tables for link in _required_links(node) if link.get("target_type") == name]
        required = as_texts(node.get("required"), "'required'")
        if (submitted and parents and node["id"] in FACTS["patient_nodes"]) or (
            node["id"] == case and _ID in own[case]
        ):
            schemas = references.properties(node["properties"], document)
            needed = {name: schemas[name] for name in required if name in own[node["id"]] and name != _ID}
            tables[node["id"]] = _table(node["id"], next(iter(parents), None), own[node["id"]], needed)
    return standard.model_copy(update={"tables": tuple(tables.values())})


def _table(node: str, link: Schema | None, names: dict[str, str], required: dict[str, Schema]) -> OutputTable:
    """`names` gives the attribute of each of the node's properties. Only the case has no `link`."""
    project = TableColumn(name=FACTS["project_link"], attributes=(FACTS["project_link"],), required=True)
    columns = [
        TableColumn(name="type", text=node),
        TableColumn(name=_ID, id_of=node),
        TableColumn(name=f"{link['name']}.{_ID}", id_of=link["target_type"]) if link else project,
        *(
            TableColumn(name=name, attributes=(names[name],), required=True, nullable=takes_null(schema))
            for name, schema in required.items()
        ),
    ]
    return OutputTable(
        name=node,
        format="tsv",
        columns=tuple(columns),
        every_row=not link or link.get("multiplicity") == "one_to_one",
        parent=link["target_type"] if link else None,
        key=(names[_ID],) if _ID in names else (),
        merges="equal" if node in FACTS["repeating_nodes"] else "key",
        optional=bool(link),
    )


def _attribute(name: str, schema: Schema, node: Schema, *, system: bool) -> Attribute:
    """Adds what the node says of it, and what the dictionary says only in prose: the unit and the cap."""
    with inside(f"Property {name!r}"):
        attribute = property_attribute(name, schema).model_copy(update={"node": node["id"]})
    # Older releases, and the API's JSON, keep the description one level down.
    terms = (merged(merged(schema).get(key, {})).get("description") for key in ("common", "term"))
    retired = node["id"] in FACTS["superseded_nodes"] or name in as_texts(node.get("deprecated"), "'deprecated'")
    update = {
        "description": attribute.description or " ".join(as_text(next(filter(None, terms), ""), "A term").split()),
        "deprecated": attribute.deprecated or retired,
        "system": system,
        "constraints": {} if system else attribute.constraints,
        "unit": _unit(attribute) if attribute.type in ("integer", "number") else None,
        "capped": name in FACTS["capped"],
        "identifier": name in FACTS["identifiers"],
    }
    return attribute.model_copy(update=update)


def _is_node(document: object) -> bool:
    parts = document if isinstance(document, dict) else {}
    return "properties" in parts and all(isinstance(parts.get(key), str) for key in ("id", "category"))


def _stem(name: str) -> str:
    return name.removesuffix(".yaml").removesuffix(".yml")


def _unit(attribute: Attribute) -> str | None:
    for name in (f"{attribute.node}.{attribute.name}", attribute.name):
        for unit, patterns in FACTS["units"].items():
            if any(fnmatchcase(name, pattern) for pattern in patterns if ("." in pattern) == ("." in name)):
                return str(unit)
    return None


def _is_target(attribute: Attribute) -> bool:
    if attribute.system or attribute.node in FACTS["superseded_nodes"]:
        return False
    return not attribute.identifier or attribute.node in FACTS["identified_nodes"]


def _rank(node: Schema) -> tuple[int, bool, str]:
    order = FACTS["patient_nodes"]
    position = order.index(node["id"]) if node["id"] in order else len(order)
    return position, node["category"] not in ("clinical", "biospecimen"), str(node["id"])


def _links(links: object, *, required: bool = False) -> Iterator[tuple[Schema, bool]]:
    """Each link, and whether it or its group is required."""
    for link in (as_mapping(item, "A link") for item in as_list(links, "'links'")):
        needed = required or link.get("required") is True
        yield link, needed
        yield from _links(link.get("subgroup"), required=needed)


def _required_links(node: Schema) -> list[Schema]:
    return [link for link, required in _links(node.get("links")) if required and link.get("name")]
