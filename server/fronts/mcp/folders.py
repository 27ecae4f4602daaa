"""The folders that a client may load tables from and save outputs to."""

from collections.abc import Iterable
from pathlib import Path

from harmolog.primitives.errors import InputError
from harmolog.server.operations.tools import TABLE_ENDINGS, is_table_name
from harmolog.server.privacy.refusals import OpenRefusal


class Folders:
    def __init__(self, folders: Iterable[Path]) -> None:
        self.roots = [folder.resolve() for folder in folders]
        self.saved: set[Path] = set()
        """What this server has written, and so may write again."""
        for root in self.roots:
            if not root.is_dir():
                raise InputError(f"There is no folder {root}.")

    def source(self, name: str) -> Path:
        path = self._inside(name)
        if not is_table_name(path.name):
            raise OpenRefusal(f"{name} is not named as a table is. It must end in: {', '.join(TABLE_ENDINGS)}.")
        if not path.is_file():
            raise OpenRefusal(f"There is no file {name}.")
        return path

    def destination(self, name: str) -> Path:
        path = self._inside(name)
        if not path.parent.is_dir():
            raise OpenRefusal(f"Cannot write {name}: its folder does not exist.")
        if path.exists() and path not in self.saved:
            raise OpenRefusal(f"{name} exists already, and is not replaced. Name another file.")
        return path

    def _inside(self, name: str) -> Path:
        """Links are followed first, so that none leads out."""
        try:
            path = (self.roots[0] / name).resolve()
            within = [path.relative_to(root) for root in self.roots if path.is_relative_to(root)]
            if any(not any(part.startswith(".") for part in place.parts) for place in within):
                path.exists()  # Raises for a name that is too long, or a folder that may not be entered.
                return path
        except (OSError, RuntimeError):
            raise OpenRefusal(f"The path {name[:200]} cannot be used.") from None
        raise OpenRefusal(
            f"{name} is hidden, or outside the folders that are served: {', '.join(map(str, self.roots))}."
        )
