"""Matching columns to attributes and values to permissible values: right, or open."""
