"""The five ways to write a PROV document. Importing this loads none of their libraries."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from harmolog.lineage.prov.excerpt import Excerpt

if TYPE_CHECKING:
    from prov.model import ProvDocument


@dataclass(frozen=True)
class Notation:
    suffix: str
    media_type: str
    options: dict[str, Any]
    """What the `prov` library needs to write it, and to read it back."""

    def write(self, excerpt: Excerpt) -> bytes:
        from harmolog.lineage.prov.document import document_of

        document = document_of(excerpt)
        text: str = _turtle(document) if self.options["format"] == "rdf" else document.serialize(**self.options)
        return text.encode()


def _turtle(document: "ProvDocument") -> str:
    # `serialize` would copy the graph into an rdflib Dataset, which is slow and calls what rdflib has deprecated.
    from prov.serializers.provrdf import ProvRDFSerializer

    return ProvRDFSerializer(document).encode_container(document).serialize(format="turtle")


NOTATIONS = {
    "prov-json": Notation(".prov.json", "application/json", {"format": "json"}),
    "prov-jsonld": Notation(".jsonld", "application/ld+json", {"format": "jsonld"}),
    "prov-n": Notation(".provn", "text/provenance-notation", {"format": "provn"}),
    "prov-xml": Notation(".provx", "application/provenance+xml", {"format": "xml"}),
    "prov-o": Notation(".ttl", "text/turtle", {"format": "rdf", "rdf_format": "turtle"}),
}
