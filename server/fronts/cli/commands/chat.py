"""The command that talks."""

from typing import Annotated

from typer import Option, Typer

from harmolog.server.fronts.cli import options

commands = Typer()


@commands.command()
def chat(
    run: Annotated[str | None, Option("--run", metavar="RUN", help="Talk about this run, or `latest`.")] = None,
    conversation: Annotated[str | None, Option(metavar="ID", help="Go on with an earlier conversation.")] = None,
    project: options.Project = "default",
    as_json: options.AsJson = False,
) -> None:
    """Harmonize by conversation, with or without a model.

    Each line of input is a message. Say "help" for examples, and "quit" to leave.
    """
    from harmolog.server.fronts.cli.chat import Chat
    from harmolog.server.fronts.cli.session import open_session

    with open_session() as session:
        Chat(session, project, run, conversation, as_json).talk()
