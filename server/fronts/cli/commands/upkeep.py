"""The operator's commands: backup, restore and doctor."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Typer

from harmolog.server.fronts.cli import options

commands = Typer()


@commands.command()
def backup(out: options.Out, as_json: options.AsJson = False) -> None:
    """Write the whole database to one file. It holds patient data."""
    from harmolog.server.fronts.cli.accounts import as_operator
    from harmolog.server.fronts.cli.outputs import check_destination
    from harmolog.server.fronts.cli.terminal import print_json, print_table, say
    from harmolog.server.operations import backups

    check_destination(out)
    made = as_operator(backups.backup, backups.BackupRequest(path=out.resolve()))
    if as_json:
        return print_json(made)
    print_table(("Project", "Head"), made.heads.items())
    return say(f"Wrote {out}.")


@commands.command()
def restore(file: Annotated[Path, Argument(metavar="FILE")], as_json: options.AsJson = False) -> None:
    """Restore a backup into an empty home or database, and verify it."""
    from harmolog.lineage.graph.batch import Actor
    from harmolog.server.admin.backups import restore_backup
    from harmolog.server.door.caller import Caller
    from harmolog.server.door.door import Door
    from harmolog.server.fronts.cli.terminal import print_json, print_table, say
    from harmolog.server.operations.verification import VerifyRequest, verify
    from harmolog.server.settings import Settings

    with Door(Settings.from_environment()) as door:
        manifest = restore_backup(door.engine, file)
        operator = Caller(Actor(door.settings.user), "cli", operator=True)
        verified = door.perform(verify, VerifyRequest(heads=list(manifest.heads.values())), operator)
    if as_json:
        print_json(verified)
    else:
        print_table(("Project", "Records", "Head"), ((h.project, f"{h.records:,}", h.hash) for h in verified.heads))
        say("Restored and verified." if verified.ok else "\n".join(["Restored, but not sound:", *verified.faults]))
    raise Exit(0 if verified.ok else 1)


@commands.command()
def doctor(as_json: options.AsJson = False) -> None:
    """Check the installation, the database and the settings."""
    from harmolog.server.admin.checkup import check_up
    from harmolog.server.door.door import Door
    from harmolog.server.fronts.cli.terminal import print_json, print_table
    from harmolog.server.settings import Settings

    with Door(Settings.from_environment()) as door:
        checkup = check_up(door)
    if as_json:
        print_json(checkup)
    else:
        print_table(("Check", "State", ""), ((f.check, f.state, f.detail) for f in checkup.findings))
    raise Exit(0 if checkup.ok else 2)
