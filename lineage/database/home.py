"""Where Harmolog keeps its embedded database."""

import os
from pathlib import Path


def default_home() -> Path:
    """The home to use when HARMOLOG_HOME is not set: `harmolog` in the user's data folder."""
    data = Path(os.environ.get("XDG_DATA_HOME", ""))
    # The XDG specification says to ignore a relative path.
    return (data if data.is_absolute() else Path.home() / ".local" / "share") / "harmolog"
