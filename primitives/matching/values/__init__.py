"""Matching the values of a column to the permissible values of an attribute."""
