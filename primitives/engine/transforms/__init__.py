"""Transforms: expressions that compute a column from others, kept as data and never run as code."""
