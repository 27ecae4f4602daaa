"""The migrations yield the tables that the code declares."""

from sqlalchemy import text

from harmolog.lineage.schema import TABLES, metadata

SHAPE = """
    SELECT table_name, column_name || ' ' || udt_name || ' ' || is_nullable
    FROM information_schema.columns WHERE table_schema = :schema
    UNION ALL
    SELECT tablename, replace(indexdef, :schema || '.', '') FROM pg_indexes WHERE schemaname = :schema
    UNION ALL
    SELECT relname, replace(pg_get_constraintdef(pg_constraint.oid), :schema || '.', '')
    FROM pg_constraint JOIN pg_class ON pg_class.oid = conrelid
    WHERE connamespace = to_regnamespace(:schema) AND contype IN ('p', 'u', 'f')
"""


def test_the_migrations_yield_the_declared_columns_indexes_and_keys(engine):
    with engine.connect() as connection:
        migrated = {tuple(row) for row in connection.execute(text(SHAPE), {"schema": "harmolog"})}
        connection.execute(text("CREATE SCHEMA declared; SET LOCAL search_path = declared"))
        metadata.create_all(connection, [table.__table__ for table in TABLES])
        declared = {tuple(row) for row in connection.execute(text(SHAPE), {"schema": "declared"})}
    assert {row for row in migrated if row[0] in {table.__tablename__ for table in TABLES}} == declared
