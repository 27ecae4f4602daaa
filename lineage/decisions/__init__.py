"""Decisions and questions: as records in the graph, and as a look-up table projected from it."""
