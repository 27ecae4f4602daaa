"""The `harmolog` command."""

import gc
import importlib
import os
import pkgutil
import sys
from typing import Annotated

import typer

from harmolog.server.fronts.cli import commands
from harmolog.server.fronts.cli.terminal import warn

app = typer.Typer(
    help="Harmonize clinical tables to a standard, with every step on the record.",
    epilog="Exit status: 0 done; 3 done, with questions open; 2 bad input, usage or settings; 1 anything else.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # A pretty traceback would print local variables, and with them patients' cells.
    pretty_exceptions_enable=False,
)
# The help lists the daily work first.
_FIRST = ("runs", "explain", "files", "serve", "chat", "memory")
for name in dict.fromkeys([*_FIRST, *(module.name for module in pkgutil.iter_modules(commands.__path__))]):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{name}").commands)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"harmolog {version('harmolog')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", help="Show the version.", callback=_show_version)] = False,
) -> None:
    pass


def main() -> None:
    # Imports make many objects and no garbage, and collecting as often as usual costs a tenth of a short command.
    gc.set_threshold(100_000)
    # Our matrices are small, and NumPy's other threads would only spin: a sixth of the time of a wide table's run.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except Exception as error:
        from harmolog.server.errors import refusal_message

        message = refusal_message(error)
        if message is None:
            raise
        warn(f"Error: {message}")
        sys.exit(2)
    finally:
        # Python would otherwise search every imported object for garbage on its way out.
        gc.freeze()
