"""Targets to harmonize to: the built-in GDC dictionary, and dictionaries or tables that users bring."""
