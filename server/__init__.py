"""The application: operations behind one door, the agent, and thin fronts.

`Client` is the front for Python. It is imported when first used, so that the command starts quickly.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from harmolog.server.fronts.client import Client

__all__ = ["Client"]


def __getattr__(name: str) -> object:
    if name != "Client":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from harmolog.server.fronts.client import Client

    return Client
