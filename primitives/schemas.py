"""JSON Schemas in which the docstring under a field describes it.

Pydantic's own `use_attribute_docstrings` reads the source of every model on import, which costs each command half a
second. Here it is read only for a schema.
"""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import ModelSchema


class Described(GenerateJsonSchema):
    def model_schema(self, schema: ModelSchema) -> JsonSchemaValue:
        made = super().model_schema(schema)
        for name, field in made.get("properties", {}).items():
            owner = next((base for base in schema["cls"].__mro__ if name in inspect.get_annotations(base)), None)
            if owner and (text := _docstrings(owner.__module__).get((owner.__name__, name))):
                field.setdefault("description", text)
        return made


@cache
def _docstrings(module: str) -> dict[tuple[str, str], str]:
    nodes = ast.walk(ast.parse(inspect.getsource(sys.modules[module])))
    return {
        (model.name, ast.unparse(field.target)): inspect.cleandoc(str(below.value.value))
        for model in nodes
        if isinstance(model, ast.ClassDef)
        for field, below in pairwise(model.body)
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr) and isinstance(below.value, ast.Constant)
    }
