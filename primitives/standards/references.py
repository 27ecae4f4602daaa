"""Following `$ref` within a set of documents. Nothing is ever fetched."""

from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import unquote

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.documents import Schema, as_list, as_mapping

MAX_STEPS = 5_000_000
MAX_CHAIN = 50


@dataclass(frozen=True)
class Located:
    """A piece of schema, with the document that its references are relative to."""

    schema: object
    document: str = ""


class References:
    """`load` gives the document of a name, or None where there is none."""

    def __init__(self, load: Callable[[str], object]) -> None:
        self._load = load
        self._steps = 0

    def layers(self, piece: Located, chain: int = 0) -> list[tuple[Schema, str]]:
        """The piece and all that it takes in by `$ref` and `allOf`, with their documents. Later layers prevail."""
        if isinstance(piece.schema, bool):
            return []
        schema = as_mapping(piece.schema, "A schema")
        self._count(schema, chain)
        references = schema.get("$ref", [])
        bases = [
            self._follow(r, piece.document) for r in (references if isinstance(references, list) else [references])
        ]
        bases += [Located(part, piece.document) for part in as_list(schema.get("allOf"), "'allOf'")]
        return [*(layer for base in bases for layer in self.layers(base, chain + 1)), (schema, piece.document)]

    def keywords(self, piece: Located) -> dict[str, Located]:
        """The keywords that hold for the piece."""
        return {
            key: Located(value, document)
            for schema, document in self.layers(piece)
            for key, value in schema.items()
            if key != "$ref"
        }

    def _count(self, schema: Schema, chain: int) -> None:
        """A few lines of references can stand for billions, so the work is counted as it is done."""
        self._steps += 10 + sum(map(_size, schema.values()))
        if chain > MAX_CHAIN:
            raise InputError("Its $ref references go round in a circle. Break the circle.")
        if self._steps > MAX_STEPS:
            raise InputError("It is too large once its references are followed. Load a smaller part of it.")

    def _follow(self, reference: object, document: str) -> Located:
        if not isinstance(reference, str):
            raise InputError("A $ref should be text, such as '#/$defs/sex'.")
        name, _, pointer = reference.partition("#")
        document = name or document
        target = self._load(document)
        if target is None:
            raise InputError(
                f"$ref {reference!r} is outside it and is not fetched. Give the whole dictionary, or inline that part."
            )
        for token in filter(None, unquote(pointer).split("/")):
            target = _child(target, token.replace("~1", "/").replace("~0", "~"), reference)
        return Located(target, document)


def _size(value: object) -> int:
    return 1 + (len(value) // 20 if isinstance(value, str) else len(value) if isinstance(value, list | dict) else 0)


def _child(parent: object, key: str, reference: str) -> object:
    children = {str(index): item for index, item in enumerate(parent)} if isinstance(parent, list) else parent
    if not isinstance(children, dict) or key not in children:
        raise InputError(f"$ref {reference!r} leads nowhere: there is no {key!r}.")
    return children[key]
