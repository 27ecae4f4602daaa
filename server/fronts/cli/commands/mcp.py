"""The command that serves an MCP client."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

commands = Typer()


@commands.command()
def mcp(
    folders: Annotated[
        list[Path] | None,
        Argument(metavar="[FOLDER]...", help="Where the client may load and save files; by default, this folder."),
    ] = None,
) -> None:
    """Serve an agent over MCP on standard input and output. It sees no patient's row."""
    from harmolog.server.fronts.mcp.stdio import serve_stdio
    from harmolog.server.settings import Settings

    serve_stdio(Settings.from_environment(), folders or [Path.cwd()])
