"""Reaching Postgres: an embedded cluster or the user's own, migrated and ready to use."""
