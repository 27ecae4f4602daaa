"""Jinja, set up alike for the web app, the report and the API's page."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jinja2 import Environment


def html_templates(
    package: str, *, strict: bool = True, finalize: Callable[[object], object] | None = None
) -> "Environment":
    """Those in a package's `templates` folder. All that they print is escaped; `strict` refuses an undefined name."""
    from jinja2 import Environment, PackageLoader, StrictUndefined, Undefined

    return Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined if strict else Undefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=finalize,
    )
