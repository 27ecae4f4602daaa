"""Checking the record against itself. Nothing here trusts what it reads, and no fault quotes a cell."""
