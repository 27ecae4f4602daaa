"""Every operation. Defining one in a module of `operations` puts it here, and so in the API."""

import importlib
import pkgutil
from functools import cache
from typing import Any

from harmolog.server import operations
from harmolog.server.door.operation import Operation


@cache
def all_operations() -> dict[str, Operation[Any, Any]]:
    modules = [
        importlib.import_module(f"{operations.__name__}.{m.name}") for m in pkgutil.iter_modules(operations.__path__)
    ]
    return {found.name: found for module in modules for found in vars(module).values() if isinstance(found, Operation)}
