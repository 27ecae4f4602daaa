"""Vocabularies as Postgres keeps them: a record in the graph, and the terms in tables beside it."""
