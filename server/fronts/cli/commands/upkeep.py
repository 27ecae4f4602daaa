"""The operator's commands: backup, restore, doctor and the embedded database."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Typer

from harmolog.server.fronts.cli import options
from harmolog.server.fronts.cli.progress import progress_bar
from harmolog.server.fronts.cli.session import open_session, perform
from harmolog.server.fronts.cli.terminal import print_json, print_table, say
from harmolog.server.settings import Settings

commands = Typer()
database = Typer(help="Start, stop or look at the embedded database.", no_args_is_help=True)
commands.add_typer(database, name="db")


@commands.command()
def backup(out: options.Out, as_json: options.AsJson = False) -> None:
    """Write the whole database to one file. It holds patient data."""
    from harmolog.server.fronts.cli.outputs import check_destination
    from harmolog.server.operations import backups

    check_destination(out)
    made = perform(backups.backup, backups.BackupRequest(path=out.resolve()), operator=True)
    if as_json:
        return print_json(made)
    print_table(("Project", "Head"), made.heads.items())
    return say(f"Wrote {out}.")


@commands.command()
def restore(file: Annotated[Path, Argument(metavar="FILE")], as_json: options.AsJson = False) -> None:
    """Restore a backup into an empty home or database, and verify it."""
    from harmolog.server.admin.backups import restore_backup
    from harmolog.server.operations.verification import VerifyRequest, verify

    with open_session(use_token=False, operator=True) as session:
        with progress_bar() as progress:
            manifest = restore_backup(session.door.engine, file, progress)
        verified = session.perform(verify, VerifyRequest(heads=list(manifest.heads.values())))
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

    with open_session(use_token=False) as session:
        checkup = check_up(session.door)
    if as_json:
        print_json(checkup)
    else:
        print_table(("Check", "State", ""), ((f.check, f.state, f.detail) for f in checkup.findings))
    raise Exit(0 if checkup.ok else 2)


@database.command()
def start() -> None:
    """Keep the database running, and print its URL for psql and BI tools."""
    from harmolog.lineage.database.cluster import start_cluster
    from harmolog.lineage.database.connect import open_database

    home = Settings.from_environment().home
    with open_database(url=None, home=home):
        print(start_cluster(home))


@database.command()
def stop() -> None:
    """Stop the database, once no command uses it."""
    from harmolog.lineage.database.cluster import stop_cluster

    status = stop_cluster(Settings.from_environment().home)
    print("It will stop when the commands that use it have ended." if status.running else "Stopped.")


@database.command()
def status() -> None:
    """Say where the database is, and whether it runs."""
    from harmolog.lineage.database.cluster import cluster_status

    settings = Settings.from_environment()
    found = cluster_status(settings.home)
    state = "not running" if not found.running else "kept running" if found.kept else "running for a command"
    print(f"{found.home}: " + (f"Postgres {found.major_version}, {state}." if found.major_version else "not made yet."))
    if found.running:
        print(found.url)
    if settings.database_url:
        print("HARMOLOG_DATABASE_URL is set, so commands use that database instead.")
