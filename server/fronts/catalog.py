"""Every operation. Defining one in a module of `operations` puts it here, and so in the API."""

import importlib
import pkgutil
from functools import cache
from typing import Any

from harmolog.server import operations
from harmolog.server.agent import actions
from harmolog.server.agent.review import actions as review_actions
from harmolog.server.door.operation import Operation


@cache
def all_operations() -> dict[str, Operation[Any, Any]]:
    names = [module.name for module in pkgutil.iter_modules(operations.__path__, f"{operations.__name__}.")]
    modules = [*map(importlib.import_module, names), actions, review_actions]
    return {found.name: found for module in modules for found in vars(module).values() if isinstance(found, Operation)}
