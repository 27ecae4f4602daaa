"""Runs migrations on the connection, and in the transaction, that `open_database` hands over."""

from alembic import context

from harmolog.lineage.database.revisions import SCHEMA

context.configure(connection=context.config.attributes["connection"], version_table_schema=SCHEMA)
context.run_migrations()
