"""Settings, which all come from the environment."""

import getpass
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self


@dataclass(frozen=True)
class Settings:
    home: Path
    user: str
    database_url: str | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)
    signing_key: Path | None = None

    @classmethod
    def from_environment(cls) -> Self:
        home, key = os.environ.get("HARMOLOG_HOME"), os.environ.get("HARMOLOG_SIGNING_KEY")
        return cls(
            home=Path(home).expanduser() if home else _default_home(),
            user=os.environ.get("HARMOLOG_USER", "").strip() or _login_name(),
            database_url=os.environ.get("HARMOLOG_DATABASE_URL") or None,
            token=os.environ.get("HARMOLOG_TOKEN", "").strip() or None,
            signing_key=Path(key).expanduser() if key else None,
        )


def _default_home() -> Path:
    data = Path(os.environ.get("XDG_DATA_HOME", ""))
    # The XDG specification says to ignore a relative path.
    return (data if data.is_absolute() else Path.home() / ".local" / "share") / "harmolog"


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return f"uid {os.getuid()}"
