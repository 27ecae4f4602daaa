"""Asking the record, in SQL or in English."""
