"""Taking erased rows out of the embedded server's own files, where Postgres would keep them until it needs the room."""

from sqlalchemy import Engine, text
from sqlalchemy.exc import DBAPIError

from harmolog.lineage.errors import DatabaseUnavailable

_TABLES = "payload, block, block_piece, piece, decision"
_REWRITE = (
    # Everyone else queues behind a wait for a table.
    "SET lock_timeout = '60s'",
    # The planner's samples, which ANALYZE leaves as they were for a table that is now empty.
    f"DELETE FROM pg_statistic WHERE starelid = ANY (CAST('{{{_TABLES}}}' AS regclass[]))",
    f"VACUUM (FULL, ANALYZE) {_TABLES}",
    "VACUUM FULL pg_statistic",
)
_NEWEST_SEGMENT = text("SELECT max(name) FROM pg_ls_waldir() WHERE length(name) = 24")
# Postgres ends a segment only if something was written to it.
_END_SEGMENT = text("SELECT pg_walfile_name(pg_switch_wal()) FROM pg_create_restore_point('purge')")


def purge_erased(engine: Engine) -> None:
    """Rewrites the tables that hold contents, and drops the write-ahead log up to now. It takes a superuser."""
    try:
        with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            # Its setting must not go back to the pool.
            connection.detach()
            for statement in _REWRITE:
                connection.exec_driver_sql(statement)
            newest = connection.execute(_NEWEST_SEGMENT).scalar_one()
            while connection.execute(_END_SEGMENT).scalar_one() < newest:
                pass
            connection.exec_driver_sql("CHECKPOINT")
    except DBAPIError as error:
        raise DatabaseUnavailable(
            f"The erasure is recorded, but Postgres's own files may still hold the rows ({type(error.orig).__name__}). "
            "Give the same erasure again, when the database is quiet and the disk has room."
        ) from error
