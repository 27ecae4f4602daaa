"""Reading PROV back, and checking it against W3C's schemas."""

import json
import warnings

import jsonschema
from lxml import etree
from prov.model import ProvDocument, ProvElement, ProvRelation

from harmolog.lineage.prov.notations import NOTATIONS
from tests.shared_data import shared


def read(content, format="prov-json"):
    with warnings.catch_warnings():
        # rdflib's parser calls what rdflib itself has deprecated.
        warnings.filterwarnings("ignore", category=DeprecationWarning, module="rdflib")
        return ProvDocument.deserialize(content=content, **NOTATIONS[format].options)


def validate(content, format):
    if format == "prov-xml":
        etree.XMLSchema(etree.parse(shared("prov-schemas/prov.xsd"))).assertValid(etree.fromstring(content))
    elif format in ("prov-json", "prov-jsonld"):
        jsonschema.validate(json.loads(content), json.loads(shared(f"prov-schemas/{format}.schema.json").read_text()))


def elements(document):
    """By id, the attributes of each node. A node that is declared twice fails."""
    found = list(document.get_records(ProvElement))
    by_id = {node.identifier.localpart: {str(name): value for name, value in node.attributes} for node in found}
    assert len(by_id) == len(found)
    return by_id


def relations(document):
    """Each as (subject, kind, object). A relation that is stated twice, or that points out of the document, fails."""
    found = [
        (relation.args[0].localpart, relation.get_type().localpart, relation.args[1].localpart)
        for relation in document.get_records(ProvRelation)
    ]
    assert len(set(found)) == len(found)
    assert {end for subject, _, object in found for end in (subject, object)} <= elements(document).keys()
    return set(found)


def of_type(document, type):
    return {id: fields for id, fields in elements(document).items() if id.startswith(f"{type}-")}


def text_of(fields, name):
    return json.loads(fields[f"{name}_json"]) if f"{name}_json" in fields else fields[name]
