"""The spec, its steps and expressions, and running them on tables."""
