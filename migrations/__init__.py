"""Alembic migrations. Revisions are numbered 0001, 0002, ..., and each file's name starts with its number."""
