"""The command that runs the server."""

from typing import Annotated

from typer import Option, Typer

commands = Typer()


@commands.command()
def serve(port: Annotated[int, Option(min=0, max=65535, help="The port; 0 for any free one.")] = 8000) -> None:
    """Serve the REST API on loopback."""
    from harmolog.server.api.serving import serve_forever
    from harmolog.server.settings import Settings

    serve_forever(Settings.from_environment(), port)
