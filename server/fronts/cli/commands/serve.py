"""The command that runs the server."""

from typing import Annotated

from typer import Option, Typer

commands = Typer()


@commands.command()
def serve(
    port: Annotated[int, Option(min=0, max=65535, help="The port; 0 for any free one.")] = 8000,
    host: Annotated[str, Option(metavar="ADDRESS", help="Any but loopback needs an admin's account.")] = "127.0.0.1",
    allow_host: Annotated[list[str] | None, Option(metavar="NAME", help="A name that clients use; repeatable.")] = None,
    no_worker: Annotated[bool, Option("--no-worker", help="Leave jobs to `harmolog worker`.")] = False,
) -> None:
    """Serve the web app and the REST API."""
    from harmolog.server.fronts.serving import serve_forever
    from harmolog.server.settings import Settings

    serve_forever(Settings.from_environment(), host, port, allow_host or [], with_worker=not no_worker)
