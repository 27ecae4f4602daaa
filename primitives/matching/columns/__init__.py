"""Matching columns to the attributes of a standard."""
