"""Commands on the embedded database."""

from typer import Typer

commands = Typer()
database = Typer(help="Start, stop or look at the embedded database.", no_args_is_help=True)
commands.add_typer(database, name="db")


@database.command()
def start() -> None:
    """Keep the database running, and print its URL for psql and BI tools."""
    from harmolog.lineage.database.cluster import start_cluster
    from harmolog.lineage.database.connect import open_database
    from harmolog.server.settings import Settings

    home = Settings.from_environment().home
    with open_database(url=None, home=home):
        print(start_cluster(home))


@database.command()
def stop() -> None:
    """Stop the database, once no command uses it."""
    from harmolog.lineage.database.cluster import stop_cluster
    from harmolog.server.settings import Settings

    status = stop_cluster(Settings.from_environment().home)
    print("It will stop when the commands that use it have ended." if status.running else "Stopped.")


@database.command()
def status() -> None:
    """Say where the database is, and whether it runs."""
    from harmolog.lineage.database.cluster import cluster_status
    from harmolog.server.settings import Settings

    settings = Settings.from_environment()
    found = cluster_status(settings.home)
    state = "not running" if not found.running else "kept running" if found.kept else "running for a command"
    print(f"{found.home}: " + (f"Postgres {found.major_version}, {state}." if found.major_version else "not made yet."))
    if found.running:
        print(found.url)
    if settings.database_url:
        print("HARMOLOG_DATABASE_URL is set, so commands use that database instead.")
