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
    names = [module.name for module in pkgutil.walk_packages(operations.__path__, f"{operations.__name__}.")]
    modules = [*map(importlib.import_module, names), actions, review_actions]
    public = (value for module in modules for name, value in vars(module).items() if not name.startswith("_"))
    return {found.name: found for found in public if isinstance(found, Operation)}
