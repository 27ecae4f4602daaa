"""The one way to an operation: every front goes through it, and it keeps the record."""
