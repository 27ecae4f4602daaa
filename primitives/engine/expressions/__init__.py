"""Expressions, which compute a column or a condition from other columns. They are kept as data."""
