"""Tables in, results out. Nothing here needs a database, a web server or a language model.

The names in `__all__` are the notebook API. Each is imported when first used, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from harmolog.primitives.errors import InputError
    from harmolog.primitives.lake.applying import apply_to_spark as apply_to_spark
    from harmolog.primitives.matching.methods import Method
    from harmolog.primitives.notebook.inputs import load_standard, profile, read_table
    from harmolog.primitives.notebook.matches import match_schema, match_values, top_matches
    from harmolog.primitives.notebook.outputs import materialize_mapping

__all__ = [
    "InputError",
    "Method",
    "load_standard",
    "match_schema",
    "match_values",
    "materialize_mapping",
    "profile",
    "read_table",
    "top_matches",
]

_HOMES = {
    "InputError": "errors",
    "Method": "matching.methods",
    # Not in `__all__`, since it needs the extra `spark`.
    "apply_to_spark": "lake.applying",
    "load_standard": "notebook.inputs",
    "match_schema": "notebook.matches",
    "match_values": "notebook.matches",
    "materialize_mapping": "notebook.outputs",
    "profile": "notebook.inputs",
    "read_table": "notebook.inputs",
    "top_matches": "notebook.matches",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
